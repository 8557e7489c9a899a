"""Mixes a few corrections into training on an old corpus."""

from collections.abc import Callable
from typing import Any

import numpy as np
from datasets import Dataset

from .placeholders import Example, batch_rng

IS_CORRECTION = "is_correction"  # a column of a run's examples, if they have corrections
_IN_EACH_BATCH = 3
_BATCH_GROWTH = 1.5  # the most by which a long correction enlarges a padded batch


def has_old_pairs(examples: Dataset) -> bool:
    """Whether the examples are corrections together with an old corpus."""
    return IS_CORRECTION in examples.column_names and not all(examples[IS_CORRECTION][:])


class CorrectionCollator:
    """Adds a few corrections to every batch.

    Repeating them in the corpus would not do. Batches are formed by length, so all the copies of
    one would fall into the same few steps.
    """

    def __init__(
        self, examples: Dataset, batch_tokens: int, collator: Callable[[Any], Any]
    ) -> None:
        rows = np.flatnonzero(examples[IS_CORRECTION][:])
        self.corrections = list(examples.select(rows).select_columns(["input_ids", "labels"]))
        self.room, self.collator = _BATCH_GROWTH * batch_tokens, collator

    def __call__(self, examples: list[Example]) -> Any:
        count = min(_IN_EACH_BATCH, len(self.corrections))
        rows = batch_rng(examples, salt=3).sample(self.corrections, count) + examples
        longest = max(len(row[side]) for row in rows for side in ("input_ids", "labels"))
        return self.collator(rows[: max(count + 1, int(self.room / longest))])
