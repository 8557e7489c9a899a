"""Which tokens translate each other, by IBM Model 1 in both directions (Brown et al. 1993)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqloom.modeling.text.statistics import TokenLexicon

_MAX_CELLS = 6_000_000  # source tokens times target tokens, which bounds time and memory
_ITERATIONS = 4
_MIN_PAIRS = 5  # that have a token, for it to get an entry
_MIN_FORWARD, _MIN_BACKWARD = 0.03, 0.2  # probabilities that make two tokens counterparts
_MAX_COUNTERPARTS = 24

Ids = NDArray[np.integer]
Probabilities = NDArray[np.floating]


def learn_token_lexicons(
    pairs: Iterable[tuple[Sequence[int], Sequence[int]]],
) -> tuple[TokenLexicon, TokenLexicon]:
    """One for the source tokens, and one for the target tokens.

    The end token is in every text, and so takes the place of Model 1's empty word.
    """
    sources, targets, cells = [], [], 0
    for source, target in pairs:
        if (cells := cells + len(set(source)) * len(set(target))) > _MAX_CELLS:
            break
        sources.append(np.array(sorted(set(source))))
        targets.append(np.array(sorted(set(target))))
    if not sources:
        return {}, {}
    size = 1 + max(int(ids[-1]) for ids in (*sources, *targets))
    keys = np.concatenate(
        [(s[:, None] * size + t).ravel() for s, t in zip(sources, targets, strict=True)]
    )
    distinct = np.sort(keys)  # several times as fast as np.unique, which hashes
    distinct = distinct[np.append(True, distinct[1:] != distinct[:-1])]
    cell = np.searchsorted(distinct, keys).astype(np.int32)
    del keys
    in_source, in_target = np.divmod(distinct, size)
    forward = _model_1(cell, in_source, _token_places(targets, sources, by_row=False))
    backward = _model_1(cell, in_target, _token_places(sources, targets, by_row=True))
    return (
        _lexicon(in_source, in_target, forward, backward, sources, targets),
        _lexicon(in_target, in_source, backward, forward, targets, sources),
    )


def _token_places(side: Sequence[Ids], other: Sequence[Ids], by_row: bool) -> Ids:
    """For each cell, a number for its token of `side` that is unique in the corpus."""
    spread, starts = np.repeat if by_row else np.tile, np.cumsum([0, *map(len, side)])
    ranges = (np.arange(a, b, dtype=np.int32) for a, b in pairwise(starts))
    return np.concatenate([spread(own, len(ids)) for own, ids in zip(ranges, other, strict=True)])


def _model_1(cell: Ids, given: Ids, places: Ids) -> Probabilities:
    """For each two tokens that occur together: the probability of the other one, `given` this."""
    probabilities = np.ones(len(given), np.float32)
    for _ in range(_ITERATIONS):
        shares = probabilities[cell]
        shares /= np.bincount(places, shares).astype(np.float32)[places]
        counts = np.bincount(cell, shares)
        probabilities = (counts / np.bincount(given, counts)[given]).astype(np.float32)
    return probabilities


def _lexicon(
    tokens: Ids,
    others: Ids,
    forward: Probabilities,
    backward: Probabilities,
    texts: Sequence[Ids],
    translations: Sequence[Ids],
) -> TokenLexicon:
    counts, other_counts = (np.bincount(np.concatenate(side)) for side in (texts, translations))
    # A token that most texts have would count as the translation of anything.
    is_specific = other_counts[others] < np.maximum(len(texts) / 20, 1.5 * counts[tokens])
    is_likely = (forward >= _MIN_FORWARD) | (backward >= _MIN_BACKWARD)
    chosen = np.flatnonzero(is_likely & is_specific & (counts[tokens] >= _MIN_PAIRS))
    chosen = chosen[np.argsort(-forward[chosen], kind="stable")]
    counterparts: dict[int, list[int]] = defaultdict(list)
    for token, other in zip(tokens[chosen].tolist(), others[chosen].tolist(), strict=True):
        if len(counterparts[token]) < _MAX_COUNTERPARTS:
            counterparts[token].append(other)
    found = Counter[int]()
    for text, translation in zip(texts, translations, strict=True):
        written = set(translation.tolist())
        found.update(t for t in text.tolist() if not written.isdisjoint(counterparts.get(t, ())))
    # The counterparts were chosen on these same pairs, which flatters a rare token.
    return {
        token: (ids, min(0.99, round(found[token] / (int(counts[token]) + 3 + len(ids) / 4), 3)))
        for token, ids in sorted(counterparts.items())
    }
