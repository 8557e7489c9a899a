"""Changes that make a clean pair look like text as people type it, and keep it a true pair."""

import random
import re
import string
from collections.abc import Sequence

from seqloom.modeling.text.clauses import CONJUNCTIONS
from seqloom.modeling.text.rules.punctuation import end_mark, with_end_mark
from seqloom.modeling.text.unicode_scripts import WORD, ends_in_cjk

from .word_alignment import Lexicon, Link

Pair = tuple[str, str]

_OTHER_END_MARKS = ("", "", "", "", "", "", "", "", "?", "?", "!", ":", "...")
_SYMBOLS = "_-/.:+#@&%*=|~"


def change_end_marks(source: str, target: str, rng: random.Random) -> Pair:
    """Drop the full stop on both sides, or put another mark in its place."""
    if end_mark(source)[0] != "." or end_mark(target)[0] != ".":
        return source, target
    mark = rng.choice(_OTHER_END_MARKS)
    return with_end_mark(source, mark), with_end_mark(target, mark)


def change_case(source: str, target: str, rng: random.Random) -> Pair:
    """Lower case, title case or one word in capitals, in the source alone."""
    words = _own_words(source, target)
    change = rng.choice([str.lower, str.lower, str.capitalize, str.upper])
    count = {str.lower: len(words), str.capitalize: 3, str.upper: 1}[change]
    for word in sorted(rng.sample(words, min(count, len(words))), key=lambda w: -w.start()):
        source = source[: word.start()] + change(word[0]) + source[word.end() :]
    return source, target


def add_typo(source: str, target: str, rng: random.Random) -> Pair:
    """Swap, drop, double or replace a letter of the source."""
    if not (words := [word for word in _own_words(source, target) if len(word[0]) > 3]):
        return source, target
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    first, second = source[at], source[at + 1]
    typed = rng.choice([second + first, second, first * 2 + second, rng.choice(word[0]) + second])
    return source[:at] + typed + source[at + 2 :], target


def _own_words(source: str, target: str) -> list[re.Match[str]]:
    """Without those that the target copies, which would have to change there too."""
    return [word for word in WORD.finditer(source) if len(word[0]) < 3 or word[0] not in target]


def add_copy(source: str, target: str, link: Link, text: str, rng: random.Random) -> Pair:
    """Put `text` on both sides, after two words that translate each other or in their place."""
    replaces = rng.random() < 0.5

    def edited(side: str, place: range) -> str:
        space = "" if replaces or ends_in_cjk(side[: place.stop]) else " "
        return side[: place.start if replaces else place.stop] + space + text + side[place.stop :]

    return edited(source, link.source), edited(target, link.target)


def last_clause(source: str, target: str, links: Sequence[Link]) -> Pair:
    """From a conjunction on, if no link crosses it. A long sentence is cut into such clauses."""
    for here, there, _ in links:
        if here.start and source[here.start : here.stop] in CONJUNCTIONS:
            sides = [(a.start < here.start, b.start < there.start) for a, b, _ in links]
            if all(a == b for a, b in sides):
                return source[here.start :], target[there.start :]
    return source, target


def random_name(words: Sequence[str], rng: random.Random) -> str:
    """Parts of real words, so that it is spelled as the language is."""
    pieces: list[str] = []
    for word in rng.choices(words, k=rng.randint(2, 3)):
        start = rng.randrange(len(word) // 2 + 1) if pieces else 0
        pieces.append(word[start : start + rng.randint(2, 4)])
    return "".join(pieces).capitalize()


def random_number(rng: random.Random) -> str:
    number = str(rng.randrange(10 ** rng.randint(2, 5)))
    return number + rng.choice(["", "", "", f".{rng.randrange(100)}", f":{rng.randrange(60):02}"])


def random_noise(words: Sequence[str], rng: random.Random) -> str:
    """Something like an acronym or an identifier."""
    if rng.random() < 0.4:
        return "".join(rng.choices(string.ascii_uppercase, k=rng.randint(2, 4)))
    return random_name(words, rng).lower() + rng.choice(_SYMBOLS) + rng.choice(words)[:4]


def join_pairs(first: Pair, second: Pair, lexicon: Lexicon, rng: random.Random) -> Pair:
    """As two sentences, or as two clauses of one."""
    as_clauses = rng.random() < 0.7 or not all(end_mark(text)[0] for text in first)

    def joined(side: int) -> str:
        start, end = first[side], second[side]
        if as_clauses:
            start, end = with_end_mark(start, ","), lexicon.in_usual_case(end, side)
        return start + ("" if ends_in_cjk(start[: end_mark(start)[1]]) else " ") + end

    return joined(0), joined(1)
