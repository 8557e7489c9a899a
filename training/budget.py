"""How long a run lasts, the learning rate that fits that length, and when to validate and save."""

import time
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState

from .processes import largest

WARM_UP = 0.05
VALIDATIONS = 10
USUAL_MINUTES = 60  # what the defaults take a run to last that is not set by the clock
MOST_TIME_VALIDATING = 0.1


def rate_factor(progress: float) -> float:
    """Up in a straight line over the first 5% of the run, then down to zero at its end."""
    return max(0.0, min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP)))


class Budget(TrainerCallback):
    """Follows a run from 0 to 1, by its steps or by the clock, and stops it at 1."""

    def __init__(self, steps: int | None, seconds: float | None, save_interval: float) -> None:
        self.steps = steps
        self.seconds = seconds
        self.save_interval = save_interval
        self.progress = self.elapsed = 0.0
        self._started = self._saved = self._step_began = self._validating = 0.0

    def rate_factor(self, steps_done: int) -> float:
        # A step's middle, so that neither the first nor the last has a rate of zero.
        return rate_factor((steps_done + 0.5) / self.steps if self.steps else self.progress)

    def advance_to(self, steps_done: int, elapsed: float) -> None:
        self.elapsed = elapsed
        if self.steps:
            self.progress = steps_done / self.steps
        elif self.seconds:
            self.progress = min(1.0, elapsed / self.seconds)

    def validated(self, step: int, loss: float) -> None:
        """Take note of a validation. A fixed budget has no use for it."""

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self._started = time.monotonic() - self.elapsed
        self._saved = self._step_began = self.elapsed

    def on_save(self, *_: Any, **__: Any) -> None:
        # From the save's end, or a slow disk would leave no time between saves.
        self._saved = self._step_began = self._now()

    def on_evaluate(
        self, args: Any, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        now = self._now()
        self._validating, self._step_began = self._validating + now - self.elapsed, now

    def on_step_end(
        self, args: Any, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        progress = self.progress
        self.advance_to(state.global_step, self._now())
        took, self._step_began = self.elapsed - self._step_began, self.elapsed
        if self._validation_is_due(state.global_step, progress):
            control.should_log = control.should_evaluate = True
        if self.elapsed + took - self._saved > self.save_interval:
            control.should_save = True
        if self.progress >= 1:
            control.should_save = control.should_training_stop = True

    def _now(self) -> float:
        """One clock for all processes, or they would differ on the rate and on when to stop."""
        return largest(time.monotonic() - self._started)

    def _validation_is_due(self, step: int, progress_before: float) -> bool:
        costly = self._validating > MOST_TIME_VALIDATING * self.elapsed
        if self.seconds and costly and self.progress < 1:
            return False
        return int(self.progress * VALIDATIONS) > int(progress_before * VALIDATIONS)
