"""Lets a run go on that began when its table was read in another way."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from datasets import Dataset

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath
from seqloom.corpus.columns import Column, table_layout
from seqloom.corpus.formats.delimited import read_delimited
from seqloom.corpus.formats.registry import Corpus, is_delimited
from seqloom.corpus.table import Table

from .fingerprint import Identity, pairs_digest


def as_read_then(
    pairs: Dataset,
    files: Sequence[Corpus],
    began: Identity,
    part: str,
    columns: tuple[Column | None, Column | None],
) -> Dataset:
    """The reading of the files that has the digest `began[part]`, or else `pairs`."""
    # This setting came with today's reader.
    if not began.get(part) or "split_sentences" in began or len(files) != 1:
        return pairs
    if not is_delimited(files[0]) or pairs_digest(pairs) == began[part]:
        return pairs
    readings = _earlier_readings(Path(files[0]), *columns)
    return next((found for found in readings if pairs_digest(found) == began[part]), pairs)


def _earlier_readings(
    file: StrPath, source: Column | None, target: Column | None
) -> Iterator[Dataset]:
    """Up to format 3, a repeated header was a pair, and so were titles such as eng or text_en.

    Other signs told a spreadsheet's quotation marks from the texts' own.
    """
    for quoted in (False, True):
        with suppress(InputError):
            yield from _layouts(str(file), read_delimited(file, None, quoted), source, target)


def _layouts(
    name: str, table: Table, source: Column | None, target: Column | None
) -> Iterator[Dataset]:
    header, *sides = table_layout(name, table, source, target)
    for top, (first, second) in product([header, None] if header else [None], (sides, (0, 1))):
        above, widest = top.line if top else 0, max(table.width, top.width if top else 0)
        rows = [
            {"line": row.line, "source": row.cell(first), "target": row.cell(second)}
            for row in table.rows
            if row.line > above and row.width <= widest
            if row.cell(first).strip() and row.cell(second).strip()
        ]
        yield Dataset.from_list(rows)
