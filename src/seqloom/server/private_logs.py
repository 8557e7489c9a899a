"""Keeps users' text out of the log."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from seqloom.common.errors import InputError

from .errors import Failure, describe

logger = logging.getLogger(__name__)

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@contextmanager
def messages_as_notes() -> Iterator[list[str]]:
    """Collect what this thread would log. Warnings quote the text, so they are for its sender."""
    _filter_loggers()
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def logged_failure(error: Exception) -> Failure:
    """Log where an unexpected error came from. Its message may quote the text, and is left out."""
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
    return Failure("The server failed. Its log says where.")


@cache
def _filter_loggers() -> None:
    """Those of all modules, because a format's is imported only when its first document comes."""
    package = Path(__file__).parents[1]
    for file in package.rglob("*.py"):
        module = ".".join(("seqloom", *file.relative_to(package).with_suffix("").parts))
        logging.getLogger(module.removesuffix(".__init__")).addFilter(_divert)


def _divert(record: logging.LogRecord) -> bool:
    if (notes := _notes.get()) is not None:
        arguments = record.args if isinstance(record.args, tuple) else ()
        notes.append(describe(InputError(record.msg, *arguments)))
    return notes is None
