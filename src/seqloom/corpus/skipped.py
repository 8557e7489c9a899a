"""Counts the pairs that are left out, by their reason, and names their first lines."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

logger = logging.getLogger(__name__)

SHOWN = 5


@dataclass
class LineSample:
    """A count of lines, and the numbers of the first few."""

    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if len(self.first) < SHOWN:
            self.first.append(line)

    def __str__(self) -> str:
        shown = ", ".join(map(str, self.first)) + (", ..." if self.count > SHOWN else "")
        return f"line {shown}" if self.count == 1 else f"lines {shown}"


LeftOut = dict[str, LineSample]  # by a reason such as "with an empty side"


def list_lines(lines: Sequence[int]) -> str:
    return str(LineSample(len(lines), list(lines[:SHOWN])))


def leave_out(left_out: LeftOut, reason: str, lines: Iterable[int]) -> None:
    for line in lines:
        left_out.setdefault(reason, LineSample()).add(line)


def describe_left_out(left_out: LeftOut) -> list[str]:
    return [
        f"{lines.count:,} {'line' if lines.count == 1 else 'lines'} {reason} ({lines})"
        for reason, lines in left_out.items()
    ]


def report_left_out(name: str, left_out: LeftOut) -> None:
    for description in describe_left_out(left_out):
        logger.warning("%s: left out %s.", name, description)
