"""Finds where the two sides of a corpus become misaligned, as they do after a lost line.

It scans both sides together. Where lines match their partners no better than their partners'
neighbours, it tries jumping ahead on either side. It accepts a jump once the lines after it give
enough evidence (Page's cumulative sum test).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..skipped import SHOWN, Line
from .line_sketches import Floats, Indices, Sketches, similarity, sketch

_LONG_REACH = 1000  # the longest jump that is tried, besides the difference in the sides' lengths
_USUAL_REACH = 100
_SHORT_REACH = 8
_STRIDE = 32  # lines in one quick test of the alignment
_SKIPPED = 96  # lines to skip after finding no offset
_THRESHOLD = 25  # the evidence that a jump needs, in nats
_LONG_STRETCH = 1500


@dataclass(frozen=True)
class Misalignment:
    """From `line` on, source N is translated by target N + `offset`. 0 means aligned again.

    `line` is the first line without a partner, counted on the side that has extra lines there.
    """

    line: Line
    offset: int


@dataclass(frozen=True)
class Alignment:
    slips: list[Misalignment]  # named after the key in the audit's JSON
    unlinked: list[
        tuple[Line, Line]
    ]  # first and last lines of long stretches where nothing matches


def align(sources: Sequence[str], targets: Sequence[str]) -> Alignment:
    """Find the misalignments, and the long stretches in which the alignment is unknown."""
    if not (len(sources) and len(targets)):
        return Alignment([], [])
    scan, found = _Scan(*sketch(sources, targets)), []
    while misalignment := scan.next_misalignment():
        found.append(misalignment)
    # Add a row just outside each end of the corpus, so that every gap lies between two rows.
    seen = [-_STRIDE, *sorted(scan.linked_rows), len(sources)]
    gaps = [(first + _STRIDE + 1, last) for first, last in pairwise(seen)]
    long = min(_LONG_STRETCH, len(sources))
    return Alignment(found, [(first, last) for first, last in gaps if last - first + 1 >= long])


def describe_misalignments(found: Sequence[Misalignment]) -> str:
    events = [_describe(misalignment) for misalignment in found[:SHOWN]]
    if len(found) > SHOWN:
        events.append(f"{len(found) - SHOWN:,} more misalignments follow")
    return f"The sides are misaligned {'; '.join(events)}."


def _describe(misalignment: Misalignment) -> str:
    if not misalignment.offset:
        return f"near line {misalignment.line} they are aligned again"
    # A side that lost a line is ahead: each of its later texts comes too early.
    side, count = "target" if misalignment.offset < 0 else "source", abs(misalignment.offset)
    return f"near line {misalignment.line}, with the {side} {count} line{'s' * (count > 1)} ahead"


class _Scan:
    """Scans both sides. Steps are counted from the start of the current aligned stretch."""

    def __init__(self, sources: Sketches, targets: Sketches) -> None:
        self.sources, self.targets = sources, targets
        self.source_row = self.target_row = 0
        self.linked_rows: list[int] = []

    @property
    def steps(self) -> int:
        return min(len(self.sources) - self.source_row, len(self.targets) - self.target_row)

    @property
    def final_jump(self) -> int:
        """The jump after which both sides end together."""
        return (len(self.targets) - self.target_row) - (len(self.sources) - self.source_row)

    def next_misalignment(self) -> Misalignment | None:
        step = failures = 0  # failed searches since the sides last looked aligned
        while step < self.steps:
            if self._looks_aligned(step):
                self.linked_rows.append(self.source_row + step)
                step, failures = step + _STRIDE, 0
                continue
            # Long jumps are rare and slow to try, so try them once, where the failures began.
            if misalignment := self._search(step, _USUAL_REACH if failures < 2 else _SHORT_REACH):
                return misalignment
            if failures == 4 and (
                misalignment := self._search(step - failures * _SKIPPED, _LONG_REACH)
            ):
                return misalignment
            step, failures = step + _SKIPPED, failures + 1
        is_unequal = len(self.sources) != len(self.targets)
        return self._misalignment_at_end() if is_unequal and self.final_jump else None

    def _search(self, step: int, reach: int) -> Misalignment | None:
        """Find the first jump that gets enough evidence in the lines around `step`."""
        first, jumps = max(0, step - 2 * _STRIDE), self._jumps(reach)
        evidence = self._evidence(first, step + _SKIPPED + _STRIDE, jumps)
        totals = _totals(evidence, jumps)
        rises = totals - np.minimum.accumulate(totals)
        if len(accepted := np.flatnonzero(rises.max(1) > _THRESHOLD)):
            best = rises[accepted[0]].argmax()
            return self._jump(first + _last_lowest(totals[: accepted[0], best]), jumps[best])
        # No jump was needed. The quick test can fail where neighbouring lines are alike.
        if evidence[step - first :, jumps == 0].sum() > _THRESHOLD:
            self.linked_rows.append(self.source_row + step)
        return None

    def _misalignment_at_end(self) -> Misalignment | None:
        """Locate a misalignment near the end of unequal sides, where a search has too few lines."""
        first, jumps = max(0, self.steps - 2 * _STRIDE), self._jumps(_USUAL_REACH)
        if not (self._looks_aligned(max(0, first - _STRIDE)) or self._looks_aligned(first)):
            return None
        totals = _totals(self._evidence(first, self.steps, jumps), jumps)
        return self._jump(
            first + _last_lowest(totals[:, jumps == self.final_jump]), self.final_jump
        )

    def _jumps(self, reach: int) -> Indices:
        return np.union1d(range(-reach, reach + 1), [self.final_jump])

    def _jump(self, step: int, jump: int) -> Misalignment:
        line = step + (self.target_row if jump > 0 else self.source_row) + 1
        self.source_row += step + max(0, -int(jump))
        self.target_row += step + max(0, int(jump))
        return Misalignment(line, self.target_row - self.source_row)

    def _looks_aligned(self, step: int) -> bool:
        found = self._similarity(step, step + _STRIDE, np.array([0, -1, 1]))
        leads = (found[:, :1] - found[:, 1:])[np.isfinite(found[:, 1:])]
        wins, losses = (leads > 0).sum(), (leads < 0).sum()
        return bool(wins > 3 * losses + 6)  # + 6, since a few lines are no evidence

    def _evidence(self, first: int, last: int, jumps: Indices) -> Floats:
        """Return each step's evidence for each jump, in nats: (steps, jumps)."""
        odds = np.exp(self._similarity(first, last, jumps))
        # Relative to the other jumps, so that a common word such as "the" is no evidence.
        usual = odds.sum(1, keepdims=True) / np.count_nonzero(odds, axis=1, keepdims=True)
        # Any corpus has some bad pairs, so limit how much one pair counts against a jump.
        return np.log(0.1 + 0.9 * odds / usual)

    def _similarity(self, first: int, last: int, jumps: Indices) -> Floats:
        """Compare lines: (steps, jumps). A positive jump skips targets, a negative one sources."""
        steps = np.arange(first, min(last, self.steps))[:, None]
        rows = self.source_row + steps + np.maximum(-jumps, 0)
        columns = self.target_row + steps + np.maximum(jumps, 0)
        exists = (rows < len(self.sources)) & (columns < len(self.targets))
        found = similarity(self.sources, rows * exists, self.targets, columns * exists)
        return np.where(exists, found, -np.inf)


def _totals(evidence: Floats, jumps: Indices) -> Floats:
    """Sum up the evidence, from 0. A poor match without a jump is no evidence for a jump."""
    gains = evidence - np.maximum(evidence[:, jumps == 0], 0)
    return np.pad(gains, ((1, 0), (0, 0))).cumsum(0)


def _last_lowest(totals: Floats) -> int:
    return len(totals) - 1 - int(totals[::-1].argmin())
