"""Finds the source that is most similar to a text, by edit distance over words.

Each source has a signature: a few hundred bits, of which each of its words sets one. A bit that
only one of two signatures has proves a word that the other text lacks. That bounds the similarity
from above, so only the few sources that may be the nearest are compared word by word.
"""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from seqloom.modeling.text.unicode_scripts import WORD

_WORD_OR_MARK = re.compile(rf"[a-z]++(?![^\0-\x7f])|{WORD.pattern}|\d+|\S")  # ASCII is a shortcut
_UNKNOWN = "\0"  # the code of a word that no source has
_FIRST_ROUND = 32  # candidates, the best of which rules out most of the others
_ROUNDING = 1e-6


def words_and_marks(text: str) -> list[str]:
    """In lower case. In a script without spaces, each character is a word."""
    return _WORD_OR_MARK.findall(unicodedata.normalize("NFC", text).lower())


def similarity(first: str, second: str) -> float:
    """1 - edit distance / length, for the longer text's length in `words_and_marks`."""
    words = words_and_marks(first), words_and_marks(second)
    longer = max(1, *map(len, words))
    return (longer - Levenshtein.distance(*words)) / longer


class MatchIndex:
    """An exact search for the source with the highest `similarity`. Threads can share it."""

    def __init__(self, sources: Sequence[str]) -> None:
        # One character stands for each word, because rapidfuzz is fastest on strings.
        numbers = count()
        codes: dict[str, str] = defaultdict(lambda: chr(1 + next(numbers) % sys.maxunicode))
        texts = list(sources)
        coded = ["".join(map(codes.__getitem__, words_and_marks(text))) for text in texts]
        lengths = np.fromiter(map(len, coded), np.int32, len(coded))
        self._codes = dict(codes)
        self._rows = np.argsort(lengths, kind="stable")  # the other arrays are in this order
        self._lengths = lengths[self._rows]
        self._sources = np.array(texts, object)[self._rows]
        self._coded = np.array(coded, object)[self._rows]
        # Long texts would fill a short signature.
        self._blocks = int(np.clip(lengths.sum() // (8 * len(coded) + 1), 4, 32))
        self._signatures = _signatures(self._coded.tolist(), self._blocks)
        self._bit_counts = np.bitwise_count(self._signatures).sum(0, np.int32)

    def nearest(
        self, text: str, least: float = 0.5, skip_equal: bool = False
    ) -> tuple[int, float] | None:
        """Return the nearest source's row and similarity, if that is `least` or more.

        Of several that are equally near, it is the last. `skip_equal` ignores sources that equal
        `text`.
        """
        coded = "".join(self._codes.get(word, _UNKNOWN) for word in words_and_marks(text))
        if not coded:
            return None
        places, bounds = self._candidates(coded, least)
        if len(places) > _FIRST_ROUND:
            first = places[np.argpartition(bounds, -_FIRST_ROUND)[-_FIRST_ROUND:]]
            found = self._best(coded, first, text if skip_equal else None)
            places = places[bounds >= found[1] - _ROUNDING] if found else places
        found = self._best(coded, places, text if skip_equal else None)
        return found if found and found[1] >= least else None

    def _candidates(self, coded: str, least: float) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The sources whose similarity may reach `least`, and the most that it can be."""
        length, known = len(coded), coded.replace(_UNKNOWN, "")
        longest = min(length / max(least, _ROUNDING) + 1, 2**31 - 1)
        start, stop = self._lengths.searchsorted(np.array([length * least, longest], np.int32))
        signature = _signatures([known], self._blocks)[:, 0]
        common = np.zeros(max(stop - start, 0), np.int16)
        for block in np.flatnonzero(signature):
            common += np.bitwise_count(self._signatures[block, start:stop] & signature[block])
        # A word without a bit of its own may be shared too.
        surplus = len(known) - int(np.bitwise_count(signature).sum())
        places = np.flatnonzero(common >= int(least * length) - surplus)
        common, places = common[places], places + start
        lengths = self._lengths[places]
        shared = common + np.minimum(surplus, lengths - self._bit_counts[places])
        bounds = np.divide(shared, np.maximum(lengths, length), dtype=np.float32)
        possible = bounds >= least - _ROUNDING
        return places[possible], bounds[possible]

    def _best(
        self, coded: str, places: NDArray[np.intp], skipped: str | None
    ) -> tuple[int, float] | None:
        if skipped is not None:
            places = places[[source != skipped for source in self._sources[places]]]
        if not len(places):
            return None
        (distances,) = cdist([coded], self._coded[places].tolist(), scorer=Levenshtein.distance)
        longer = np.maximum(self._lengths[places], len(coded))
        similarities = (longer - distances) / longer
        highest = similarities.max()
        return int(self._rows[places[similarities == highest]].max()), float(highest)


def _signatures(coded: list[str], blocks: int) -> NDArray[np.uint64]:
    """Shape (blocks, texts), with 64 bits in a block."""
    codes = np.frombuffer("".join(coded).encode("utf-32-le", "surrogatepass"), np.uint32)
    texts = np.repeat(np.arange(len(coded), dtype=np.int32), [len(text) for text in coded])
    signatures = np.zeros((blocks, len(coded)), np.uint64)
    np.bitwise_or.at(signatures, (codes // 64 % blocks, texts), np.uint64(1) << codes % 64)
    return signatures
