"""Runs a `Translator` on the lines of a file, with a progress bar and messages that name lines."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from tqdm import tqdm

from seqloom.common.errors import InputError
from seqloom.documents.base import Place
from seqloom.modeling.text.results import Translation, summarize_warnings
from seqloom.translator import TextError, Translator

logger = logging.getLogger(__name__)

# With references at hand, the scores say more than the warnings that only suspect a fault.
MODEL_FAULTS = (
    *("length_cap", "empty", "placeholder_order", "unknown_character", "unknown_script"),
    "lost_span",
)


def translate_lines(
    translator: Translator,
    texts: Sequence[str],
    name: str,
    lines: Sequence[int],
    bar: "tqdm[Any] | None" = None,
    kinds: Collection[str] | None = None,
    **options: Any,
) -> list[Translation]:
    """Translate `texts`, which stand on these `lines` of the file `name`, and log the warnings.

    `kinds` are those to log; by default all.
    """
    progress = progress_bar(len(texts)) if bar is None else nullcontext(bar)
    with progress as shown, errors_by_line(name, lines):
        results = translator.translate(texts, on_done=shown.update, **options)
    log_warnings(results, name, lines, kinds=kinds)
    return results


def log_warnings(
    results: Sequence[Translation],
    name: str,
    lines: Sequence[int | Place],
    unit: str = "line",
    kinds: Collection[str] | None = None,
) -> None:
    by_line: dict[Any, list[Translation]] = defaultdict(list)
    for line, result in zip(lines, results, strict=True):
        by_line[line] += [result, *result.alternatives]
    for summary in summarize_warnings(by_line, unit, kinds):
        logger.warning("%s: %s", name, summary)


@contextmanager
def errors_by_line(name: str, lines: Sequence[int | Place], unit: str = "line") -> Iterator[None]:
    try:
        yield
    except TextError as error:
        raise InputError(error.cause.describe(f"{name}, {unit} {lines[error.index]}")) from None


def progress_bar(total: int | None) -> "tqdm[Any]":
    """Make a bar. It is hidden for a stream, whose results may go to the same terminal."""
    hidden = True if total is None else None
    return tqdm(desc="Translating", total=total, delay=3, leave=False, disable=hidden)
