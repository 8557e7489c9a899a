"""Batches by a token budget: many short examples or a few long ones, with little padding."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from datasets import Dataset
from numpy.typing import NDArray

from seqloom.modeling.text.engine import batch_bounds

Lengths = NDArray[np.int64]


def column_lengths(examples: Any, column: str) -> Lengths:
    if isinstance(examples, Dataset) and examples.format["type"] != "custom":
        batches = examples.select_columns(column).with_format("arrow").iter(batch_size=100_000)
        parts = [batch[column].combine_chunks().value_lengths().to_numpy() for batch in batches]
        return np.concatenate(parts).astype(np.int64)
    return np.array([len(examples[row][column]) for row in range(len(examples))], dtype=np.int64)


def example_lengths(examples: Any) -> Lengths:
    """Each example's longer side, so that the budget bounds the source and the target."""
    return np.maximum(column_lengths(examples, "input_ids"), column_lengths(examples, "labels"))


class TokenBudgetSampler:
    """Yields batches of row numbers. The seed and the epoch decide them, so a run can resume.

    Every epoch has the same number of batches, as `Trainer` assumes. For several processes, that
    number is a multiple of theirs, so that all take the same number of steps.
    """

    def __init__(self, lengths: Lengths, budget: int, seed: int, processes: int = 1) -> None:
        self.lengths = lengths
        self.spans = list(pairwise(batch_bounds(np.sort(lengths).tolist(), budget)))
        self.processes = processes
        self.seed = seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.spans) + -len(self.spans) % self.processes

    def __iter__(self) -> Iterator[list[int]]:
        random = np.random.default_rng([self.seed, self.epoch])
        rows = np.lexsort((random.random(len(self.lengths)), self.lengths))
        # Filling up to a multiple of the processes repeats the epoch's first batches.
        for batch in np.resize(random.permutation(len(self.spans)), len(self)):
            start, end = self.spans[batch]
            yield rows[start:end].tolist()
