"""The progress bar of a run, on standard error."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState

from ..distributed import is_main_process, largest
from ..schedule import Budget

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
            disable=not is_main_process(),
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


# Lets Ctrl-C and SIGTERM end a run at its next step, with a checkpoint.


class StopOnSignal(TrainerCallback):
    def __init__(self) -> None:
        self.received = 0

    def agreed(self) -> int:
        """The number of a signal that any of the processes got, or 0."""
        return int(largest(self.received))

    def on_step_end(self, args: Any, state: Any, control: TrainerControl, **_: Any) -> None:
        if self.agreed():
            control.should_save = control.should_training_stop = True

    @contextmanager
    def listening(self) -> Iterator[None]:
        before: dict[signal.Signals, Any] = {}
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    before[number] = signal.signal(number, self._receive)
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _receive(self, number: int, _: object) -> None:
        if number == self.received == signal.SIGINT:  # a second Ctrl-C won't wait
            raise KeyboardInterrupt
        self.received = number
