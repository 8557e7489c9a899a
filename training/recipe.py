"""The settings of a run, and the rules that choose those the user leaves open."""

import math
from dataclasses import dataclass

from datasets import Dataset

from .batching import TokenBudgetSampler, example_lengths
from .hardware import best_device, training_precision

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
    batch_tokens: int
    learning_rate: float
    seed: int
    device: str
    precision: str
    weight_decay: float = 0.1
    label_smoothing: float = 0.1


def choose_recipe(
    examples: Dataset,
    *,
    fine_tuning: bool,
    minutes: float | None,
    epochs: float | None,
    steps: int | None,
    batch_tokens: int | None,
    learning_rate: float | None,
    seed: int,
) -> Recipe:
    device = best_device()
    lengths = example_lengths(examples)
    if batch_tokens is None:
        # About 200 updates an epoch: a small corpus learns more from many small ones.
        most = 2000 if device.type == "cpu" else 8000
        batch_tokens = max(500, min(most, int(lengths.sum()) // 200))
    if minutes is None and steps is None:
        steps_per_epoch = len(TokenBudgetSampler(lengths, batch_tokens, seed))
        if epochs is None:
            steps = max(FEWEST_DEFAULT_STEPS, DEFAULT_EPOCHS * steps_per_epoch)
        else:
            steps = math.ceil(epochs * steps_per_epoch)
    if learning_rate is None:
        learning_rate = FINE_TUNING_LEARNING_RATE if fine_tuning else LEARNING_RATE
    precision = training_precision(device)
    return Recipe(steps, minutes, batch_tokens, learning_rate, seed, device.type, precision)
