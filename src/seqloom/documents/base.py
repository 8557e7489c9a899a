"""The interface of a document format, and a helper that edits single lines of a file."""

import re
from collections.abc import Sequence
from typing import Protocol

from seqloom.modeling.text.results import Translation

_LINE = re.compile(r"([^\r\n]*)(\r*\n|\r|\Z)")


class Document(Protocol):
    """A file's texts to translate. `rewritten` gives the file with their translations."""

    texts: list[str]
    lines: list[int]  # where each text starts

    def rewritten(self, translations: Sequence[Translation]) -> str: ...


class EditableLines:
    """A file's lines. Editing them keeps the line ends and the byte-order mark."""

    def __init__(self, content: str) -> None:
        self.bom = "\ufeff" * content.startswith("\ufeff")
        found = _LINE.findall(content, len(self.bom))[:-1]
        self.texts: list[str] = [text for text, _ in found]
        self.ends: list[str] = [end for _, end in found]

    def edited(self, edits: dict[range, list[str]]) -> str:
        """Return the file with ranges of lines replaced, counted from 0. None may be empty."""
        parts, done, usual = [self.bom], 0, next(filter(None, self.ends), "\n")
        for place in sorted(edits, key=lambda place: place.start):
            parts += map(str.__add__, self.texts[done : place.start], self.ends[done : place.start])
            parts += [usual.join(edits[place]), self.ends[place[-1]]]
            done = place.stop
        return "".join([*parts, *map(str.__add__, self.texts[done:], self.ends[done:])])
