"""The interface of a document format, and helpers that replace parts of a file."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from seqloom.modeling.text.results import Translation, TranslationWarning, merge_warnings

MAX_DEPTH = 200  # of nested elements, lists or objects

_LINE = re.compile(r"([^\r\n]*)(\r*\n|\r|\Z)")


@dataclass(frozen=True)
class Options:
    """What the user asks of a document. A format ignores what doesn't apply to it."""

    target_language: str | None = None  # a BCP 47 tag, if it is known
    mark_all: bool = False
    retranslate_fuzzy: bool = False


class Place(NamedTuple):
    """Where a text starts. In a message it follows the word "line": line 3 (key menu.open)."""

    line: int  # from 1
    label: str = ""  # such as "key menu.open" or "cue 12"

    def __str__(self) -> str:
        return f"{self.line} ({self.label})" if self.label else str(self.line)


@dataclass(frozen=True)
class Text:
    source: str
    place: Place
    context: str | None = None  # such as a msgctxt, to choose among a memory's entries
    is_singular: bool = False  # it is a plural's form for a count of one
    counts: tuple[str, ...] = ()  # the names of variables that are known to be numbers
    needs_context: bool = False  # a memory's entry with another context may be another plural form


class Document(ABC):
    """A parsed file. A text format is built as `Format(content, name, options)`."""

    # Whether the format can mark a translation for review. It then gets each one's confidence.
    marks_drafts: ClassVar[bool] = False
    is_archive: ClassVar[bool] = False  # it is built from bytes, and can't be printed
    unit: ClassVar[str] = "line"  # what `Place.line` counts
    texts: list[Text]

    def translated(
        self,
        translate: Callable[[Sequence[Text]], list[Translation]],
        is_approved: Callable[[Text], bool] = lambda text: False,
    ) -> list[Translation]:
        """Return a result for each text. A format may give `translate` the parts of its texts.

        `is_approved` says whether the memory has a translation.
        """
        return translate(self.texts)

    def checked(self, translations: Sequence[Translation]) -> list[Translation]:
        """Add the format's own warnings. They are logged and reported with the model's."""
        return list(translations)

    def returned(self, translations: Sequence[Translation]) -> list[Translation]:
        """The results that `seqloom.translate` returns, given one for each text."""
        return list(translations)

    @abstractmethod
    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        """Return the file with one translation for each text. A text format is UTF-8."""


def with_lost_spans(translation: Translation, lost: Sequence[str]) -> Translation:
    """Add a warning for markup that the model lost or misplaced."""
    if not lost:
        return translation
    warnings = merge_warnings([*translation.warnings, TranslationWarning.of("lost_span", lost)])
    return replace(translation, warnings=warnings, doubtful=True)


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def spliced(content: str, edits: Iterable[Edit]) -> str:
    """Apply edits that don't overlap. Insertions at one position keep their order."""
    parts, done = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        parts += [content[done:start], text]
        done = end
    return "".join([*parts, content[done:]])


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
