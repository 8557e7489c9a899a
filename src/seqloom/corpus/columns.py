"""Finds a table's header, and the columns that hold the source and the target."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from seqloom.common.errors import InputError, Message, Option
from seqloom.common.languages import (
    are_different_variants,
    is_bare_three_letter_code,
    language_code,
)

from .column_names import (
    canonical_title,
    is_generic_title,
    matching_columns,
    normalized,
    title_kinds,
)
from .formats.records import NESTED
from .packed import Packed
from .table import Row, Table

logger = logging.getLogger(__name__)

Column = str | int  # a name, a language code, or a number counted from 1

_ROWS_SEARCHED = 10  # for the header, which may stand below a title
_ID_TITLES = {"id", "idx", "index", "__index_level_0__", "no", "no.", "nr", "nr.", "sr", "#"}


class ColumnChoice(NamedTuple):
    header: Row | None
    source: int  # counted from 0
    target: int


class ColumnChoiceError(InputError):
    """The columns of the source and the target can't be chosen in the table `name`."""

    def __init__(self, name: str, problem: str, row: Row) -> None:
        super().__init__(name, problem, row)
        self.name, self.problem = name, problem
        self.row = row  # the header, or else a row that shows the columns

    @property
    def description(self) -> str:
        """The message without its remedy."""
        cells = enumerate(self.row.cells[:20], 1)
        listing = ", ".join(f"{number} {cell[:30]!r}" for number, cell in cells)
        where = f"Line {self.row.line}" if self.row.line else "It"
        return f"{self.name}: {self.problem}. {where} has {listing}"

    @property
    def message(self) -> Message:
        options = Option("source"), Option("target")
        return Message("%s; choose two with %s and %s.", self.description, *options)


def choose_columns(
    name: str, table: Table, source: Column | None, target: Column | None
) -> ColumnChoice:
    """Take the columns asked for, else those that the header names, else the first two."""
    if table.titles is None:
        asked = [str(column).strip() for column in (source, target) if column is not None]
        names = [column for column in asked if not column.isdecimal()]
        header = _find_header(name, table.rows, names)
        return _Columns(name, header, table.rows, table.width).choose(source, target)
    columns = _Columns(name, Row(0, table.titles), table.rows, table.width, table.only_languages)
    if source is None and table.source is not None and table.source != columns.index(target):
        source = table.source + 1
    return columns.choose(source, target)


