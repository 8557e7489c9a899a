"""Decides how long a run lasts, its learning rate, and when it validates and saves.

`Budget` is for a run with a given number of steps or minutes. `Plateau` is for a run without,
which lasts while the validation loss improves.
"""

import math
import time
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState

from .distributed import all_reduce_max

ASSUMED_MINUTES = 60  # the defaults assume this length for a run that has no time limit

# With a budget
WARMUP_SHARE = 0.05
VALIDATIONS = 10
MAX_VALIDATION_SHARE = 0.1  # of the time, in a run with a time limit

# Without a budget
WARMUP_STEPS = 100
INVERSE_SQRT_FROM_STEP = 2000
MIN_VALIDATION_INTERVAL, MAX_VALIDATION_INTERVAL = 50, 1000  # in steps
PATIENCE = 4  # validations without an improvement, before the cooldown starts
MIN_IMPROVEMENT = 0.002  # as a share of the loss
COOLDOWN_SHARE = 0.5  # the cooldown's length, as a share of the steps before it


class Budget(TrainerCallback):
    """Stops a run after `steps` or `seconds`, with a linear warm-up and a linear decay to zero.

    It validates after each tenth of the budget, and saves at least every `save_interval` seconds.
    """

    def __init__(
        self,
        steps: int | None,
        seconds: float | None,
        save_interval: float,
        warmup_factor: float = 1,
    ) -> None:
        self.warmup_factor = warmup_factor
        self.steps = steps
        self.seconds = seconds
        self.save_interval = save_interval
        self.progress = 0.0  # the share of the budget that is used, from 0 to 1
        # These times are seconds since the run began, without the pauses before it was resumed.
        self.elapsed = 0.0  # at the end of the last step
        self._saved_at = 0.0
        self._step_began_at = 0.0
        self._validation_seconds = 0.0
        self._clock_origin = 0.0

    def progress_at(self, steps_done: int) -> float:
        """The progress in the middle of the next step, so that no step has a rate of 0.

        If the number of steps isn't known, it is the present progress.
        """
        return (steps_done + 0.5) / self.steps if self.steps else self.progress

    def rate_factor(self, steps_done: int) -> float:
        """Return the next step's learning rate, as a share of the peak rate."""
        progress, share = self.progress_at(steps_done), WARMUP_SHARE * self.warmup_factor
        warmup, decay = progress / share, (1 - progress) / (1 - share)
        return max(0.0, min(warmup, decay))

    def advance_to(self, steps_done: int, elapsed: float) -> None:
        """Set the position in the run, after a step or when resuming."""
        self.elapsed = elapsed
        if self.steps:
            self.progress = steps_done / self.steps
        elif self.seconds:
            self.progress = min(1.0, elapsed / self.seconds)

    def record_validation(self, step: int, loss: float) -> None:
        """Note a validation loss. Only `Plateau` uses it."""

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self._clock_origin = time.monotonic() - self.elapsed
        self._saved_at = self._step_began_at = self.elapsed

    def on_step_end(
        self, args: Any, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        previous_progress = self.progress
        self.advance_to(state.global_step, self._now())
        step_seconds = self.elapsed - self._step_began_at
        self._step_began_at = self.elapsed

        if self._validation_is_due(state.global_step, previous_progress):
            control.should_log = control.should_evaluate = True
        next_step_ends_at = self.elapsed + step_seconds
        if next_step_ends_at - self._saved_at > self.save_interval:
            control.should_save = True
        if self.progress >= 1:
            control.should_save = control.should_training_stop = True

    def on_evaluate(
        self, args: Any, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self._step_began_at = self._now()
        self._validation_seconds += self._step_began_at - self.elapsed

    def on_save(self, *_: Any, **__: Any) -> None:
        # The interval starts after the save, or a slow disk would leave no time for training.
        self._saved_at = self._step_began_at = self._now()

    def _now(self) -> float:
        """Return the same time in all processes, so that they agree on the rate and on stopping."""
        return all_reduce_max(time.monotonic() - self._clock_origin)

    def _validation_is_due(self, step: int, previous_progress: float) -> bool:
        too_slow = self._validation_seconds > MAX_VALIDATION_SHARE * self.elapsed
        if self.seconds and too_slow and self.progress < 1:
            return False
        return int(self.progress * VALIDATIONS) > int(previous_progress * VALIDATIONS)


class Plateau(Budget):
    """Trains until the validation loss stops improving, and then 50% longer as a cooldown.

    The learning rate warms up, stays constant, and then follows the inverse square root of the
    step. In the cooldown it falls linearly to zero, which gains more than further steps at a high
    rate. `steps` is `None` until the cooldown starts.
    """

    def __init__(self, epoch_steps: int, save_interval: float, warmup_factor: float = 1) -> None:
        super().__init__(None, None, save_interval, warmup_factor)
        self._interval = max(MIN_VALIDATION_INTERVAL, min(MAX_VALIDATION_INTERVAL, epoch_steps))
        self._best_loss = math.inf
        self._loss_to_beat = math.inf  # only a loss below this counts as an improvement
        self._last_improved_step = 0
        self._cooldown_start = 0

    def rate_factor(self, steps_done: int) -> float:
        step = steps_done + 0.5
        warmup = step / (WARMUP_STEPS * self.warmup_factor)
        factor = min(warmup, 1.0, math.sqrt(INVERSE_SQRT_FROM_STEP / step))
        if self.steps is None:
            return factor
        return factor * max(0.0, (self.steps - step) / (self.steps - self._cooldown_start))

    def record_validation(self, step: int, loss: float) -> None:
        self._best_loss = min(self._best_loss, loss)
        if loss < self._loss_to_beat:
            self._loss_to_beat = (1 - MIN_IMPROVEMENT) * loss
            self._last_improved_step = step
        if self.steps is None and step - self._last_improved_step >= PATIENCE * self._interval:
            self._cooldown_start = step
            # Rounded up, so that the run ends with a validation.
            self.steps = self._interval * math.ceil((1 + COOLDOWN_SHARE) * step / self._interval)

    def on_evaluate(
        self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        super().on_evaluate(args, state, control)
        loss = kwargs["metrics"]["eval_loss"]
        if loss < self._best_loss:
            control.should_save = True
        self.record_validation(state.global_step, loss)

    def _validation_is_due(self, step: int, previous_progress: float) -> bool:
        return step % self._interval == 0
