"""Word alignment from co-occurrence counts: which words of a pair translate each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from seqloom.modeling.text.unicode_scripts import UNSPACED

from .sampling import Pairs

_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+"
_WORD = regex.compile(
    rf"(?V1)(?P<unspaced>[[\p{{L}}\p{{M}}]&&[{UNSPACED}]]+)|{_SPACED}(?:['’-]{_SPACED})*"
)
_LONGEST_GUESS = 3  # characters in a word of a script without spaces
_MAX_COOCCURRENCES = 6_000_000  # of a source word with a target word, which bounds time and memory
_MIN_COOCCURRENCES = 3
_MIN_DICE = 0.2
_MAX_REPEATS = 4
_ROWS_AT_ONCE = 256
_IMPLYING_SHARE = 0.8  # of a target word's pairs, that have the source word
_MIN_ENTRY_DICE, _MIN_ENTRY_PAIRS = 0.35, 5


class Link(NamedTuple):
    source: range  # of characters
    target: range
    pairs: int  # how many have the source word


class Lexicon:
    """Links words by Dice's coefficient: the share of their pairs that have both words."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._pairs, sources, targets = _word_sets(pairs)
        self._final_counts = Counter(w for text, _ in self._pairs for w in _final_words(text))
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
    def _usual_forms(self) -> list[dict[str, str]]:
        """For each side: each word's commonest case, where it doesn't start the text."""
        forms = []
        for side in zip(*self._pairs, strict=True):
            counts = Counter(found[0] for text in side for found in [*_WORD.finditer(text)][1:])
            forms.append({word.lower(): word for word, _ in reversed(counts.most_common())})
        return forms

    def has_links(self, source: str, target: str) -> bool:
        return any(self._matches(_places(source), _places(target)))

    def links(self, source: str, target: str) -> list[Link]:
        """Align a pair, greedily and without overlaps. The links come in the source's order."""
        in_source, in_target = _places(source), _places(target)
        if not (matches := list(self._matches(in_source, in_target))):
            return []
        words, partners, dice = map(np.array, zip(*matches, strict=True))
        # A paragraph has tens of thousands of candidates: each place of a word, with each place of
        # each of its partners.
        here, there = _bounds(in_source)[words], _bounds(in_target)[partners]
        match, i, j = np.nonzero(here[:, :, None, 1] * there[:, None, :, 1])
        here, there = here[match, i], there[match, j]  # (candidates, 2)
        distance = np.abs(here[:, 0] / len(source) - there[:, 0] / len(target))
        # Of two guesses that do equally well, the longer is the whole word.
        length = sum(np.minimum(side[:, 1] - side[:, 0], _LONGEST_GUESS) for side in (here, there))
        scores = dice[match] * (1 - distance / 4 + length / 20)
        ranked = np.column_stack([here, there, words[match]])[np.argsort(-scores, kind="stable")]
        counts = [self._counts[word] for word in in_source]
        return [
            Link(range(a, b), range(c, d), counts[word])
            for a, b, c, d, word in sorted(_without_overlaps(ranked, len(source), len(target)))
        ]

    def _matches(
        self, words: Iterable[str], others: Iterable[str]
    ) -> Iterator[tuple[int, int, float]]:
        """The index of a word, that of a partner among `others`, and their Dice coefficient."""
        indices = {other: index for index, other in enumerate(others)}
        for index, word in enumerate(words):
            # A name or a number stands for itself.
            for partner, dice in ({word: 0.5} | self._partners.get(word, {})).items():
                if partner in indices:
                    yield index, indices[partner], dice


def _bounds(places: dict[str, list[range]]) -> NDArray[np.int64]:
    """The start and stop of each word's first places, padded with 0: (words, repeats, 2)."""
    bounds = [0] * (2 * _MAX_REPEATS * len(places))
    for word, ranges in enumerate(places.values()):
        for slot, place in enumerate(ranges[:_MAX_REPEATS], _MAX_REPEATS * word):
            bounds[2 * slot], bounds[2 * slot + 1] = place.start, place.stop
    return np.array(bounds, np.int64).reshape(-1, _MAX_REPEATS, 2)


def _without_overlaps(ranked: NDArray[np.int64], *lengths: int) -> Iterator[list[int]]:
    """Take each row whose places are still free. A row starts with their starts and stops."""
    here, there = map(bytearray, lengths)  # 1 for a character that is taken
    while len(ranked):
        count = max(_ROWS_AT_ONCE, len(ranked) // 16)
        for row in ranked[:count].tolist():
            a, b, c, d, _ = row
            if here.find(1, a, b) < 0 and there.find(1, c, d) < 0:
                here[a:b], there[c:d] = b"\1" * (b - a), b"\1" * (d - c)
                yield row
        if len(ranked := ranked[count:]):  # drop most of the losers without a loop
            taken_here, taken_there = (np.frombuffer(bytes(side), bool) for side in (here, there))
            ranked = ranked[~(taken_here[ranked[:, 0]] | taken_there[ranked[:, 2]])]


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


def _final_words(text: str) -> list[str]:
    stops = {word: ranges[-1].stop for word, ranges in _places(text[-40:]).items()}
    end = max(stops.values(), default=0)
    return [word for word, stop in stops.items() if stop == end]


def _word_sets(pairs: Iterable[tuple[str, str]]) -> tuple[Pairs, list[list[str]], list[list[str]]]:
    """As many of the first pairs as the budget allows, and the words of their two sides."""
    kept, sources, targets, cooccurrences = [], [], [], 0
    for source, target in pairs:
        words, partners = list(_places(source)), list(_places(target))
        cooccurrences += len(words) * len(partners)
        if cooccurrences > _MAX_COOCCURRENCES:
            break
        kept.append((source, target))
        sources.append(words)
        targets.append(partners)
    return kept, sources, targets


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
