"""Holds out validation pairs."""

import random
from array import array

import numpy as np
from datasets import Dataset
from numpy.typing import NDArray

from seqloom.common.errors import InputError

from .arrow_ops import as_dataset, as_table, take
from .digests import digests, each, first_rows

SHARE = 0.05
MOST_PAIRS = 1000


def hold_out(pairs: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Training and validation pairs that share no source, which would flatter the score."""
    held = _held_rows(first_rows(digests(each(pairs["source"]))), seed)
    training, validation = (take(as_table(pairs), np.flatnonzero(rows)) for rows in (~held, held))
    return as_dataset(training), as_dataset(validation)


def _held_rows(groups: NDArray[np.int32], seed: int) -> NDArray[np.bool_]:
    """A row's group is the first row with its source. Unfinished runs rely on this very draw."""
    sizes = np.bincount(groups)
    order = array("q", np.flatnonzero(sizes).astype(np.int64).tobytes())
    if len(order) < 2:
        cause = "There is only one pair" if len(groups) == 1 else "All pairs have the same source"
        raise InputError(
            f"{cause}, so none can be held out to validate on. Add pairs, or give --valid."
        )
    random.Random(seed).shuffle(order)
    room, held = max(1, min(MOST_PAIRS, round(SHARE * len(groups)))), []
    for group in order:
        if sizes[group] <= room:
            held.append(group)
            room -= sizes[group]
        if not room:
            break
    return np.isin(groups, held or [min(order, key=sizes.__getitem__)])
