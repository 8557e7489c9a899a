"""Replaces the passages of a file with their translations, and keeps every other character."""

import re
from abc import ABC, abstractmethod
from bisect import bisect, bisect_left
from collections.abc import Callable, Iterable, Sequence

from seqloom.modeling.text.results import Translation

from ..base import Edit, Place, Text
from .tagged_text import TaggedDocument, TaggedText
from .tags import Parts, Tag

Markup = Callable[[Tag], str]


class Passage(TaggedText, ABC):
    """A text that fills the range `extent` of a file. Its tags may hold further passages."""

    label = ""

    def __init__(self, parts: Parts, extent: range) -> None:
        super().__init__(parts)
        self.extent = extent

    @abstractmethod
    def written(self, parts: Parts, markup: Markup) -> str:
        """Write the parts in the format's syntax, with their strings escaped."""


class Rewriter:
    """Writes a file with translations, also those inside a tag, such as a picture's alt text."""

    def __init__(
        self,
        content: str,
        translations: Iterable[tuple[Passage, Translation]],
        edits: Iterable[Edit] = (),
    ) -> None:
        self._content = content
        self._changes: list[tuple[int, int, str | tuple[Passage, Parts]]] = [*edits]
        for passage, translation in translations:
            if parts := passage.restored(translation.text).parts:
                self._changes.append((passage.extent.start, passage.extent.stop, (passage, parts)))
        self._changes.sort(key=lambda change: (change[0], -change[1]))

    def whole(self) -> str:
        return self._piece(range(len(self._content)))

    def _markup(self, tag: Tag) -> str:
        return "".join(each if isinstance(each, str) else self._piece(each) for each in tag.markup)

    def _piece(self, extent: range) -> str:
        """Return a range of the file, with the changes that lie inside it."""
        pieces, done = [], extent.start
        index = bisect_left(self._changes, done, key=lambda change: change[0])
        while index < len(self._changes) and self._changes[index][0] < extent.stop:
            start, end, new = self._changes[index]
            index += 1
            if done <= start and end <= extent.stop:
                text = new if isinstance(new, str) else new[0].written(new[1], self._markup)
                pieces += [self._content[done:start], text]
                done = end
        return "".join([*pieces, self._content[done : extent.stop]])


class LineNumbers:
    def __init__(self, content: str) -> None:
        self.starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", content))]

    def at(self, position: int) -> int:
        return bisect(self.starts, position)


class PassageDocument(TaggedDocument):
    """A text file of passages. `edits` are further changes, such as to its language."""

    def __init__(
        self, content: str, passages: Iterable[Passage], edits: Iterable[Edit] = ()
    ) -> None:
        self._content, self._edits = content, list(edits)
        self.tagged = self._passages = sorted(passages, key=lambda each: each.extent.start)
        lines = LineNumbers(content)
        self.texts = [
            Text(each.source, Place(lines.at(each.extent.start), each.label))
            for each in self._passages
        ]

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        pairs = zip(self._passages, translations, strict=True)
        return Rewriter(self._content, pairs, self._edits).whole().encode()
