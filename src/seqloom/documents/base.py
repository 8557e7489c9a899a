"""A file of which only some texts are translated."""

import re
from collections.abc import Sequence
from typing import Protocol

from seqloom.modeling.text.results import Translation

_LINE = re.compile(r"([^\r\n]*)(\r*\n|\r|\Z)")


class Document(Protocol):
    texts: list[str]
    lines: list[int]  # where each text starts

    def rewritten(self, translations: Sequence[Translation]) -> str: ...


class Lines:
    """A file's lines, apart from their ends and the byte-order mark, which are to stay."""

    def __init__(self, content: str) -> None:
        self.mark = "\ufeff" * content.startswith("\ufeff")
        found = _LINE.findall(content, len(self.mark))[:-1]
        self.texts: list[str] = [text for text, _ in found]
        self.ends: list[str] = [end for _, end in found]

    def edited(self, edits: dict[range, list[str]]) -> str:
        """With each range of lines, counted from 0, replaced. An empty range inserts."""
        pieces, done, usual = [self.mark], 0, next(filter(None, self.ends), "\n")
        for place in sorted(edits, key=lambda place: (place.start, place.stop)):
            pieces += map(
                str.__add__, self.texts[done : place.start], self.ends[done : place.start]
            )
            pieces += [usual.join(edits[place]), self.ends[place[-1]] if place else usual]
            done = place.stop
        return "".join([*pieces, *map(str.__add__, self.texts[done:], self.ends[done:])])
