"""Aligns the words of a small corpus, rare ones too, by IBM Model 1 (Brown et al. 1993).

Two priors make up for the few pairs: words at like places belong together, as in fast_align (Dyer
et al. 2013), and so do words that are spelt alike.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

Words = Sequence[str]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_ITERATIONS = 5
_TENSION = 6.0  # how strongly like places are preferred
_SPELLING_WEIGHT, _SPELLING_POWER = 30.0, 4
_UNALIGNED = 1e-3  # the weight of "no word", against the sum for all words
_LEAST_PROBABILITY = 0.5


def align(pairs: Sequence[tuple[Words, Words]]) -> list[list[tuple[int, int]]]:
    """For each pair, the indexes of the source and target words that translate each other."""
    sources, targets = ([word for pair in pairs for word in pair[side]] for side in (0, 1))
    if not (sources and targets):
        return [[] for _ in pairs]
    lengths = np.array([[len(source), len(target)] for source, target in pairs])
    # A candidate is a word of a source together with a word of its target.
    counts = lengths.prod(1)
    row = np.repeat(np.arange(len(pairs)), counts)
    i, j = np.divmod(np.arange(len(row)) - (counts.cumsum() - counts)[row], lengths[row, 1])
    here, there = ((lengths.cumsum(0) - lengths)[row] + np.column_stack([i, j])).T

    (words, word), (partners, partner) = _numbered(sources), _numbered(targets)
    entries, entry = np.unique(word[here] * len(partners) + partner[there], return_inverse=True)
    entry_word, entry_partner = np.divmod(entries, len(partners))
    likeness = process.cpdist(words[entry_word], partners[entry_partner], scorer=fuzz.ratio) / 100
    distance = np.abs((i + 0.5) / lengths[row, 0] - (j + 0.5) / lengths[row, 1])
    prior = np.exp(-_TENSION * distance) * (1 + _SPELLING_WEIGHT * likeness**_SPELLING_POWER)[entry]

    forward = backward = np.ones(len(entries))
    for _ in range(_ITERATIONS):
        # Both directions learn from the links that they agree on (Liang et al. 2006).
        to_source = _shares(prior * forward[entry], there, _UNALIGNED)
        to_target = _shares(prior * backward[entry], here, _UNALIGNED)
        agreed = np.bincount(entry, np.sqrt(to_source * to_target)).astype(float)
        forward, backward = _shares(agreed, entry_word, 0.1), _shares(agreed, entry_partner, 0.1)

    links: list[list[tuple[int, int]]] = [[] for _ in pairs]
    is_link = np.minimum(to_source, to_target) > _LEAST_PROBABILITY
    for number, source, target in np.column_stack([row, i, j])[is_link].tolist():
        links[number].append((source, target))
    return links


def _numbered(words: Words) -> tuple[NDArray[np.object_], Ints]:
    """The distinct words, and each word's number among them."""
    numbers: dict[str, int] = {}
    numbered = np.array([numbers.setdefault(word, len(numbers)) for word in words])
    return np.array(list(numbers), object), numbered


def _shares(weights: Floats, groups: Ints, rest: float) -> Floats:
    """Each weight's share of its group's sum, to which `rest` is added."""
    return weights / (np.bincount(groups, weights)[groups] + rest)
