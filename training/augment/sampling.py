"""Draws the pairs from which settings, statistics and lexicons are computed."""

from collections.abc import Iterator

import numpy as np
from datasets import Dataset

Pairs = list[tuple[str, str]]

_CHARACTERS_PER_PAIR = 600  # on both sides; twice those of a news sentence
_FEWEST_PAIRS = 300


def sample_pairs(pairs: Dataset, count: int) -> Iterator[tuple[str, str]]:
    """Some pairs in a fixed random order, because a corpus is often sorted."""
    rows = np.random.RandomState(0).permutation(len(pairs))[:count].tolist()
    for start in range(0, len(rows), 500):
        batch = pairs[rows[start : start + 500]]
        yield from zip(batch["source"], batch["target"], strict=True)


def bounded_sample(pairs: Dataset, count: int) -> Iterator[tuple[str, str]]:
    """Like `sample_pairs`, but fewer if they are paragraphs, so that the work has a bound."""
    room = count * _CHARACTERS_PER_PAIR
    for number, (source, target) in enumerate(sample_pairs(pairs, count)):
        room -= len(source) + len(target)
        if room < 0 and number >= _FEWEST_PAIRS:
            return
        yield source, target