@dataclass
class _Columns:
    name: str
    header: Row | None
    rows: Packed[Row]
    width: int
    only_languages: bool = False

    @property
    def titles(self) -> list[str]:
        return [] if self.header is None else self.header.cells

    @property
    def most_columns(self) -> int:
        return max(self.width, self.header.width if self.header else 0)

    def choose(self, source: Column | None, target: Column | None) -> ColumnChoice:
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
        """Whether the header lacks a title for a first column of row numbers, as R writes it."""
        is_short = self.header is not None and len(self.header.cells) == self.width - 1
        return is_short and all(map(str.isdecimal, self.body(0)))

    def report_variant(self, title: str, asked: str) -> None:
        if are_different_variants(title, asked):
            logger.warning("%s has no column %s, so %s is read.", self.name, asked, title.strip())

    def kind(self, index: int) -> str | None:
        return title_kinds(self.titles)[index] if index < len(self.titles) else None

    def index(self, asked: Column | None) -> int | None:
        if asked is None:
            return None
        column = str(asked).strip()
        if isinstance(asked, str) and self.header and not self.header.line and asked in self.titles:
            found = [self.titles.index(asked)]  # a field's name, even one such as "0"
        elif column.isdecimal():
            found = [int(column) - 1] if 1 <= int(column) <= self.most_columns else []
        else:
            found = matching_columns(self.titles, column) or matching_columns(
                self.titles, column.removeprefix(NESTED)
            )
        if len(found) != 1:
            raise self.error(f"There is {'more than one' if found else 'no'} column {column!r}")
        return found[0]

    def text_columns(self) -> list[int]:
        """List the candidates for the source and the target, in that order."""
        if self.only_languages:
            return list(range(self.width))
        sources, targets, languages = (
            [index for index, kind in enumerate(title_kinds(self.titles)) if kind == wanted]
            for wanted in ("source", "target", "language")
        )
        languages = [index for index in languages if not self.holds_ids(index)]
        if len(sources) == len(targets) == 1:
            # Beside a language, or beside a text and its translation, "source" may be the origin.
            texts = [i for i, title in enumerate(self.titles) if is_generic_title(title)]
            alternatives = texts if normalized(self.titles[targets[0]]) == "translation" else []
            return list(dict.fromkeys(sources + targets + languages + alternatives))
        if len(languages) == 2:
            return languages
        filled = self.filled_columns()
        if self.header is not None:
            return [index for index in filled if not self.holds_ids(index)]
        if len(filled) <= 2:
            return filled
        # Later columns are notes, such as Tatoeba's credits, unless one of the first two is.
        return filled if any(map(self.holds_notes, filled[:2])) else filled[:2]

    def filled_columns(self) -> list[int]:
        empty = set(range(self.width))
        for row in self.rows:
            empty.difference_update(index for index, cell in enumerate(row.cells) if cell.strip())
            if not empty:
                break
        return [index for index in range(self.width) if index not in empty]

    def holds_ids(self, index: int) -> bool:
        titled = self.header is not None and normalized(self.header.cell(index)) in _ID_TITLES
        return titled and all(map(_looks_like_an_id, self.body(index)))

    def holds_notes(self, index: int) -> bool:
        """Whether a column holds ids or scores (one word with a digit), or tags that repeat."""
        if all(map(_looks_like_an_id, self.body(index))):
            return True
        count, distinct = len(self.rows) - self.top_rows, set()
        for cell in self.body(index):
            distinct.add(hash(cell))
            if len(distinct) > max(1, count // 20):
                return False
        return count > 1

    @property
    def top_rows(self) -> int:
        """The number of rows at the top that may be titles or the header."""
        if self.header is not None:
            return sum(row.line <= self.header.line for row in islice(self.rows, _ROWS_SEARCHED))
        return _ROWS_SEARCHED if len(self.rows) > _ROWS_SEARCHED else 1

    def body(self, index: int) -> Iterator[str]:
        return (row.cell(index).strip() for row in islice(self.rows, self.top_rows, None))

    def error(self, problem: str) -> ColumnChoiceError:
        row = self.header or max(islice(self.rows, _ROWS_SEARCHED), key=lambda row: row.width)
        return ColumnChoiceError(self.name, problem, row)


def _looks_like_an_id(cell: str) -> bool:
    return len(cell.split()) == 1 and any(map(str.isdecimal, cell))


def _find_header(file: str, rows: Packed[Row], names: list[str]) -> Row | None:
    """Find the first row with the names asked for or, if there is none, with two known titles."""
    top = list(islice(rows, _ROWS_SEARCHED))
    if top and not top[0].line:
        return top[0]  # line 0 holds the field names of the format itself
    for row in top if names else []:
        if row.width > 1 and all(matching_columns(row.cells, name) for name in names):
            return row
    for index, row in enumerate(top):
        known = _known_titles(row)
        if len(set(map(canonical_title, known))) < 2:
            continue
        alike = (other.cells != row.cells and _known_titles(other) == known for other in top)
        if row.width >= len(known) + 2 and any(alike) and all(map(language_code, known)):
            continue  # every row has language codes beside its texts
        # In a word list, "my" and "mi" are a pair, and not Burmese and Māori.
        sure = [t for t in known if not (is_bare_three_letter_code(t) or is_generic_title(t))]
        is_clear = len(sure) > 1 and max(map(len, sure)) > 2
        if is_clear or all(above.width < row.width for above in top[:index]):
            return row
        logger.warning(
            "%s: line %d is read as a pair, since there are pairs above it. If it is the header, "
            "give its names to %s and %s.",
            *(file, row.line, Option("source"), Option("target")),
        )
    return None


def _known_titles(row: Row) -> list[str]:
    return [
        normalized(cell)
        for cell, kind in zip(row.cells, title_kinds(row.cells), strict=True)
        if kind
    ]
