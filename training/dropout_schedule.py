"""Dropout that rises with the epochs, which suits any length of run and any size of corpus."""

import math
from collections.abc import Callable
from typing import Any

from torch import nn
from transformers import TrainerCallback, TrainerState

DROPOUT_AFTER_ONE_EPOCH = 0.04
MAX_DROPOUT = 0.3


def dropout_after(epochs: float, highest: float = MAX_DROPOUT) -> float:
    """Return the dropout rate after so many epochs.

    It starts at 0: a model can't overfit pairs that it has not seen, so dropout would only slow it.
    """
    rate = min(highest, DROPOUT_AFTER_ONE_EPOCH * math.sqrt(epochs))
    return round(50 * rate) / 50  # in steps of 0.02, since a CPU caches masks for each rate


class RisingDropout(TrainerCallback):
    """Sets the rate of every dropout layer before each step.

    `epochs` tells for a step how often the model has seen the corpus that its batch is from.
    """

    def __init__(self, model: nn.Module, epochs: Callable[[int], float], highest: float) -> None:
        self.layers = [module for module in model.modules() if isinstance(module, nn.Dropout)]
        self.epochs, self.highest = epochs, highest

    def on_step_begin(self, args: Any, state: TrainerState, *_: Any, **__: Any) -> None:
        rate = dropout_after(self.epochs(state.global_step), self.highest)
        for layer in self.layers:
            layer.p = rate
