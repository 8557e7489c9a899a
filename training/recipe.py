"""The settings of a run, and the rules that choose those the user leaves open."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from datasets import Dataset

from .batching import TokenBudgetSampler, example_lengths
from .hardware import best_device, training_precision
from .processes import process_count

DEFAULT_EPOCHS = 30
FEWEST_DEFAULT_STEPS = 500
DROPOUT = 0.2
LEARNING_RATE = 5e-3
FINE_TUNING_LEARNING_RATE = 1e-3


@dataclass(frozen=True)
class Recipe:
    """Exactly one of `steps` and `minutes` is set."""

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

    def on_this_hardware(self) -> Self:
        device = best_device()
        return replace(self, device=device.type, precision=training_precision(device))


def choose_recipe(examples: Dataset, given: Mapping[str, Any]) -> Recipe:
    """`given` holds the arguments of `train`, with `None` for each that is left open."""
    device, processes, lengths = best_device(), process_count(), example_lengths(examples)
    # About 200 updates an epoch: a small corpus learns more from many small ones.
    share, most = int(lengths.sum()) // 200 // processes, 2000 if device.type == "cpu" else 8000
    batch_tokens = given["batch_tokens"] or max(500, min(most, share))
    steps, minutes, epochs, seed = (given[name] for name in ("steps", "minutes", "epochs", "seed"))
    if minutes is None and steps is None:
        per_epoch = len(TokenBudgetSampler(lengths, batch_tokens, seed, processes)) // processes
        if epochs is None:
            steps = max(FEWEST_DEFAULT_STEPS, DEFAULT_EPOCHS * per_epoch)
        else:
            steps = math.ceil(epochs * per_epoch)
    usual_rate = LEARNING_RATE if given["from_"] is None else FINE_TUNING_LEARNING_RATE
    rate, precision = given["learning_rate"] or usual_rate, training_precision(device)
    return Recipe(steps, minutes, batch_tokens, rate, seed, processes, device.type, precision)
