"""Steers a search to write each of a source's marks once."""

import math
from dataclasses import dataclass
from typing import Any, Self

from transformers import LogitsProcessor

from .masking import Marks
from .spans import MARKS, Kind

_NUDGE = 3.0  # so that a doubtful mark is written in its place, and not left for the very end


@dataclass(frozen=True)
class EachMarkOnce(LogitsProcessor):
    """Equal for sources with the same marks, which can then share a batch."""

    wanted: tuple[int, ...]
    unwanted: tuple[int, ...]
    partners: tuple[tuple[int, int], ...]  # a closing tag waits for its opening one
    end: int

    @classmethod
    def of(cls, marks: Marks, ids: dict[str, int], end: int) -> Self:
        own = {span: ids[mark] for span, mark in marks.items()}
        partners = [
            (own[s], own[s.partner]) for s in own if s.kind is Kind.OPEN and s.partner in own
        ]
        unwanted = {ids[mark] for mark in MARKS} - set(own.values())
        return cls(tuple(sorted(own.values())), tuple(sorted(unwanted)), tuple(partners), end)

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        scores, wanted = scores.log_softmax(-1), list(self.wanted)
        written = (input_ids[:, :, None] == input_ids.new_tensor(wanted)).any(1)
        barred = written.clone()
        for first, second in self.partners:
            barred[:, wanted.index(second)] |= ~written[:, wanted.index(first)]
        scores[:, wanted] = (scores[:, wanted] + _NUDGE).clamp(max=0).masked_fill(barred, -math.inf)
        scores[:, list(self.unwanted)] = -math.inf
        has_a_word = input_ids.shape[1] > 1 + len(wanted)  # beside the start token and the marks
        scores[~written.all(1) | (not has_a_word), self.end] = -math.inf
        return scores
