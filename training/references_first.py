"""Lets a student learn the user's translations first, and end its run on the teacher's.

The user's hold more to learn from. The teacher's are more regular, and a model that ends on them
loses little by a greedy search (Kim and Rush 2016).
"""

from collections.abc import Callable, Iterator

import numpy as np
from datasets import Dataset

from seqloom.corpus.digests import digests, first_rows, iter_texts

from .augment.corpora import column_or_zeros
from .batching import TokenBudgetSampler, example_lengths

IS_REFERENCE = "is_reference"  # a column of a student's examples; these rows follow the teacher's
REFERENCES_UNTIL = 0.7  # of the run


def has_references(examples: Dataset) -> bool:
    return IS_REFERENCE in examples.column_names


class ReferencesFirstSampler(TokenBudgetSampler):
    """An epoch has a source once: early in the run with its reference, later with the teacher's.

    A source with only one of the two keeps that. The trainer sets `progress_at`, which gives the
    share of the run that is over at a step.
    """

    def __init__(self, examples: Dataset, budget: int, seed: int) -> None:
        rows, first = np.arange(len(examples)), first_rows(digests(iter_texts(examples["source"])))
        replaces = column_or_zeros(examples, IS_REFERENCE) & (first != rows)
        early = rows.copy()
        early[first[replaces]] = rows[replaces]
        self.early, self.late = early[~replaces], rows[~replaces]
        lengths = example_lengths(examples)
        super().__init__(np.maximum(lengths[self.early], lengths[self.late]), budget, seed)
        self.progress_at: Callable[[int], float] = lambda step: 0.0

    def __iter__(self) -> Iterator[list[int]]:
        # The steps are counted here, since the loader asks for batches ahead of the trainer.
        for step, batch in enumerate(super().__iter__(), self.epoch * len(self)):
            rows = self.early if self.progress_at(step) < REFERENCES_UNTIL else self.late
            yield rows[batch].tolist()
