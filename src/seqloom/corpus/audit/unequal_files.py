"""The reader refuses two files of unequal length. This adds where they part."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from datasets import Dataset

from seqloom.common.errors import InputError
from seqloom.common.text_files import StrPath, read_windows

from ..arrow_ops import as_dataset
from ..formats.registry import Corpus
from ..read import read_pairs
from .misalignment import align, describe_slips


def read_or_locate_misalignment(files: Sequence[Corpus], **reading: Any) -> Dataset:
    try:
        return read_pairs(*files, **reading)
    except InputError as error:
        refusal = str(error)
        if len(files) != 2 or not refusal.startswith(f"{files[0]} has "):
            raise
    # Only here has the error let go of all that the reader held.
    sources, targets = (_lines(file, reading.get("encoding")) for file in files)
    slips, shorter = align(sources, targets).slips, min(len(sources), len(targets))
    if not slips:
        raise InputError(refusal)
    if slips[0].line > shorter:
        raise InputError(f"{refusal} They seem in step up to line {shorter}, where one ends.")
    raise InputError(f"{refusal} {describe_slips(slips)}")


def _lines(file: StrPath, encoding: str | None) -> Sequence[str]:
    """Up to the last one with text, as a column, which takes a third of a list's memory."""
    windows, count, last_text = [], 0, 0
    for window in read_windows(file, encoding):
        windows.append(pa.array(window, pa.string()))
        last_text = max(
            (n for n, s in enumerate(window, count + 1) if s.strip()), default=last_text
        )
        count += len(window)
    column = pa.chunked_array(windows, pa.string())[:last_text]
    return as_dataset(pa.table({"text": column}))["text"]
