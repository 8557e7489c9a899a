"""Finds text that a translation must copy though nothing marks it, such as names and numbers.

The model sees these as they are, because the grammar around them may depend on them. One becomes
a placeholder only after a translation has lost it.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator

from ..spans import MASK, Parts, Role, Span, mask_spans, masked_source, spans_of
from ..tokens import Tokens
from ..unicode_scripts import WORD, is_spaced_letter, is_word_edge, whole_word_places
from .numbers import NUMBER, changed_numbers
from .punctuation import similar_marks

Place = tuple[int, int]

_BEFORE_A_VERSION = re.compile(rf"(?:\b[Vv]ersion|[a-z][A-Z]\w*|{MASK}) \Z")
_NAME_BEFORE, _UNIT_AFTER = re.compile(r"\w +[A-Z]\w+ \Z"), re.compile(r" ?%| \w{4}")
_NAME_PREFIX = re.compile(r"\b[A-Z]['’]\Z")  # as in O'Neill
_SYMBOL = re.compile(rf"[^\w\s.,;:!?'\"(){MASK}-]|[²³¹¼½¾⁰-₉⅐-⅞①-⓿]")
_DIGITS = r"(?:\d++(?:[.,]\d++)*+)?"
_SYMBOL_AND_NUMBER = re.compile(rf"(?:(?<![\d.,]){_DIGITS})?(?P<symbol>{_SYMBOL.pattern}){_DIGITS}")
_VERSION = re.compile(r"\d+\.\d\d?")


def find_numbers(text: str) -> Iterator[Place]:
    return (found.span() for found in NUMBER.finditer(text))


def find_versions(text: str) -> Iterator[Place]:
    """The 3.14 of "version 3.14" is no decimal, and must not become 3,14."""
    for start, end in find_numbers(text):
        before = text[max(0, start - 40) : start]
        follows_name = _NAME_BEFORE.search(before) and not _UNIT_AFTER.match(text, end)
        if _VERSION.fullmatch(text, start, end) and (
            follows_name or _BEFORE_A_VERSION.search(before)
        ):
            yield start, end


def find_symbols(text: str, is_unknown: Callable[[str], bool]) -> Iterator[Place]:
    """With a number that they touch, as in $1 and 50%."""
    for found in _SYMBOL_AND_NUMBER.finditer(text) if _SYMBOL.search(text) else ():
        if is_symbol(found["symbol"]) and is_unknown(found["symbol"]):
            yield found.span()


def is_symbol(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Sm", "Sc", "So", "No") or character in "%‰§¶†•@#&\\"


def find_names(text: str, tokens: Tokens, is_title: bool) -> Iterator[Place]:
    """Unknown words that are capitalised, or that stand among a script without spaces."""
    statistics, is_ascii = tokens.statistics, text.isascii()
    for number, word in enumerate(WORD.finditer(text)):
        if not (word[0][0].isupper() or (not is_ascii and _beside_unspaced(text, *word.span()))):
            continue
        start, end = word.span()
        is_new = len(word[0]) > 1 and (statistics.is_unknown(word[0]) or tokens.lacks(word[0]))
        if is_new and is_word_edge(text, start) and is_word_edge(text, end):
            needs_capital = is_title or number == 0  # so it may be an ordinary word
            if tokens.lacks(word[0]) or not (needs_capital and statistics.has_stem(word[0])):
                prefix = _NAME_PREFIX.search(text, max(0, start - 2), start)
                yield prefix.start() if prefix else start, end


def _beside_unspaced(text: str, start: int, end: int) -> bool:
    neighbours = text[max(0, start - 1) : start] + text[end : end + 1]
    return any(each.isalpha() and not is_spaced_letter(each) for each in neighbours)


def find_foreign(text: str, is_foreign: Callable[[str], bool]) -> Iterator[Place]:
    """Words with a letter of a script that the model doesn't know."""
    for word in WORD.finditer(text):
        if any(is_foreign(letter) for letter in word[0] if letter.isalpha()):
            yield word.span()


def joined(text: str, places: Iterator[Place], between: re.Pattern[str]) -> list[Place]:
    """Merge neighbours, so that a name or a phrase of several words needs one placeholder."""
    merged: list[Place] = []
    for start, end in places:
        if merged and between.fullmatch(text, merged[-1][1], start):
            start = merged.pop()[0]
        merged.append((start, end))
    return merged


def missing_literals(
    parts: Parts, translation: str, has_word_for: Callable[[str], bool]
) -> list[Span]:
    """`has_word_for` says whether the translation may have a small number as a word."""
    literals = [span for span in spans_of(parts) if span.role]
    if not literals:
        return []
    numbers = changed_numbers(masked_source(parts), mask_spans(translation, parts), has_word_for)
    changed, seen, missing = Counter(number[0] for number in numbers), Counter[str](), []
    for span in literals:
        text = span.source
        if span.role in (Role.NUMBER, Role.VERSION):
            seen[text] += 1
            is_missing = seen[text] <= changed[text]
        elif span.role is Role.PAIRED_MARK:
            seen[marks := similar_marks(text)] += len(text)
            is_missing = sum(map(translation.count, marks)) < seen[marks]
        elif span.role is Role.NAME:  # which may be inflected, or replaced by a pronoun later
            is_missing = text.lower() not in translation.lower()
        else:
            seen[text] += 1
            is_missing = len(whole_word_places(text, translation)) < seen[text]
        missing += [span] * is_missing
    return [span for span in literals if span in missing or span.partner in missing]
