"""Lets SIGTERM and SIGHUP end a command as Ctrl-C does, so that it removes its drafts."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from seqloom.common.errors import Stopped

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Raise `Stopped` inside the block. A signal that is ignored, as under nohup, stays so."""
    is_main = threading.current_thread() is threading.main_thread()  # only it may set a handler
    numbers = [n for n in _SIGNALS if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, _stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _stop(number: int, _: object) -> None:
    raise Stopped("terminated.", number)
