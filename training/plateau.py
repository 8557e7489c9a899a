"""The budget of a run that was given none: it lasts until validation stops improving."""

import math
from typing import Any

from transformers import TrainerControl, TrainerState

from .budget import Budget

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
