"""Lets Ctrl-C and SIGTERM stop a run after its current step, with a checkpoint."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transformers import TrainerCallback, TrainerControl

from ..distributed import all_reduce_max


class StopOnSignal(TrainerCallback):
    """Stops all processes of a run when any of them receives a signal."""

    def __init__(self) -> None:
        self.received = 0

    def received_by_any(self) -> int:
        """Return the number of a signal that any process received, or 0. All must call this."""
        return int(all_reduce_max(self.received))

    def on_step_end(self, args: Any, state: Any, control: TrainerControl, **_: Any) -> None:
        if self.received_by_any():
            control.should_save = control.should_training_stop = True

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Handle the signals inside the block, except those that the process ignores."""
        previous: dict[signal.Signals, Any] = {}
        if threading.current_thread() is threading.main_thread():  # only it may set a handler
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    previous[number] = signal.signal(number, self._receive)
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _receive(self, number: int, _: object) -> None:
        if number == self.received == signal.SIGINT:  # a second Ctrl-C stops at once
            raise KeyboardInterrupt
        self.received = number
