"""Adds the place of the misalignment to the error about two files of unequal length."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import pyarrow as pa

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath
from seqloom.common.text_files import read_windows

from ..arrow_ops import TextColumn
from ..formats.registry import Corpus
from ..pairs import UnequalFilesError
from ..read import read_table
from .misalignment import align, describe_misalignments

Result = TypeVar("Result")


def read_or_locate_misalignment(files: Sequence[Corpus], **reading: Any) -> pa.Table:
    return locating_misalignment(lambda: read_table(*files, **reading), reading.get("encoding"))


def locating_misalignment(read: Callable[[], Result], encoding: str | None) -> Result:
    """Call `read`. If two files differ in length, the error also says where they diverge."""
    try:
        return read()
    except UnequalFilesError as error:
        # A new error has no traceback, which would keep all the pairs read so far in memory.
        unequal = UnequalFilesError(error.files, error.line_counts)
    sources, targets = (_read_column(file, encoding) for file in unequal.files)
    found, shorter = align(sources, targets).slips, min(len(sources), len(targets))
    if not found:
        raise unequal
    if cast(int, found[0].line) > shorter:
        raise InputError("%s They seem aligned up to line %d, where one ends.", unequal, shorter)
    raise InputError("%s %s", unequal, describe_misalignments(found))


def _read_column(file: StrPath, encoding: str | None) -> Sequence[str]:
    """Read the lines up to the last one with text. A column takes a third of a list's memory."""
    windows, count, last_text = [], 0, 0
    for window in read_windows(file, encoding):
        windows.append(pa.array(window, pa.string()))
        numbered = enumerate(window, count + 1)
        last_text = max((number for number, line in numbered if line.strip()), default=last_text)
        count += len(window)
    return TextColumn(pa.chunked_array(windows, pa.string())[:last_text])
