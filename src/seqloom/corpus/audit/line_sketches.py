"""Summarises each line in a few bytes, so that a line and its translation look alike.

A sketch holds a line's length and one bit for each of its words. Numbers, names and punctuation
set the same bit on both sides. Other words do so through a lexicon that is learned from the corpus
itself, so this works for any language.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

from seqloom.modeling.text.unicode_scripts import UNSPACED

from ..digests import BATCH, text_batches

Indices = NDArray[np.intp]
Floats = NDArray[np.float32]
Counts = NDArray[np.integer]
Hashes = NDArray[np.uint32]

BITS = 128
_HEAD = 240  # characters of a line that are used; more would set most of the bits
_STEM = 5  # characters of a word that are used, so that its inflected forms count as one word
_SAMPLE = 3000  # lines from each end of the corpus that the lexicon is learned from
_VOCABULARY = 1000
_SHIFTS = np.arange(-4, 5)  # offsets to try, since the sample itself may be misaligned
_MIN_ASSOCIATION = 14  # nats; among a million pairs of words, chance seldom gives more
_NEIGHBOURS = 31  # lines that a length is compared with, since a corpus may be sorted by length

# In a script without spaces each character is a word. In Tibetan, each syllable is.
_LETTER = rf"[\w--[[{UNSPACED}]--[\p{{Tibetan}}\p{{Common}}\p{{Inherited}}]]]"


@dataclass(frozen=True)
class Sketches:
    words: NDArray[np.uint64]  # (BITS / 64, lines)
    lengths: Floats  # in standard deviations from the lengths of the nearby lines

    def __len__(self) -> int:
        return len(self.lengths)


def sketch(sources: Sequence[str], targets: Sequence[str]) -> tuple[Sketches, Sketches]:
    lexicon = _learn_lexicon(sources, targets)
    return _sketch_side(sources, lexicon), _sketch_side(targets, {})


def similarity(sources: Sketches, rows: Indices, targets: Sketches, columns: Indices) -> Floats:
    """Estimate the log odds that each source in `rows` translates the target in `columns`."""
    a, b = sources.words.take(rows, axis=1), targets.words.take(columns, axis=1)
    in_a, in_b, shared = (np.bitwise_count(x).sum(0, dtype=np.float32) for x in (a, b, a & b))
    chance = in_a * in_b / BITS
    by_words = (shared - chance) / np.sqrt(chance * (1 - in_a / BITS) * (1 - in_b / BITS) + 0.5)
    # The log-likelihood ratio of two normal variables: correlated by 0.85, or independent.
    x, y = sources.lengths[rows], targets.lengths[columns]
    by_length = 0.64 + 3.06 * x * y - 1.3 * (x * x + y * y)
    return 1.5 * by_words + np.maximum(by_length, -2)


def _sketch_side(texts: Sequence[str], lexicon: dict[int, int]) -> Sketches:
    side = Sketches(np.empty((BITS // 64, len(texts)), np.uint64), np.empty(len(texts), np.float32))
    for number, batch in enumerate(text_batches(texts)):
        rows, words = _words(batch)
        distinct, inverse = np.unique(words, return_inverse=True)
        mapped = np.array([lexicon.get(word, word) for word in distinct.tolist()], np.int64)
        bits = np.zeros((len(batch), BITS), bool)
        bits[rows, (mapped * BITS >> 32)[inverse]] = True
        place = slice(number * BATCH, (number + 1) * BATCH)
        side.words[:, place] = np.packbits(bits, axis=1).view(np.uint64).T
        side.lengths[place] = _relative_lengths(batch)
    return side


def _relative_lengths(texts: Sequence[str]) -> NDArray[np.float64]:
    lengths = np.log([len(text) + 4 for text in texts])
    padded = np.pad(lengths, _NEIGHBOURS // 2, mode="symmetric")
    around = np.lib.stride_tricks.sliding_window_view(padded, _NEIGHBOURS)
    return (lengths - around.mean(1)) / (around.std(1) + 0.01)


def _words(texts: Sequence[str]) -> tuple[Indices, Hashes]:
    """Return the row and the hash of each word. A punctuation mark counts as a word."""
    heads = [text[:_HEAD].lower() + " " for text in texts]
    codes = np.frombuffer(("".join(heads) + " " * _STEM).encode("utf-32-le"), np.uint32)
    is_letter, is_single = (table.take(codes, mode="clip") for table in _character_classes())
    starts = np.flatnonzero(is_single | (is_letter & ~np.roll(is_letter, 1)))
    hashes, continues = _mix(codes[starts]), is_letter[starts]
    for place in range(1, _STEM):
        continues &= is_letter[starts + place]
        hashes = np.where(continues, _mix(hashes ^ codes[starts + place]), hashes)
    return np.searchsorted(np.cumsum([len(head) for head in heads]), starts), hashes


def _mix(hashes: Hashes) -> Hashes:
    return (hashes ^ hashes >> 15) * np.uint32(0x9E3779B1)


@cache
def _character_classes() -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return masks of the characters that form words and of those that are words on their own.

    Code points past U+FFFF use the last entry, so each is a word on its own.
    """
    characters, letter = [chr(code) for code in range(2**16)], regex.compile(_LETTER, regex.V1)
    is_letter = np.array([bool(letter.match(character)) for character in characters])
    return is_letter, ~is_letter & np.array([not character.isspace() for character in characters])


