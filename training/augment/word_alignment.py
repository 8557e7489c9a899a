"""Word alignment from co-occurrence counts: which words of a pair translate each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex

from seqloom.modeling.text.unicode_scripts import UNSPACED

_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+"
_WORD = regex.compile(
    rf"(?V1)(?P<unspaced>[[\p{{L}}\p{{M}}]&&[{UNSPACED}]]+)|{_SPACED}(?:['’-]{_SPACED})*"
)
_LONGEST_GUESS = 3  # characters in a word of a script without spaces
_MAX_COOCCURRENCES = 6_000_000  # of a source word with a target word, which bounds time and memory
_MIN_COOCCURRENCES = 3
_MIN_DICE = 0.2
_MAX_REPEATS = 4
_IMPLYING_SHARE = 0.8  # of a target word's pairs, that have the source word
_MIN_ENTRY_DICE, _MIN_ENTRY_PAIRS = 0.35, 5


class Link(NamedTuple):
    source: range  # of characters
    target: range
    pairs: int  # how many have the source word


class Lexicon:
    """Links words by Dice's coefficient: the share of their pairs that have both words."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._pairs = list(pairs)
        sources, targets = _word_sets(self._pairs)
        del self._pairs[len(sources) :]
        self._counts, target_counts = (
            Counter(w for s in side for w in s) for side in (sources, targets)
        )
        self._partners: dict[str, dict[str, float]] = defaultdict(dict)
        self._implied_by: dict[str, set[str]] = defaultdict(set)
        for source, target, together in _cooccurrences(
            sources, targets, self._counts, target_counts
        ):
            dice = 2 * together / (self._counts[source] + target_counts[target])
            if together >= _IMPLYING_SHARE * target_counts[target]:
                self._implied_by[source].add(target)
            if dice >= _MIN_DICE:
                self._partners[source][target] = dice

    def entries(self) -> list[tuple[str, str]]:
        """A dictionary: words and their likeliest translations, in their usual case."""
        origins: dict[str, tuple[float, str]] = {}
        for word, partners in self._partners.items():
            for partner, dice in partners.items():
                origins[partner] = max(origins.get(partner, (0.0, "")), (dice, word))
        entries = []
        for word, partners in self._partners.items():
            best = max(partners, key=lambda partner: (partners[partner], len(partner)))
            is_sure = partners[best] >= _MIN_ENTRY_DICE and self._counts[word] >= _MIN_ENTRY_PAIRS
            if is_sure and origins[best][1] == word and word.isalpha():
                # The form without an ending, if there is one: "rot" and not "roten".
                stems = (best[:-n] for n in (2, 1) if len(best) > n + 2)
                best = next((stem for stem in stems if stem in self._implied_by[word]), best)
                forms = self._usual_forms
                entries.append((forms[0].get(word, word), forms[1].get(best, best)))
        return entries

    def in_usual_case(self, text: str, side: int) -> str:
        """With its first word as within a sentence. `side` is 0 for a source, 1 for a target."""
        first = _WORD.match(text)
        usual = first and self._usual_forms[side].get(first[0].lower())
        return usual + text[first.end() :] if first and usual else text

    def may_be_noun(self, source: str, link: Link) -> bool:
        """Whether the link's last word sometimes ends a source, as nouns do in most languages."""
        word = source[link.source.start : link.source.stop].rpartition(" ")[2].lower()
        return 0.08 <= self._final_counts[word] / max(1, self._counts[word]) <= 0.9

    @cached_property
    def _final_counts(self) -> Counter[str]:
        last_words = (_places(source[-40:]).items() for source, _ in self._pairs)
        return Counter(
            word
            for places in map(list, last_words)
            for word, ranges in places
            if ranges[-1].stop == max(each[-1].stop for _, each in places)
        )

    @cached_property
    def _usual_forms(self) -> list[dict[str, str]]:
        """For each side: each word's commonest case, where it doesn't start the text."""
        forms = []
        for side in zip(*self._pairs, strict=True):
            counts = Counter(found[0] for text in side for found in [*_WORD.finditer(text)][1:])
            forms.append({word.lower(): word for word, _ in reversed(counts.most_common())})
        return forms

    def links(self, source: str, target: str) -> list[Link]:
        """Align a pair, greedily and without overlaps. The links come in the source's order."""
        in_target, candidates = _places(target), []
        for word, places in _places(source).items():
            # A name or a number stands for itself.
            for partner, dice in ({word: 0.5} | self._partners.get(word, {})).items():
                for here in places[:_MAX_REPEATS]:
                    for there in in_target.get(partner, [])[:_MAX_REPEATS]:
                        distance = abs(here.start / len(source) - there.start / len(target))
                        # Of two guesses that do equally well, the longer is the whole word.
                        length = sum(min(len(place), _LONGEST_GUESS) for place in (here, there))
                        score = dice * (1 - distance / 4 + length / 20)
                        candidates.append((score, Link(here, there, self._counts[word])))
        links, taken_here, taken_there = [], set[int](), set[int]()
        for _, link in sorted(candidates, key=lambda candidate: -candidate[0]):
            if taken_here.isdisjoint(link.source) and taken_there.isdisjoint(link.target):
                links.append(link)
                taken_here.update(link.source)
                taken_there.update(link.target)
        return sorted(links, key=lambda link: link.source.start)


def _places(text: str) -> dict[str, list[range]]:
    """Where each word stands. Without spaces, any few characters may be one."""
    places = defaultdict(list)
    for found in _WORD.finditer(text):
        start, end = found.span()
        if found["unspaced"]:
            for first in range(start, end):
                for last in range(first + 1, min(first + _LONGEST_GUESS, end) + 1):
                    places[text[first:last]].append(range(first, last))
        else:
            places[found[0].lower()].append(range(start, end))
    return places


def _word_sets(pairs: Iterable[tuple[str, str]]) -> tuple[list[list[str]], list[list[str]]]:
    sources, targets, cooccurrences = [], [], 0
    for source, target in pairs:
        words, partners = list(_places(source)), list(_places(target))
        cooccurrences += len(words) * len(partners)
        if cooccurrences > _MAX_COOCCURRENCES:
            break
        sources.append(words)
        targets.append(partners)
    return sources, targets


def _cooccurrences(
    sources: list[list[str]], targets: list[list[str]], *counts: Counter[str]
) -> Iterator[tuple[str, str, int]]:
    """Each source and target word that occur together often enough, with that count."""
    words, partners = ([w for w, n in side.items() if n >= _MIN_COOCCURRENCES] for side in counts)
    rows = {word: number * len(partners) for number, word in enumerate(words)}
    columns = {word: number for number, word in enumerate(partners)}
    cells = np.fromiter(
        (
            row + column
            for source, target in zip(sources, targets, strict=True)
            for known in [[columns[word] for word in target if word in columns]]
            for row in [rows[word] for word in source if word in rows]
            for column in known
        ),
        np.int64,
    )
    cells, together = np.unique(cells, return_counts=True)
    often = together >= _MIN_COOCCURRENCES
    for cell, count in zip(cells[often].tolist(), together[often].tolist(), strict=True):
        yield words[cell // len(partners)], partners[cell % len(partners)], count
