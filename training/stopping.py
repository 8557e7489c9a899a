"""Lets Ctrl-C and SIGTERM end a run at its next step, with a checkpoint."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transformers import TrainerCallback, TrainerControl

from .processes import largest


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
