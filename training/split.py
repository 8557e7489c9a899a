"""Holds out validation pairs."""

import random
from collections import defaultdict

from datasets import Dataset

from seqloom.configuration.errors import InputError

SHARE = 0.05
MOST_PAIRS = 1000


def hold_out(pairs: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Training and validation pairs that share no source, which would flatter the score."""
    rows_by_source: dict[str, list[int]] = defaultdict(list)
    for row, source in enumerate(pairs["source"][:]):
        rows_by_source[source.strip()].append(row)
    groups = list(rows_by_source.values())
    if len(groups) < 2:
        cause = "There is only one pair" if len(pairs) == 1 else "All pairs have the same source"
        raise InputError(
            f"{cause}, so none can be held out to validate on. Add pairs, or give --valid."
        )
    random.Random(seed).shuffle(groups)
    wanted = max(1, min(MOST_PAIRS, round(SHARE * len(pairs))))
    held: list[int] = []
    for group in groups:
        if len(held) + len(group) <= wanted:
            held += group
    held = held or min(groups, key=len)
    kept = sorted(set(range(len(pairs))) - set(held))
    return pairs.select(kept), pairs.select(sorted(held))
