"""Lets a run go on that began when some headers were still taken for pairs."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from datasets import Dataset

from .columns import Column, table_layout
from .files import StrPath
from .formats.delimited import read_delimited
from .identity import Identity, pairs_digest
from .tables import Corpus, is_delimited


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
    """Up to format 3, a repeated header was a pair, and so were titles such as eng or text_en."""
    table = read_delimited(file, None)
    header, *sides = table_layout(str(file), table, source, target)
    if header is None:
        return
    for above, (first, second) in product((header.line, 0), (sides, (0, 1))):
        widest = max(table.width, header.width if above else 0)
        rows = [
            {"line": row.line, "source": row.cell(first), "target": row.cell(second)}
            for row in table.rows
            if row.line > above and row.width <= widest
            if row.cell(first).strip() and row.cell(second).strip()
        ]
        yield Dataset.from_list(rows)
