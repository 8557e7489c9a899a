"""Reads one sheet of an Excel workbook."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

from defusedxml import DefusedXmlException
from openpyxl import load_workbook

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath, check_expansion, damaged, open_file

from ..table import NotText, Row, Table
from .choices import Choices
from .xlsx_numbers import format_value

_ROWS_SEARCHED = 100  # for a sign that a sheet holds a table
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")  # openpyxl leaves a CR as _x000D_


def read_workbook(path: StrPath, choices: Choices) -> Table:
    with open_file(path) as stream:
        contents = stream.read()
    try:
        members = zipfile.ZipFile(BytesIO(contents)).infolist()
        check_expansion(path, len(contents), sum(member.file_size for member in members))
        with warnings.catch_warnings(action="ignore"):  # about unsupported charts and styles
            sheets = _sheets(contents)
            title = choices.subset_of(sheets, _with_tables(sheets) or list(sheets)[:1], "sheet")
            return Table(_rows(sheets[title], _calculated_rows(contents, title)))
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        if isinstance(error.__cause__ or error, DefusedXmlException):
            raise InputError(
                f"{path} has XML entities, which aren't read. Save it again."
            ) from error
        raise damaged(path, "a workbook without a password", error) from error


def _sheets(contents: bytes, calculated: bool = False) -> dict[str, Any]:
    book: Any = load_workbook(
        BytesIO(contents), read_only=True, data_only=calculated, keep_links=False
    )
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
    return {sheet.title: sheet for sheet in book.worksheets}


def _with_tables(sheets: dict[str, Any]) -> list[str]:
    def has_table(sheet: Any) -> bool:
        rows = islice(sheet.iter_rows(values_only=True), _ROWS_SEARCHED)
        return any(sum(value is not None for value in row) > 1 for row in rows)

    return [t for t, sheet in sheets.items() if sheet.sheet_state == "visible" and has_table(sheet)]


def _calculated_rows(contents: bytes, title: str) -> Iterator[tuple[int, Any]]:
    """Yield the rows with formula results. This second pass starts only if a formula needs it."""
    yield from enumerate(_sheets(contents, calculated=True)[title].iter_rows(), 1)


def _rows(sheet: Any, calculated: Iterator[tuple[int, Any]]) -> Iterator[Row]:
    for number, cells in enumerate(sheet.iter_rows(), 1):
        results = cells
        if any(cell.data_type == "f" for cell in cells):
            results = next(row for at, row in calculated if at == number)
        both = zip(cells, results, strict=True)
        yield Row(number, [_result(r) if c.data_type == "f" else _text(c) for c, r in both])


def _result(cell: Any) -> str:
    if cell.data_type == "e" or (cell.value is None and cell.data_type != "str"):
        return NotText.because("with a formula that failed or was never calculated")
    return _text(cell)


def _text(cell: Any) -> str:
    if isinstance(cell.value, str):
        return _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), cell.value)
    return "" if cell.value is None else format_value(cell.value, cell.number_format)
