"""Shows the progress of a step that prepares the pairs, once it has taken a few seconds."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

from .distributed import is_main_process

T = TypeVar("T")


def with_progress(items: Iterable[T], name: str, total: int) -> Iterable[T]:
    interval = 0.2 if sys.stderr.isatty() else 15  # a log file keeps every redraw
    hidden = not is_main_process()
    return tqdm(items, name, total, leave=False, mininterval=interval, delay=3, disable=hidden)
