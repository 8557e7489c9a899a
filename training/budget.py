"""How long a run lasts, and the learning rate that fits that length."""

import time
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState

WARM_UP = 0.05
VALIDATIONS = 10


def rate_factor(progress: float) -> float:
    """Up in a straight line over the first 5% of the run, then down to zero at its end."""
    return max(0.0, min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP)))


class Budget(TrainerCallback):
    """Follows a run from 0 to 1, by its steps or by the clock, and stops it at 1."""

    def __init__(self, steps: int | None, seconds: float | None) -> None:
        self.steps = steps
        self.seconds = seconds
        self.progress = 0.0
        self.elapsed = 0.0
        self._started = 0.0

    def rate_factor(self, steps_done: int) -> float:
        # A step's middle, so that neither the first nor the last has a rate of zero.
        return rate_factor((steps_done + 0.5) / self.steps if self.steps else self.progress)

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self._started = time.monotonic()

    def on_step_end(
        self, args: Any, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        before = self.progress
        self.elapsed = time.monotonic() - self._started
        if self.steps:
            self.progress = state.global_step / self.steps
        elif self.seconds:
            self.progress = min(1.0, self.elapsed / self.seconds)
        if int(self.progress * VALIDATIONS) > int(before * VALIDATIONS):
            control.should_log = control.should_evaluate = True
        if self.progress >= 1:
            control.should_training_stop = True
