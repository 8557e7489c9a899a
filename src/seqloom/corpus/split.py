"""Holds out validation pairs."""

import random
from array import array

import numpy as np
from datasets import Dataset
from numpy.typing import NDArray

from seqloom.common.errors import InputError, Option

from .arrow_ops import as_dataset, as_table, take
from .digests import digests, first_rows, iter_texts

SHARE = 0.05
MOST_PAIRS = 1000


def hold_out(pairs: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """Split into training and validation pairs. No source is in both, as that inflates scores."""
    held = held_rows(first_rows(digests(iter_texts(pairs["source"]))), seed, MOST_PAIRS)
    training, validation = (take(as_table(pairs), np.flatnonzero(rows)) for rows in (~held, held))
    return as_dataset(training), as_dataset(validation)


def validation_size(pairs: int, most: int) -> int:
    return max(1, min(most, round(SHARE * pairs)))


def held_rows(groups: NDArray[np.int32], seed: int, most: int) -> NDArray[np.bool_]:
    """Draw the validation rows. `groups` has, for each row, the first row with the same source.

    Don't change the draw: a resumed run must get the same split.
    """
    sizes = np.bincount(groups)
    order = array("q", np.flatnonzero(sizes).astype(np.int64).tobytes())
    if len(order) < 2:
        cause = "There is only one pair" if len(groups) == 1 else "All pairs have the same source"
        raise InputError(
            "%s, so none can be held out for validation. Add pairs, or give %s.",
            *(cause, Option("valid")),
        )
    random.Random(seed).shuffle(order)
    room, held = validation_size(len(groups), most), []
    for group in order:
        if sizes[group] <= room:
            held.append(group)
            room -= sizes[group]
        if not room:
            break
    return np.isin(groups, held or [min(order, key=sizes.__getitem__)])
