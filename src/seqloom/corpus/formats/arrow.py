"""Reads Parquet files and the datasets of the `datasets` library."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from seqloom.common.files import StrPath, check_expansion, damaged, open_file

from ..table import Row, Table
from .choices import Choices
from .records import NOT_A_TEXT, unnest_translation

_BATCH_ROWS = 256


def read_parquet(path: StrPath) -> Table:
    # In a name such as pairs.parquet.gz, the .gz describes Parquet's own compression.
    with open_file(path, decompress=False) as stream:
        try:
            file = parquet.ParquetFile(stream, pre_buffer=False)
            return _table(file.schema_arrow, _within_limit(path, file))
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise damaged(path, "Parquet", error) from error


def read_saved_dataset(folder: StrPath, choices: Choices) -> Table:
    from datasets import load_from_disk

    try:
        dataset = load_from_disk(str(Path(folder).resolve()))
    except Exception as error:  # datasets passes on whatever its parsers raise
        raise damaged(folder, "a saved dataset", error) from error
    return read_dataset(dataset, choices)


def read_dataset(dataset: Any, choices: Choices) -> Table:
    """`dataset` is a `Dataset`, or a `DatasetDict` of them."""
    if isinstance(dataset, dict):
        dataset = dataset[choices.split_of([str(name) for name in dataset])]
    return _table(dataset.data.schema, dataset.with_format("arrow").iter(_BATCH_ROWS))


def _within_limit(path: StrPath, file: parquet.ParquetFile) -> Iterator[pa.Table]:
    """Yield batches up to the size limit. The stated sizes count a repeated text only once."""
    size, expanded = Path(path).stat().st_size, 0
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_expansion(path, size, sum(group.total_byte_size for group in groups))
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        check_expansion(path, size, expanded := expanded + batch.nbytes)
        yield pa.Table.from_batches([batch])


def _table(schema: pa.Schema, batches: Iterable[pa.Table]) -> Table:
    def cells() -> Iterator[tuple[str, ...]]:
        for batch in batches:
            yield from zip(*map(_cells, _columns(batch).values()), strict=True)

    rows = (Row(number, list(row)) for number, row in enumerate(cells(), 1))
    return Table(rows, list(_columns(schema.empty_table())))


def _columns(batch: pa.Table) -> dict[str, pa.ChunkedArray]:
    while any(pa.types.is_struct(kind) for kind in batch.schema.types):
        batch = batch.flatten()
    return unnest_translation(dict(zip(batch.column_names, batch.columns, strict=True)))


def _cells(column: pa.ChunkedArray) -> list[str]:
    try:
        return [text or "" for text in column.cast(pa.large_string()).to_pylist()]
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return [NOT_A_TEXT] * len(column)
