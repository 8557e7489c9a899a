"""How long a run lasts, the learning rate that fits that length, and when to validate and save."""

import math
import time
from typing import Any

from torch import nn
from transformers import TrainerCallback, TrainerControl, TrainerState

from .distributed import largest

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


# The budget of a run that was given none: it lasts until validation stops improving.


WARM_UP_STEPS = 100
FULL_RATE_STEPS = 2000
FEWEST_STEPS_APART, MOST_STEPS_APART = 50, 1000
PATIENCE = 4  # validations
LEAST_GAIN = 0.002  # as a share of the loss


class Plateau(Budget):
    """Holds the rate up while validation improves. Then the run's length is known: half as long
    again, for the rate to fall to zero, which gains more than further steps at a high one."""

    def __init__(self, epoch_steps: int, save_interval: float) -> None:
        super().__init__(None, None, save_interval)
        self.steps_apart = max(FEWEST_STEPS_APART, min(MOST_STEPS_APART, epoch_steps))
        self._lowest = self._to_beat = math.inf
        self._improved_at = self._cooling_from = 0

    def rate_factor(self, steps_done: int) -> float:
        step = steps_done + 0.5
        held = min(step / WARM_UP_STEPS, 1.0, math.sqrt(FULL_RATE_STEPS / step))
        if self.steps is None:
            return held
        return held * max(0.0, (self.steps - step) / (self.steps - self._cooling_from))

    def validated(self, step: int, loss: float) -> None:
        self._lowest = min(self._lowest, loss)
        if loss < self._to_beat:
            self._to_beat, self._improved_at = (1 - LEAST_GAIN) * loss, step
        if self.steps is None and step - self._improved_at >= PATIENCE * self.steps_apart:
            self._cooling_from = step
            self.steps = self.steps_apart * math.ceil(1.5 * step / self.steps_apart)

    def on_evaluate(
        self, args: Any, state: TrainerState, control: TrainerControl, **given: Any
    ) -> None:
        super().on_evaluate(args, state, control)
        loss = given["metrics"]["eval_loss"]
        if loss < self._lowest:
            control.should_save = True
        self.validated(state.global_step, loss)

    def _validation_is_due(self, step: int, progress_before: float) -> bool:
        return step % self.steps_apart == 0


# Dropout that follows the epochs, and so fits a run of any length on a corpus of any size.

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
