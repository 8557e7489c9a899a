"""Draws the pairs from which settings, statistics and lexicons are computed."""

from collections.abc import Iterator

import numpy as np
from datasets import Dataset

Pairs = list[tuple[str, str]]


def sample_pairs(pairs: Dataset, count: int) -> Iterator[tuple[str, str]]:
    """Some pairs in a fixed random order, because a corpus is often sorted."""
    rows = np.random.RandomState(0).permutation(len(pairs))[:count].tolist()
    for start in range(0, len(rows), 500):
        batch = pairs[rows[start : start + 500]]
        yield from zip(batch["source"], batch["target"], strict=True)
