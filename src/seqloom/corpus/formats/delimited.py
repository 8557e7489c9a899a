"""Splits the lines of a TSV or CSV file into cells."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath, suffix_of
from seqloom.common.text_files import MAX_CHARACTERS, read_windows

from ..packed import Packed
from ..table import Row, Table
from .quoting import QUOTED, has_spreadsheet_quoting

logger = logging.getLogger(__name__)

_SAMPLE_LINES = 1000


def read_delimited(path: StrPath, encoding: str | None, quoted: bool | None = None) -> Table:
    """Read a TSV or CSV file. `quoted` says if a TSV file's cells are quoted; `None` detects it."""
    lines = Packed(chain.from_iterable(read_windows(path, encoding)))
    separator = _separator(path, lines)
    if separator == "\t" and not (
        has_spreadsheet_quoting(path, lines) if quoted is None else quoted
    ):
        rows = (Row(number, line.split("\t")) for number, line in enumerate(lines, 1))
        return Table(rows, delimited=True)
    usual_limit = csv.field_size_limit(MAX_CHARACTERS)  # a setting of the whole process
    try:
        return Table(_quoted_rows(path, lines, separator), delimited=True)
    finally:
        csv.field_size_limit(usual_limit)


def _separator(path: StrPath, lines: Iterable[str]) -> str:
    sample = list(islice((line for line in lines if line.strip()), _SAMPLE_LINES))
    if 2 * sum("\t" in line for line in sample) >= len(sample):
        return "\t"
    # Plain sentences hold commas too, so only a file named as a table is split at them.
    if suffix_of(path) in (".csv", ".tsv"):
        unquoted = re.sub(QUOTED, "", "\n".join(sample)).split("\n")
        agreeing = {mark: _lines_that_agree(unquoted, mark) for mark in ";,|\t"}
        best = max(agreeing, key=lambda mark: agreeing[mark])
        if 2 * agreeing[best] > len(unquoted):
            spaced = sum(line.count(f"{best} ") == line.count(best) > 0 for line in unquoted)
            if 2 * spaced > len(unquoted):
                logger.warning("%s: the space after each %r is kept as text.", path, best)
            return best
        if 2 * sum(best in line for line in unquoted) > len(unquoted):
            raise InputError(
                f"The rows of {path} differ in their number of {best!r}. Put quotation marks "
                "around the texts that hold one, and give each row all its cells."
            )
    raise InputError(
        f"{path} has no tab on most of its lines. Put a tab between source and target, name the "
        "file .csv if commas or semicolons separate them, or give the targets as a second file."
    )


def _lines_that_agree(lines: list[str], mark: str) -> int:
    """Count the most lines that `mark` splits into the same number of cells."""
    return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)


def _quoted_rows(path: StrPath, lines: Iterable[str], separator: str) -> Iterator[Row]:
    # The csv module would end a row at a stray CR, so replace it with NUL, which no line contains.
    masked = (line.replace("\r", "\0") + "\n" for line in lines)
    reader = csv.reader(masked, delimiter=separator, strict=True)
    first_line = 1
    try:
        for cells in reader:
            yield Row(first_line, [cell.replace("\0", "\r") for cell in cells])
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {first_line}: {error}. Check the quotation marks there."
        ) from error
