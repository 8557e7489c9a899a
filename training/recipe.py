"""The settings of a run, and the rules that choose those the user leaves open."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from datasets import Dataset

from .batching import TokenBudgetSampler, example_lengths
from .hardware import best_device, training_precision
from .optimizer import MOMENTUM
from .processes import process_count

LEARNING_RATE = 1e-2
FINE_TUNING_LEARNING_RATE = 1e-3


@dataclass(frozen=True)
class Recipe:
    """At most one of `steps` and `minutes` is set.

    The defaults are what the runs of format 1 did, which don't store every field.
    """

    steps: int | None
    minutes: float | None
    batch_tokens: int  # in each process
    learning_rate: float
    seed: int
    processes: int
    device: str
    precision: str
    weight_decay: float = 0.1
    label_smoothing: float = 0.1
    momentum: float = 0.95
    rising_dropout: bool = False
    epoch_steps: int = 0

    @property
    def is_open_ended(self) -> bool:
        return self.steps is None and self.minutes is None

    def on_this_hardware(self) -> Self:
        device = best_device()
        return replace(self, device=device.type, precision=training_precision(device))


def choose_recipe(examples: Dataset, width: int, given: Mapping[str, Any]) -> Recipe:
    """`given` holds the arguments of `train`, with `None` for each that is left open."""
    device, processes, lengths = best_device(), process_count(), example_lengths(examples)
    batch_tokens = given["batch_tokens"] or _batch_tokens(
        int(lengths.sum()) // processes, given["minutes"], device.type
    )
    sampler = TokenBudgetSampler(lengths, batch_tokens, given["seed"], processes)
    epoch_steps = len(sampler) // processes
    fresh = given["from_"] is None
    usual_rate = (
        _learning_rate(width, batch_tokens * processes) if fresh else FINE_TUNING_LEARNING_RATE
    )
    return Recipe(
        steps=math.ceil(given["epochs"] * epoch_steps) if given["epochs"] else given["steps"],
        minutes=given["minutes"],
        batch_tokens=batch_tokens,
        learning_rate=given["learning_rate"] or usual_rate,
        seed=given["seed"],
        processes=processes,
        device=device.type,
        precision=training_precision(device),
        weight_decay=0.2 if fresh else 0.1,
        momentum=MOMENTUM,
        rising_dropout=fresh and given["dropout"] is None,
        epoch_steps=epoch_steps,
    )


def _learning_rate(width: int, batch_tokens: int) -> float:
    """Lower for a wide model, and for small batches, whose noise kills ReLU units."""
    return float(f"{LEARNING_RATE * 128 / width * math.sqrt(min(1, batch_tokens / 2000)):.2g}")


def _batch_tokens(corpus_tokens: int, minutes: float | None, device: str) -> int:
    """A small corpus or a short run learns more from many small updates."""
    most = 8000 if device != "cpu" else min(2000, round(700 * math.sqrt(minutes or 60)))
    return max(500, min(most, corpus_tokens // 200))
