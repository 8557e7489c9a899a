"""Builds and slices datasets without copying their texts, which may take much of the memory."""

import ctypes
import platform
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .skipped import Line, Place

if TYPE_CHECKING:
    from datasets import Dataset

Pairs: TypeAlias = Union["Dataset", pa.Table]

_MOST_SLICES = 50_000  # each has some overhead, so beyond this a copy is smaller
_REPEATS = 2000


def record_batch(columns: Iterable[Sequence[Any]], schema: pa.Schema) -> pa.RecordBatch:
    arrays = [arrow_array(column, kind) for column, kind in zip(columns, schema.types, strict=True)]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def arrow_array(values: Any, kind: pa.DataType) -> pa.Array:
    """Build an array with the system's allocator. Arrow's own can take twice the memory.

    Texts and integers go in as buffers, because `pa.array` spends half a second importing pandas.
    """
    if kind == pa.string():
        encoded = [text.encode() for text in values]
        buffers = [np.array([0, *accumulate(map(len, encoded))], np.int32), b"".join(encoded)]
    elif kind == pa.int64():
        buffers = [np.ascontiguousarray(values, np.int64)]
    else:
        return pa.array(values, kind, memory_pool=pa.system_memory_pool())
    return pa.Array.from_buffers(kind, len(values), [None, *map(pa.py_buffer, buffers)])


def as_dataset(table: pa.Table) -> "Dataset":
    """Wrap a table. Without a fingerprint, `datasets` would pickle it all to compute one."""
    from datasets import Dataset  # it takes a second to import, and `check` does without it
    from datasets.fingerprint import generate_random_fingerprint

    return Dataset(table.replace_schema_metadata(), fingerprint=generate_random_fingerprint())


def as_table(dataset: Pairs) -> pa.Table:
    """Return the dataset's rows. After `select`, its own methods would gather them one by one."""
    if isinstance(dataset, pa.Table):
        return dataset
    table, selection = dataset.data.table, dataset._indices
    return table if selection is None else take(table, selection.column(0).to_numpy())


class TextColumn(Sequence[str]):
    """An Arrow column that gives strings, and lists of them for slices."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        self._column = column

    def __len__(self) -> int:
        return len(self._column)

    def __getitem__(self, index: Any) -> Any:
        found = self._column[index]
        return found.to_pylist() if isinstance(index, slice) else found.as_py()


def texts_of(pairs: Pairs, side: str) -> TextColumn:
    return TextColumn(as_table(pairs)[side])


def with_sides_swapped(pairs: pa.Table) -> pa.Table:
    swapped = pairs.rename_columns({"source": "target", "target": "source"})
    return swapped.select(pairs.column_names)


def batches(pairs: Pairs, size: int) -> Iterator[dict[str, list[str]]]:
    """Yield the sources and the targets, `size` pairs at a time."""
    texts = as_table(pairs).select(["source", "target"])
    return (texts.slice(start, size).to_pydict() for start in range(0, len(texts), size))


def lines_of(pairs: Pairs, rows: Sequence[int] | None = None) -> list[Line]:
    """Return the lines of these rows or of all, with their files if the corpus has several."""
    table = as_table(pairs)
    table = table.select([name for name in ("file", "line") if name in table.column_names])
    found = (table if rows is None else take(table, np.array(rows, np.int64))).to_pydict()
    return list(map(Place, found["file"], found["line"])) if "file" in found else found["line"]


def repeated(text: str, length: int) -> pa.ChunkedArray:
    """Make a column of one text. Its chunks share their memory."""
    chunk = arrow_array([text] * min(length, _REPEATS), pa.string())
    starts = range(0, length, _REPEATS)
    return pa.chunked_array([chunk[: length - start] for start in starts], pa.string())


def take(table: pa.Table, rows: NDArray[np.integer]) -> pa.Table:
    """Select rows. Consecutive rows become slices, which share the table's memory."""
    starts = np.flatnonzero(np.diff(rows.astype(np.int64), prepend=-2) != 1)
    if not 0 < len(starts) <= _MOST_SLICES:
        return table.take(arrow_array(rows, pa.int64()))
    runs = zip(rows[starts].tolist(), np.diff(starts, append=len(rows)).tolist(), strict=True)
    return pa.concat_tables(table.slice(first, length) for first, length in runs)


def release_freed_memory() -> None:
    """Return freed memory to the system. glibc keeps what other threads free, raising the peak."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def contexts_of(pairs: Pairs) -> list[str]:
    """Each pair's context, or "" if it has none."""
    return (
        as_table(pairs)["context"].to_pylist()
        if "context" in pairs.column_names
        else [""] * len(pairs)
    )
