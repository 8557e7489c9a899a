"""The interface between the text layer and a translation memory, which doesn't ship with it."""

from dataclasses import dataclass
from typing import Protocol

from .tokens import Tokens

EXACT_MARK = "="


@dataclass(frozen=True)
class Match:
    """A pair of a translation memory, and how similar its source is to a text, from 0 to 1."""

    source: str
    target: str
    similarity: float

    def input_ids(self, tokens: Tokens) -> list[int]:
        """What a model reads of it: the similarity in tenths, and then the target."""
        tenths = EXACT_MARK if self.similarity == 1 else str(int(10 * self.similarity))
        mark, target = tokens.encode([tenths, self.target])
        return mark + target


class MemoryLookup(Protocol):
    def approved(self, text: str) -> tuple[str, Match] | None:
        """The text's approved translation, and the pair that it comes from."""

    def nearest(self, text: str, least: float) -> Match | None:
        """The most similar pair, if its similarity is `least` or more."""
