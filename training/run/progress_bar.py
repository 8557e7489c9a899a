"""The progress bar of a run, on standard error."""

import sys
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback, TrainerState

from ..distributed import is_main_process
from ..schedule import Budget

_FORMAT = "Training {percentage:3.0f}%|{bar}| {elapsed} elapsed, {remaining} left{postfix}"
_OPEN_ENDED_FORMAT = "Training while validation improves: {elapsed} elapsed{postfix}"


class ProgressBar(TrainerCallback):
    """Shows the share of the budget that is used. Trainer's bar needs a known number of steps."""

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
            disable=not is_main_process(),
        )

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.bar.bar_format = self._format()
        self.bar.set_postfix({"step": state.global_step, **self.losses}, refresh=False)
        self.bar.update(int(1000 * self.budget.progress) - self.bar.n)

    def on_log(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        for key, label in (("loss", "loss"), ("eval_loss", "validation")):
            if key in kwargs["logs"]:
                self.losses[label] = f"{kwargs['logs'][key]:.2f}"
        self.on_step_end(args, state, control)

    def _format(self) -> str:
        return _FORMAT if self.budget.steps or self.budget.seconds else _OPEN_ENDED_FORMAT
