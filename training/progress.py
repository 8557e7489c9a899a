"""The progress bar of a run, on standard error."""

import sys
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback, TrainerState

from .budget import Budget
from .processes import is_first

_FORMAT = "Training {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left{postfix}"
_ENDLESS_FORMAT = "Training while validation improves: {elapsed} gone{postfix}"


class ProgressBar(TrainerCallback):
    """Counts the budget, where the stock bar counts steps that a timed run doesn't know."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.losses: dict[str, str] = {}
        interval = 0.2 if sys.stderr.isatty() else 15  # a log file keeps every redraw
        self.bar = tqdm(
            total=1000,
            initial=int(1000 * budget.progress),
            bar_format=self._format(),
            mininterval=interval,
            miniters=0,
            smoothing=0,
            disable=not is_first(),
        )

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.bar.bar_format = self._format()
        self.bar.set_postfix({"step": state.global_step, **self.losses}, refresh=False)
        self.bar.update(int(1000 * self.budget.progress) - self.bar.n)

    def on_log(self, args: Any, state: TrainerState, control: Any, **given: Any) -> None:
        for key, label in (("loss", "loss"), ("eval_loss", "validation")):
            if key in given["logs"]:
                self.losses[label] = f"{given['logs'][key]:.2f}"
        self.on_step_end(args, state, control)

    def _format(self) -> str:
        return _FORMAT if self.budget.steps or self.budget.seconds else _ENDLESS_FORMAT
