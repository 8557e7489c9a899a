"""A file of which only some texts are translated."""

import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Protocol

from seqloom.configuration.errors import InputError
from seqloom.modeling.translation import Translation
from seqloom.training.files import StrPath, open_file
from seqloom.training.lines import BAD_BYTES, decode_chunks, undecodable

MOST_CHARACTERS = 20_000_000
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


def read_content(path: StrPath, name: str, encoding: str | None) -> str:
    """All of a file, or of standard input for "-"."""
    with nullcontext(sys.stdin.buffer) if path == "-" else open_file(path) as stream:
        chunks, length = [], 0
        for chunk in decode_chunks(stream, name, encoding):
            chunks.append(chunk)
            if (length := length + len(chunk)) > MOST_CHARACTERS:
                raise InputError(
                    f"{name} is over the limit of {MOST_CHARACTERS:,} characters. Split it."
                )
    content = "".join(chunks)
    if (place := content.find(BAD_BYTES)) >= 0:
        line = len(Lines(content[: place + 1]).texts)
        raise undecodable(f"{name}, line {line}", encoding)
    return content
