"""Counts the pairs that are left out, by their reason, and names their first lines."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

logger = logging.getLogger(__name__)

SHOWN = 5


class Place(NamedTuple):
    """A line in a corpus of several files. In a message it follows the word "line"."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.line} of {self.file}"


Line = int | Place


@dataclass
class LineSample:
    """A count of lines, and the numbers of the first few."""

    count: int = 0
    first: list[Line] = field(default_factory=list)

    def add(self, line: Line) -> None:
        self.count += 1
        if len(self.first) < SHOWN:
            self.first.append(line)

    def __str__(self) -> str:
        # A file is named once, after the last of its lines.
        parts = [
            line.line
            if isinstance(line, Place) and line.file == getattr(after, "file", None)
            else line
            for line, after in pairwise([*self.first, None])
        ]
        shown = ", ".join(map(str, parts)) + (", ..." if self.count > SHOWN else "")
        return f"line {shown}" if self.count == 1 else f"lines {shown}"


LeftOut = dict[str, LineSample]  # by a reason such as "with an empty side"


def list_lines(lines: Sequence[Line]) -> str:
    return str(LineSample(len(lines), list(lines[:SHOWN])))


def leave_out(left_out: LeftOut, reason: str, lines: Iterable[Line]) -> None:
    for line in lines:
        left_out.setdefault(reason, LineSample()).add(line)


def merge_left_out(left_out: LeftOut, more: LeftOut, file: str | None) -> None:
    """Add one file's counts. With `file`, its lines become places."""
    for reason, lines in more.items():
        total = left_out.setdefault(reason, LineSample())
        total.count += lines.count
        first = [Place(file, n) if file and isinstance(n, int) else n for n in lines.first]
        total.first = [*total.first, *first][:SHOWN]


def describe_left_out(left_out: LeftOut) -> list[str]:
    return [
        f"{lines.count:,} {'line' if lines.count == 1 else 'lines'} {reason} ({lines})"
        for reason, lines in left_out.items()
    ]


def report_left_out(name: str, left_out: LeftOut) -> None:
    for description in describe_left_out(left_out):
        logger.warning("%s: left out %s.", name, description)
