"""Forms batches by a token budget: many short examples or a few long ones, with little padding."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from datasets import Dataset
from numpy.typing import NDArray

from seqloom.modeling.text.engine import batch_bounds

Lengths = NDArray[np.int64]


def column_lengths(examples: Any, column: str) -> Lengths:
    """Return the number of tokens that each example has in `column`."""
    if isinstance(examples, Dataset) and examples.format["type"] != "custom":
        batches = examples.select_columns(column).with_format("arrow").iter(batch_size=100_000)
        parts = [batch[column].combine_chunks().value_lengths().to_numpy() for batch in batches]
        return np.concatenate(parts).astype(np.int64)
    return np.array([len(examples[row][column]) for row in range(len(examples))], dtype=np.int64)


def example_lengths(examples: Any) -> Lengths:
    """Return the length of each example's longer side, so that the budget limits both sides."""
    return np.maximum(column_lengths(examples, "input_ids"), column_lengths(examples, "labels"))


class TokenBudgetSampler:
    """Yields batches of row numbers. They depend only on seed and epoch, so a run can resume.

    Every epoch has the same number of batches, as `Trainer` assumes. For several processes, that
    number is a multiple of theirs, so that all take the same number of steps.
    """

    def __init__(
        self,
        lengths: Lengths,
        budget: int,
        seed: int,
        processes: int = 1,
        groups: NDArray[Any] | None = None,
        tie_breaks: Lengths | None = None,
    ) -> None:
        """No batch mixes `groups`. Rows of one length are sorted by `tie_breaks`."""
        groups = np.zeros(len(lengths), np.int8) if groups is None else groups
        self.lengths = lengths
        self._sort_keys = [key for key in (tie_breaks, lengths, groups) if key is not None]
        ends = [0]
        for group in np.unique(groups):
            bounds = batch_bounds(np.sort(lengths[groups == group]).tolist(), budget)
            ends += [ends[-1] + bound for bound in bounds[1:]]
        self.bounds = list(pairwise(ends))
        self.processes = processes
        self.seed = seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.bounds) + -len(self.bounds) % self.processes

    def __iter__(self) -> Iterator[list[int]]:
        random = np.random.default_rng([self.seed, self.epoch])
        rows = np.lexsort((random.random(len(self.lengths)), *self._sort_keys))
        # To reach a multiple of the number of processes, the epoch's first batches are repeated.
        for batch in np.resize(random.permutation(len(self.bounds)), len(self)):
            start, end = self.bounds[batch]
            yield rows[start:end].tolist()
