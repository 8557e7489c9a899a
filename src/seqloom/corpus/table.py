"""The table that every format is read into: numbered rows of cells."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from .packed import Packed


class Row(NamedTuple):
    line: int  # or the number of a sheet's row, a record or a unit
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells, without the empty ones that a spreadsheet adds on the right."""
        width = len(self.cells)
        while width and not self.cells[width - 1].strip():
            width -= 1
        return width

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class NotText(str):
    """A cell that can't be a side of a pair. It is ignored in a column that isn't chosen."""

    reason: str  # for leaving out its row, such as "with a list in place of a text"

    @classmethod
    def because(cls, reason: str, value: object = "...") -> Self:
        cell = cls(value)
        cell.reason = reason
        return cell


class Table:
    """The rows that aren't empty, and what the format says about its columns."""

    def __init__(
        self, rows: Iterable[Row], titles: list[str] | None = None, *, delimited: bool = False
    ) -> None:
        self.last_line = 0
        self._widths: Counter[int] = Counter()
        self.cell_counts: Counter[int] = Counter()  # including empty cells on the right
        self.rows = Packed(self._filled(rows))
        self.titles = titles  # `None` if the format has no field names; a row may be the header
        self.delimited = delimited  # split at a character that a text might also contain
        self.source: int | None = None  # the column that the file itself calls its source
        self.only_languages = False  # no column holds ids or notes, whatever its title

    @property
    def width(self) -> int:
        """The number of columns, or 0 if no row has two cells."""
        if self.titles is not None:
            return len(self.titles)
        widths = [width for width in self._widths if width > 1]
        return max(widths, key=self._widths.__getitem__ if self.delimited else None, default=0)

    def _filled(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.last_line = row.line
            if width := row.width:
                self._widths[width] += 1
                self.cell_counts[len(row.cells)] += 1
                yield row
