"""Finds where a corpus's two sides slip out of step, as they do after a lost line.

It walks along both sides. Wherever lines look no more like their partners than like their
partners' neighbours, it tries jumping ahead on either side, and takes a jump once the lines after
it have gathered enough evidence (Page's cumulative sum).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..skipped import SHOWN
from .line_sketches import Floats, Rows, Sketches, likeness, sketch

REACH = 1000  # the longest jump that is tried, besides the one that evens out two files
_USUAL_REACH = 100
_SHORT_REACH = 8
_STRIDE = 32  # lines that are judged at a glance
_SEARCHED = 96  # lines that a search in vain clears
_PROOF = 25  # nats
_LONG_STRETCH = 1500


@dataclass(frozen=True)
class Slip:
    """`line` is the first that has lost its partner, counted on the side that is too long there.

    From then on source N is translated by target N + `offset`, so 0 is back in step.
    """

    line: int
    offset: int


@dataclass(frozen=True)
class Alignment:
    slips: list[Slip]
    unlinked: list[tuple[int, int]]  # first and last lines of long stretches where nothing matches


def align(sources: Sequence[str], targets: Sequence[str]) -> Alignment:
    if not (len(sources) and len(targets)):
        return Alignment([], [])
    walk, slips = _Walk(*sketch(sources, targets)), []
    while slip := walk.next_slip():
        slips.append(slip)
    # With a row just outside each end of the corpus, each gap lies between two.
    seen = [-_STRIDE, *sorted(walk.linked_rows), len(sources)]
    gaps = [(first + _STRIDE + 1, last) for first, last in pairwise(seen)]
    long = min(_LONG_STRETCH, len(sources))
    return Alignment(slips, [(first, last) for first, last in gaps if last - first + 1 >= long])


def describe_slips(slips: Sequence[Slip]) -> str:
    events = [_describe(slip) for slip in slips[:SHOWN]]
    if len(slips) > SHOWN:
        events.append(f"{len(slips) - SHOWN:,} more slips follow")
    return f"The sides slip out of step {'; '.join(events)}."


def _describe(slip: Slip) -> str:
    if not slip.offset:
        return f"near line {slip.line} they are back in step"
    # A side that lost a line has each later text early.
    side, count = "target" if slip.offset < 0 else "source", abs(slip.offset)
    return f"near line {slip.line}, with the {side} {count} line{'s' * (count > 1)} ahead"


class _Walk:
    """A stretch in step starts at a row of each side, and steps are counted from there."""

    def __init__(self, sources: Sketches, targets: Sketches) -> None:
        self.sources, self.targets = sources, targets
        self.source_row = self.target_row = 0
        self.linked_rows: list[int] = []

    @property
    def steps(self) -> int:
        return min(len(self.sources) - self.source_row, len(self.targets) - self.target_row)

    @property
    def surplus(self) -> int:
        """The jump after which both sides end together."""
        return (len(self.targets) - self.target_row) - (len(self.sources) - self.source_row)

    def next_slip(self) -> Slip | None:
        step = doubts = 0  # doubts: searches in vain since the sides last looked in step
        while step < self.steps:
            if self._looks_in_step(step):
                self.linked_rows.append(self.source_row + step)
                step, doubts = step + _STRIDE, 0
                continue
            # Long jumps are rare and slow to try, so they are tried where the doubt began.
            if slip := self._search(step, _USUAL_REACH if doubts < 2 else _SHORT_REACH):
                return slip
            if doubts == 4 and (slip := self._search(step - doubts * _SEARCHED, REACH)):
                return slip
            step, doubts = step + _SEARCHED, doubts + 1
        is_unequal = len(self.sources) != len(self.targets)
        return self._last_slip() if is_unequal and self.surplus else None

    def _search(self, step: int, reach: int) -> Slip | None:
        """The first jump to be proven, in the lines around `step`."""
        first, jumps = max(0, step - 2 * _STRIDE), self._jumps(reach)
        evidence = self._evidence(first, step + _SEARCHED + _STRIDE, jumps)
        totals = _totals(evidence, jumps)
        rises = totals - np.minimum.accumulate(totals)
        if len(proven := np.flatnonzero(rises.max(1) > _PROOF)):
            best = rises[proven[0]].argmax()
            return self._jump(first + _last_lowest(totals[: proven[0], best]), jumps[best])
        if evidence[step - first :, jumps == 0].sum() > _PROOF:  # as where neighbours are alike
            self.linked_rows.append(self.source_row + step)
        return None

    def _last_slip(self) -> Slip | None:
        """Unequal sides must slip somewhere, and near the end too few lines are left for proof."""
        first, jumps = max(0, self.steps - 2 * _STRIDE), self._jumps(_USUAL_REACH)
        if not (self._looks_in_step(max(0, first - _STRIDE)) or self._looks_in_step(first)):
            return None
        totals = _totals(self._evidence(first, self.steps, jumps), jumps)
        return self._jump(first + _last_lowest(totals[:, jumps == self.surplus]), self.surplus)

    def _jumps(self, reach: int) -> Rows:
        return np.union1d(range(-reach, reach + 1), [self.surplus])

    def _jump(self, step: int, jump: int) -> Slip:
        line = step + (self.target_row if jump > 0 else self.source_row) + 1
        self.source_row += step + max(0, -int(jump))
        self.target_row += step + max(0, int(jump))
        return Slip(line, self.target_row - self.source_row)

    def _looks_in_step(self, step: int) -> bool:
        found = self._likeness(step, step + _STRIDE, np.array([0, -1, 1]))
        leads = (found[:, :1] - found[:, 1:])[np.isfinite(found[:, 1:])]
        wins, losses = (leads > 0).sum(), (leads < 0).sum()
        return bool(wins > 3 * losses + 6)  # a handful of lines show nothing

    def _evidence(self, first: int, last: int, jumps: Rows) -> Floats:
        """What each step says for each jump, in nats: (steps, jumps)."""
        odds = np.exp(self._likeness(first, last, jumps))
        # Against the other jumps, so that what is common here, such as "the", proves nothing.
        usual = odds.sum(1, keepdims=True) / np.count_nonzero(odds, axis=1, keepdims=True)
        # Some pairs are bad in any corpus, so that no single one counts for much against a jump.
        return np.log(0.1 + 0.9 * odds / usual)

    def _likeness(self, first: int, last: int, jumps: Rows) -> Floats:
        """(steps, jumps). A jump skips targets if it is positive, and sources if negative."""
        steps = np.arange(first, min(last, self.steps))[:, None]
        rows = self.source_row + steps + np.maximum(-jumps, 0)
        columns = self.target_row + steps + np.maximum(jumps, 0)
        exists = (rows < len(self.sources)) & (columns < len(self.targets))
        found = likeness(self.sources, rows * exists, self.targets, columns * exists)
        return np.where(exists, found, -np.inf)


def _totals(evidence: Floats, jumps: Rows) -> Floats:
    """Running totals from 0. That lines don't match where they are is no evidence for a jump."""
    gains = evidence - np.maximum(evidence[:, jumps == 0], 0)
    return np.pad(gains, ((1, 0), (0, 0))).cumsum(0)


def _last_lowest(totals: Floats) -> int:
    return len(totals) - 1 - int(totals[::-1].argmin())
