"""Splits the lines of a table into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from seqloom.configuration.errors import InputError

from .lines import StrPath, read_lines

_SAMPLE_LINES = 1000
_QUOTED_CELL = r'"(?:[^"]|"")*+"'


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells, less the empty ones that a spreadsheet adds on the right."""
        return max((index for index, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


def read_table(path: StrPath, encoding: str | None = None) -> list[Row]:
    """The rows that hold anything."""
    lines = read_lines(path, encoding)
    separator = _separator(path, lines)
    if separator == "\t" and not _has_spreadsheet_quoting(lines):
        rows = (Row(number, line.split("\t")) for number, line in enumerate(lines, 1))
        return [row for row in rows if row.width]
    try:
        return [row for row in _quoted_rows(lines, separator) if row.width]
    except csv.Error as error:
        raise InputError(f"{path}, {error}. Check the quotation marks there.") from error


def _separator(path: StrPath, lines: list[str]) -> str:
    sample = list(islice((line for line in lines if line.strip()), _SAMPLE_LINES))
    if 2 * sum("\t" in line for line in sample) >= len(sample):
        return "\t"
    # Plain sentences hold commas too, so only a file named as a table is split at them.
    if Path(path).suffix.lower() in (".csv", ".tsv"):
        unquoted = re.sub(_QUOTED_CELL, "", "\n".join(sample)).split("\n")
        agreeing = {mark: _lines_that_agree(unquoted, mark) for mark in ";,|"}
        best = max(agreeing, key=lambda mark: agreeing[mark])
        if 2 * agreeing[best] > len(unquoted):
            return best
    raise InputError(
        f"{path} has no tab on most of its lines. Put a tab between source and target, name the "
        "file .csv if commas or semicolons part them, or give the targets as a second file."
    )


def _lines_that_agree(lines: list[str], mark: str) -> int:
    """The most lines that `mark` splits into the same number of cells."""
    return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)


def _has_spreadsheet_quoting(lines: list[str]) -> bool:
    """Whether the quotation marks of a tab-separated file are a spreadsheet's or the text's own.

    A spreadsheet leaves none outside a quoted cell. A line of dialogue can look like such a cell,
    so there must also be a sign of escaping, or no cell without the marks.
    """
    text = "\n".join(lines)
    if '"' not in text:
        return False
    cell = re.compile(rf"(?<![^\t\n]){_QUOTED_CELL}(?![^\t\n])")
    rest = cell.sub("", text)
    return '"' not in rest and (
        not rest.strip() or any(re.search(r'["\t\n]', found[1:-1]) for found in cell.findall(text))
    )


def _quoted_rows(lines: list[str], separator: str) -> Iterator[Row]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True)
    first_line = 1
    try:
        for cells in reader:
            yield Row(first_line, cells)
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {first_line}: {error}") from error
