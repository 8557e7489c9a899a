"""Finds a table's header, and the columns that hold the source and the target."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, permutations, product
from typing import NamedTuple

from seqloom.common.errors import InputError, Message, Option
from seqloom.common.languages import (
    are_different_variants,
    is_bare_three_letter_code,
    is_surely_a_language,
    language_code,
)

from .column_contents import are_ids, are_notes, are_phrases, are_tags
from .column_names import (
    canonical_title,
    is_generic_title,
    is_id_title,
    is_note_title,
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
_ROWS_JUDGED = 10_000  # for what a column holds
_NAME = re.compile(r"[^\W\d_]+(?:[ _'’-][^\W\d_]+){0,2}")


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
    """Take the columns asked for, else those that the header names, else the only two of text."""
    columns = _columns_of(name, table, source, target)
    if source is None and table.source is not None and table.source != columns.index(target):
        source = table.source + 1
    return columns.choose(source, target)


def plausible_choices(
    name: str, table: Table, source: Column | None, target: Column | None
) -> list[ColumnChoice]:
    """List what a reader that knew fewer titles, or asked less often, may have chosen."""
    columns = _columns_of(name, table, source, target)
    asked = columns.index(source), columns.index(target)
    titled = [index for index in range(len(columns.titles)) if columns.kind(index)]
    given = [index for index in asked if index is not None]
    likely = [*given, *columns.filled_columns()[:2], *columns.text_columns()[:3], *titled[:4], 0, 1]
    headers = [None, columns.header] if columns.header and not table.titles else [columns.header]
    return [
        ColumnChoice(header, first, second)
        for (first, second), header in product(permutations(dict.fromkeys(likely), 2), headers)
        if asked[0] in (None, first) and asked[1] in (None, second)
    ]


def _columns_of(name: str, table: Table, *asked: Column | None) -> "_Columns":
    if table.titles is not None:
        return _Columns(name, Row(0, table.titles), table.rows, table.width, table.only_languages)
    given = [str(column).strip() for column in asked if column is not None]
    names = [column for column in given if not column.isdecimal()]
    header = _find_header(name, table.rows, names) or _header_of_few_titles(name, table)
    return _Columns(name, header, table.rows, table.width)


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

    def sample(self, index: int) -> list[str]:
        return list(islice(self.body(index), _ROWS_JUDGED))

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
            return languages + [i for i in range(len(self.titles)) if self.may_be_language(i)]
        filled = self.filled_columns()
        if self.header is not None:
            return self.without_notes([index for index in filled if not self.holds_ids(index)])
        return filled if len(filled) <= 2 or not self.starts_with_pairs(filled) else filled[:2]

    def may_be_language(self, index: int) -> bool:
        """Whether a column may hold a further language, as "Term" does beside "en" and "de"."""
        title = self.titles[index]
        if normalized(title) == "id" and not self.kind(index):  # Indonesian
            return are_phrases(cells := self.sample(index)) and not are_notes(cells)
        return is_generic_title(title) and not are_notes(self.sample(index))

    def without_notes(self, columns: list[int]) -> list[int]:
        """Leave out definitions and the like, if the titles then show a source and a target."""
        assert self.header is not None
        rest = [index for index in columns if not is_note_title(self.header.cell(index))]
        if len(rest) != 2 or self.kind(rest[0]) == "target" or self.kind(rest[1]) == "source":
            return columns
        # In "Word, Meaning, Pinyin" the meaning may be the target, since no title says otherwise.
        has_source = self.kind(rest[0]) or is_generic_title(self.header.cell(rest[0]))
        return rest if self.kind(rest[1]) or (has_source and rest == columns[:2]) else columns

    def starts_with_pairs(self, columns: list[int]) -> bool:
        """Without a header: whether the first two columns hold texts, and the others don't."""
        first, second, *later = map(self.sample, columns)
        if any(are_ids(cells) or are_tags(cells) for cells in (first, second)):
            return False
        return all(map(are_notes, later))

    def filled_columns(self) -> list[int]:
        empty = set(range(self.most_columns))
        for row in self.rows:
            empty.difference_update(index for index, cell in enumerate(row.cells) if cell.strip())
            if not empty:
                break
        return [index for index in range(self.most_columns) if index not in empty]

    def holds_ids(self, index: int) -> bool:
        titled = self.header is not None and is_id_title(self.header.cell(index))
        return titled and are_ids(self.sample(index))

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


def _header_of_few_titles(file: str, table: Table) -> Row | None:
    """Find a header such as "Id, ind, day" or "Term, Definition, German", with few known titles."""
    top = list(islice(table.rows, _ROWS_SEARCHED))
    row = next((row for row in top if row.width >= min(3, table.width)), None)
    if row is None or any(cell.strip().isdecimal() for cell in row.cells):
        return None
    if sum(above.width > 1 for above in top[: top.index(row)]) > 1:  # pairs, and not a title
        return None
    columns = _Columns(file, row, table.rows, table.width)
    if any(columns.holds_ids(i) and any(columns.sample(i)) for i in range(row.width)):
        return row
    bodies = filter(None, map(columns.sample, (0, 1)))
    if _names_a_small_language(row) and any(map(are_phrases, bodies)):
        return row
    # A word list may start with "comment", or tag its rows so. A title appears only once.
    titles = [
        (cell, kind)
        for index, (cell, kind) in enumerate(zip(row.cells, title_kinds(row.cells), strict=True))
        if all(other.cell(index) != cell for other in top if other.cells != row.cells)
    ]
    has_generic = any(is_generic_title(cell) for cell, _ in titles)
    has_side = any(kind and len(cell) > 3 and not is_note_title(cell) for cell, kind in titles)
    has_note = any(is_note_title(cell) for cell, _ in titles)
    return row if has_generic + has_side + has_note > 1 else None


def _names_a_small_language(row: Row) -> bool:
    """Whether a row is like "English, Toba Batak": a language's name beside unknown ones."""
    cells = [cell.strip() for cell in row.cells if cell.strip()]
    known = [cell for cell in cells if language_code(cell)]
    is_name = len(known) == 1 and len(known[0]) > 3 and is_surely_a_language(known[0])
    return is_name and len(cells) > 1 and all(map(_NAME.fullmatch, set(cells) - {*known}))


def _known_titles(row: Row) -> list[str]:
    return [
        normalized(cell)
        for cell, kind in zip(row.cells, title_kinds(row.cells), strict=True)
        if kind
    ]
