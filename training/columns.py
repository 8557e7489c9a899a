"""Finds a table's header, and the columns that hold the source and the target."""

import logging
import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from babel import Locale

from seqloom.configuration.errors import InputError

from .tables import Row

logger = logging.getLogger(__name__)

Column = str | int  # a name, a language code, or a number counted from 1

_ROWS_SEARCHED = 10  # for a header below a title
_SOURCE_NAMES = {"source", "src", "input", "original", "question", "prompt"}
_TARGET_NAMES = {"target", "tgt", "trg", "output", "translation", "reference", "answer", "response"}


class Layout(NamedTuple):
    header: Row | None
    source: int  # counted from 0
    target: int


def find_layout(
    name: str, rows: list[Row], width: int, source: Column | None, target: Column | None
) -> Layout:
    """Take the columns asked for, else those that the header names, else the first two."""
    asked = [str(column).strip() for column in (source, target) if column is not None]
    header = _find_header(name, rows, [column for column in asked if not column.isdecimal()])
    table = _Table(name, header, rows, width)
    first = None if source is None else table.index(str(source).strip())
    second = None if target is None else table.index(str(target).strip())
    if first is None or second is None:
        guesses = [index for index in table.text_columns() if index not in (first, second)]
        if len(guesses) != 2 - len(asked):
            raise table.error("It is not clear which columns hold the pairs")
        first = guesses[0] if first is None else first
        second = guesses[-1] if second is None else second
    if first == second:
        raise table.error(f"The source and the target are both column {first + 1}")
    return Layout(header, first, second)


@dataclass
class _Table:
    name: str
    header: Row | None
    rows: list[Row]
    width: int

    @property
    def titles(self) -> list[str]:
        return [] if self.header is None else self.header.cells

    def index(self, column: str) -> int:
        if column.isdecimal():
            found = [int(column) - 1] if 1 <= int(column) <= self.width else []
        else:
            found = _matches(self.titles, column)
        if len(found) != 1:
            raise self.error(f"There is {'more than one' if found else 'no'} column {column!r}")
        return found[0]

    def text_columns(self) -> list[int]:
        """The candidates for source and target, in that order."""
        sources, targets, languages = (
            [index for index, title in enumerate(self.titles) if _kind(title) == kind]
            for kind in ("source", "target", "language")
        )
        if len(sources) == len(targets) == 1:
            return sources + targets + languages  # beside a language, "source" may mean origin
        if len(languages) == 2:
            return languages
        filled = [i for i in range(self.width) if any(_cell(row, i) for row in self.rows)]
        if len(filled) <= 2 or self.header is not None:
            return filled
        # Further columns are notes, such as Tatoeba's credits, unless the first ones are.
        body = self.rows[_ROWS_SEARCHED:] or self.rows[1:]
        notes_first = any(_are_notes([_cell(row, i) for row in body]) for i in filled[:2])
        return filled if notes_first else filled[:2]

    def error(self, problem: str) -> InputError:
        shown = self.header or max(self.rows[:_ROWS_SEARCHED], key=lambda row: row.width)
        listing = ", ".join(f"{i} {cell[:30]!r}" for i, cell in enumerate(shown.cells[:20], 1))
        return InputError(
            f"{self.name}: {problem}. Line {shown.line} has {listing}; "
            "choose two with --source and --target."
        )


def _cell(row: Row, index: int) -> str:
    return row.cells[index].strip() if index < len(row.cells) else ""


def _are_notes(cells: list[str]) -> bool:
    """Ids and scores are one word with a digit; tags, such as a language's code, repeat."""
    numbered = all(len(cell.split()) == 1 and any(map(str.isdecimal, cell)) for cell in cells)
    return numbered or (len(cells) > 1 and len(set(cells)) <= max(1, len(cells) // 20))


def _find_header(file: str, rows: list[Row], names: list[str]) -> Row | None:
    """The first row with the names asked for or, failing that, with two well-known names."""
    top = rows[:_ROWS_SEARCHED]
    for row in top if names else []:
        if row.width > 1 and all(_matches(row.cells, name) for name in names):
            return row
    for index, row in enumerate(top):
        known = [_plain(cell) for cell in row.cells if _kind(cell)]
        if len({language_code(title) or title for title in known}) < 2:
            continue
        # In a word list, "my" and "mi" are a pair, and not Burmese and Māori.
        if max(map(len, known)) > 2 or all(above.width < row.width for above in top[:index]):
            return row
        logger.warning(
            "%s: line %d is read as a pair, since pairs stand above it. If it is the header, give "
            "its names to --source and --target.",
            *(file, row.line),
        )
    return None


def _matches(titles: list[str], name: str) -> list[int]:
    """The columns of that name or, failing that, of that language."""
    exact = [index for index, title in enumerate(titles) if _plain(title) == _plain(name)]
    language = language_code(name)
    return exact or [
        i for i, title in enumerate(titles) if language and language_code(title) == language
    ]


def _kind(title: str) -> str | None:
    word = re.sub(r"[ _-](text|sentence)$", "", _plain(title))
    if word in _SOURCE_NAMES:
        return "source"
    if word in _TARGET_NAMES:
        return "target"
    # As a title, "id" is hardly ever Indonesian.
    return "language" if word != "id" and language_code(word) else None


def _plain(title: str) -> str:
    return title.strip().casefold()


def language_code(title: str) -> str | None:
    """The code of the language that "de", "de-AT" or "German" names."""
    name = _plain(title)
    tagged = re.fullmatch(r"([a-z]{2,3})[-_](?:[a-z]{2}|hans|hant|latn|cyrl)", name)
    return _languages().get(tagged[1] if tagged else name)


@cache
def _languages() -> dict[str, str]:
    names: dict[str, str] = dict(Locale("en").languages)
    # Most three-letter codes are ordinary words too, which would turn pairs into headers.
    codes = {code: code for code in names if len(code) == 2}
    return {name.casefold(): code for code, name in names.items()} | codes