def _learn_lexicon(sources: Sequence[str], targets: Sequence[str]) -> dict[int, int]:
    """Map each frequent source word to the target word that is most associated with it."""
    # Files of unequal length are most likely aligned at the start and, counted backwards, the end.
    half = min(_SAMPLE, len(sources) // 2, len(targets) // 2)
    if not half:
        return {}
    source_words, in_source = _occurrences([*sources[:half], *sources[len(sources) - half :]])
    target_words, in_target = _occurrences([*targets[:half], *targets[len(targets) - half :]])
    if not (len(source_words) and len(target_words)):
        return {}
    together = np.empty((len(source_words), len(target_words)), np.int32)
    for word, lines in enumerate(in_source.T):
        beside = in_target.take(np.flatnonzero(lines) + _SHIFTS[:, None], axis=0, mode="wrap")
        together[word] = beside.view(np.uint8).sum(1, dtype=np.uint16).max(0)
    association = _association(together, in_source.sum(0)[:, None], in_target.sum(0), 2 * half)
    linked = association.max(1) > _MIN_ASSOCIATION
    links = source_words[linked].tolist(), target_words[association.argmax(1)[linked]].tolist()
    return dict(zip(*links, strict=True))


def _occurrences(texts: Sequence[str]) -> tuple[Hashes, NDArray[np.bool_]]:
    """Return the most frequent words, and a table of the lines that contain each."""
    rows, words = _words(texts)
    distinct, counts = np.unique(words, return_counts=True)
    frequent = np.sort(distinct[np.argsort(-counts, kind="stable")[:_VOCABULARY]])
    known = np.isin(words, frequent)
    table = np.zeros((len(texts), len(frequent)), bool)
    table[rows[known], np.searchsorted(frequent, words[known])] = True
    return frequent, table


def _association(both: Counts, first: Counts, second: Counts, lines: int) -> NDArray[np.float64]:
    """Compute Dunning's log-likelihood ratio from line counts; 0 for a negative association."""
    counts = np.arange(lines + 1)
    n_log_n = counts * np.log(np.maximum(counts, 1))
    cells = (both, first - both, second - both, lines - first - second + both)
    margins = (first, lines - first, second, lines - second)
    ratio = sum(n_log_n[n] for n in cells) - sum(n_log_n[n] for n in margins) + n_log_n[lines]
    return np.where(both * lines > first * second, ratio, 0)
