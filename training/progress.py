"""Shows the progress of a step that prepares the pairs, once it has taken a few seconds."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm import tqdm

from .distributed import is_main_process

T = TypeVar("T")


def with_progress(items: Iterable[T], name: str, total: int) -> Iterable[T]:
    return tqdm(items, name, total, **_settings())


def progress_bar(name: str, total: int, done: int) -> "tqdm[Any]":
    return tqdm(desc=name, total=total, initial=done, **_settings())


def _settings() -> dict[str, Any]:
    interval = 0.2 if sys.stderr.isatty() else 15  # a log file keeps every redraw
    return {"leave": False, "mininterval": interval, "delay": 3, "disable": not is_main_process()}
