"""Finds a table's header, and the columns that hold the source and the target."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from seqloom.common.errors import InputError

from .column_names import (
    are_other_variants,
    is_source_by_default,
    is_three_letter_code,
    kinds,
    matches,
    meaning,
    plain,
)
from .column_names import language_code as language_code
from .formats.records import NESTED
from .packed import Packed
from .table import Row, Table

logger = logging.getLogger(__name__)

Column = str | int  # a name, a language code, or a number counted from 1
Rows = list[Row] | Packed[Row]

_ROWS_SEARCHED = 10  # for a header below a title
_ID_TITLES = {"id", "idx", "index", "__index_level_0__", "no", "no.", "nr", "nr.", "sr", "#"}


class ColumnChoice(NamedTuple):
    header: Row | None
    source: int  # counted from 0
    target: int


def find_layout(
    name: str, rows: Rows, width: int, source: Column | None, target: Column | None
) -> ColumnChoice:
    """Take the columns asked for, else those that the header names, else the first two."""
    asked = [str(column).strip() for column in (source, target) if column is not None]
    header = _find_header(name, rows, [column for column in asked if not column.isdecimal()])
    return _Columns(name, header, rows, width).layout(source, target)


def table_layout(
    name: str, table: Table, source: Column | None, target: Column | None
) -> ColumnChoice:
    """The same, also for a format that names its columns or its source language."""
    if table.titles is None:
        return find_layout(name, table.rows, table.width, source, target)
    columns = _Columns(name, Row(0, table.titles), table.rows, table.width, table.only_languages)
    if source is None and table.source is not None and table.source != columns.index(target):
        source = table.source + 1
    return columns.layout(source, target)


@dataclass
class _Columns:
    name: str
    header: Row | None
    rows: Rows
    width: int
    only_languages: bool = False

    @property
    def titles(self) -> list[str]:
        return [] if self.header is None else self.header.cells

    @property
    def most_columns(self) -> int:
        return max(self.width, self.header.width if self.header else 0)

    def layout(self, source: Column | None, target: Column | None) -> ColumnChoice:
        first, second = self.index(source), self.index(target)
        if self.lacks_a_title() and not all(str(c).strip().isdecimal() for c in (source, target)):
            raise self.error(
                "The rows start with a number that has no title, so count the columns with it"
            )
        for index, asked in ((first, source), (second, target)):
            if self.header and index is not None:
                self.report_variant(self.header.cell(index), str(asked))
        if first is None or second is None:
            guesses = [index for index in self.text_columns() if index not in (first, second)]
            if [self.kind(index) for index in guesses] == ["source", "target"]:
                guesses = guesses[first is not None : 2 if second is None else 1]
            if len(guesses) != (first, second).count(None):
                raise self.error("It is not clear which columns hold the pairs")
            first = guesses[0] if first is None else first
            second = guesses[-1] if second is None else second
        if first == second:
            raise self.error(f"The source and the target are both column {first + 1}")
        return ColumnChoice(self.header, first, second)

    def lacks_a_title(self) -> bool:
        """R writes row numbers, and a header that starts above them."""
        is_short = self.header is not None and len(self.header.cells) == self.width - 1
        return is_short and all(map(str.isdecimal, self.body(0)))

    def report_variant(self, title: str, asked: str) -> None:
        if are_other_variants(title, asked):
            logger.warning("%s has no column %s, so %s is read.", self.name, asked, title.strip())

    def kind(self, index: int) -> str | None:
        return kinds(self.titles)[index] if index < len(self.titles) else None

    def index(self, asked: Column | None) -> int | None:
        if asked is None:
            return None
        column = str(asked).strip()
        if isinstance(asked, str) and self.header and not self.header.line and asked in self.titles:
            found = [self.titles.index(asked)]  # a field's name, even one such as "0"
        elif column.isdecimal():
            found = [int(column) - 1] if 1 <= int(column) <= self.most_columns else []
        else:
            found = matches(self.titles, column) or matches(
                self.titles, column.removeprefix(NESTED)
            )
        if len(found) != 1:
            raise self.error(f"There is {'more than one' if found else 'no'} column {column!r}")
        return found[0]

    def text_columns(self) -> list[int]:
        """The candidates for source and target, in that order."""
        if self.only_languages:
            return list(range(self.width))
        sources, targets, languages = (
            [index for index, kind in enumerate(kinds(self.titles)) if kind == wanted]
            for wanted in ("source", "target", "language")
        )
        languages = [index for index in languages if not self.holds_ids(index)]
        if len(sources) == len(targets) == 1:
            # Beside a language, or beside a text and its translation, "source" may mean origin.
            texts = [i for i, title in enumerate(self.titles) if is_source_by_default(title)]
            rivals = texts if plain(self.titles[targets[0]]) == "translation" else []
            return list(dict.fromkeys(sources + targets + languages + rivals))
        if len(languages) == 2:
            return languages
        filled = self.filled_columns()
        if self.header is not None:
            return [index for index in filled if not self.holds_ids(index)]
        if len(filled) <= 2:
            return filled
        # Further columns are notes, such as Tatoeba's credits, unless the first ones are.
        return filled if any(map(self.holds_notes, filled[:2])) else filled[:2]

    def filled_columns(self) -> list[int]:
        empty = set(range(self.width))
        for row in self.rows:
            empty.difference_update(index for index, cell in enumerate(row.cells) if cell.strip())
            if not empty:
                break
        return [index for index in range(self.width) if index not in empty]

    def holds_ids(self, index: int) -> bool:
        titled = self.header is not None and plain(self.header.cell(index)) in _ID_TITLES
        return titled and all(map(_is_numbered, self.body(index)))

    def holds_notes(self, index: int) -> bool:
        """Ids and scores are one word with a digit; tags, such as a language's code, repeat."""
        if all(map(_is_numbered, self.body(index))):
            return True
        count, distinct = len(self.rows) - self.top_rows, set()
        for cell in self.body(index):
            distinct.add(hash(cell))
            if len(distinct) > max(1, count // 20):
                return False
        return count > 1

    @property
    def top_rows(self) -> int:
        """How many rows might be titles."""
        if self.header is not None:
            return sum(row.line <= self.header.line for row in islice(self.rows, _ROWS_SEARCHED))
        return _ROWS_SEARCHED if len(self.rows) > _ROWS_SEARCHED else 1

    def body(self, index: int) -> Iterator[str]:
        return (row.cell(index).strip() for row in islice(self.rows, self.top_rows, None))

    def error(self, problem: str) -> InputError:
        shown = self.header or max(islice(self.rows, _ROWS_SEARCHED), key=lambda row: row.width)
        listing = ", ".join(f"{i} {cell[:30]!r}" for i, cell in enumerate(shown.cells[:20], 1))
        where = f"Line {shown.line}" if shown.line else "It"
        return InputError(
            f"{self.name}: {problem}. {where} has {listing}; choose two with --source and --target."
        )


def _is_numbered(cell: str) -> bool:
    return len(cell.split()) == 1 and any(map(str.isdecimal, cell))


def _find_header(file: str, rows: Rows, names: list[str]) -> Row | None:
    """The first row with the names asked for or, failing that, with two well-known names."""
    top = list(islice(rows, _ROWS_SEARCHED))
    if top and not top[0].line:
        return top[0]  # the format's own names
    for row in top if names else []:
        if row.width > 1 and all(matches(row.cells, name) for name in names):
            return row
    for index, row in enumerate(top):
        known = _known_titles(row)
        if len(set(map(meaning, known))) < 2:
            continue
        alike = (other.cells != row.cells and _known_titles(other) == known for other in top)
        if row.width >= len(known) + 2 and any(alike) and all(map(language_code, known)):
            continue  # each row names its languages beside its texts
        # In a word list, "my" and "mi" are a pair, and not Burmese and Māori.
        sure = [t for t in known if not (is_three_letter_code(t) or is_source_by_default(t))]
        is_plain = len(sure) > 1 and max(map(len, sure)) > 2
        if is_plain or all(above.width < row.width for above in top[:index]):
            return row
        logger.warning(
            "%s: line %d is read as a pair, since pairs stand above it. If it is the header, give "
            "its names to --source and --target.",
            *(file, row.line),
        )
    return None


def _known_titles(row: Row) -> list[str]:
    return [plain(cell) for cell, kind in zip(row.cells, kinds(row.cells), strict=True) if kind]
