"""Dropout that follows the epochs, and so fits a run of any length on a corpus of any size."""

import math
from typing import Any

from torch import nn
from transformers import TrainerCallback, TrainerState

AFTER_ONE_EPOCH = 0.04
HIGHEST = 0.3


def dropout_after(epochs: float) -> float:
    """Nothing can be learnt by heart on first sight, and there dropout only slows learning."""
    rate = min(HIGHEST, AFTER_ONE_EPOCH * math.sqrt(epochs))
    return round(50 * rate) / 50  # few rates, for a CPU draws the masks of each once


class RisingDropout(TrainerCallback):
    def __init__(self, model: nn.Module, epoch_steps: int) -> None:
        self.layers = [module for module in model.modules() if isinstance(module, nn.Dropout)]
        self.epoch_steps = epoch_steps

    def on_step_begin(self, args: Any, state: TrainerState, *_: Any, **__: Any) -> None:
        rate = dropout_after(state.global_step / self.epoch_steps)
        for layer in self.layers:
            layer.p = rate
