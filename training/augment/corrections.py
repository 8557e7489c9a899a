"""Mixes a few corrections into training on an old corpus."""

from collections.abc import Callable
from typing import Any

import numpy as np
from datasets import Dataset

from ..batching import TokenBudgetSampler, example_lengths
from .placeholders import Example, batch_rng

IS_CORRECTION = "is_correction"  # a column of a run's examples, if they have corrections
_BATCH_SHARE = 0.12


def has_old_pairs(examples: Dataset) -> bool:
    """Whether the examples are corrections together with an old corpus."""
    return IS_CORRECTION in examples.column_names and not all(examples[IS_CORRECTION][:])


class CorrectionCollator:
    """Replaces some batches by batches of corrections.

    Repeating the corrections in the corpus would not do. Batches are formed by length, so all the
    copies of one would fall into the same few steps.
    """

    def __init__(
        self, examples: Dataset, batch_tokens: int, collator: Callable[[Any], Any]
    ) -> None:
        rows = np.flatnonzero(examples[IS_CORRECTION][:])
        corrections = examples.select(rows).select_columns(["input_ids", "labels"])
        sampler = TokenBudgetSampler(example_lengths(corrections), batch_tokens, seed=0)
        self.batches = [[corrections[row] for row in batch] for batch in sampler]
        self.collator = collator

    def __call__(self, examples: list[Example]) -> Any:
        rng = batch_rng(examples, salt=3)
        is_replaced = self.batches and rng.random() < _BATCH_SHARE
        return self.collator(rng.choice(self.batches) if is_replaced else examples)
