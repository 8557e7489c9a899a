"""gettext catalogues (.po, .pot). Only the empty translations change.

The libraries for this format reformat the whole file when they write it, so it is parsed here.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from babel.messages.pofile import escape

from seqloom.common.errors import InputError, Option
from seqloom.modeling.text.results import Translation

from .base import EditableLines

logger = logging.getLogger(__name__)

_FIELD = re.compile(
    r'\s*(msgctxt|msgid|msgid_plural|msgstr(?:\[\d+\])?)?\s*"((?:[^"\\]|\\.)*+)"(\s*#.*)?\s*'
)
_ESCAPE = re.compile(rb"\\(?:([0-3]?[0-7]{1,2})|x([0-9a-fA-F]{1,2})|(.))")
_CONTROLS = bytes.maketrans(b"ntrabfv", b"\n\t\r\a\b\f\v")
_FORMAT_FLAG = re.compile(r",\s*(?!no-)[\w+-]+-format\b")
_DIRECTIVE_SIGNS = re.compile(r"%%|% +\w|[%{}$]")
_CHARSET = re.compile(r"(?<=charset=)[\w-]+", re.IGNORECASE)


@dataclass
class _Field:
    place: range
    strings: list[str] = field(default_factory=list)
    comment: str = ""  # after the closing quotation mark

    @property
    def text(self) -> str:
        return "".join(self.strings)

    def lines(self, keyword: str, text: str) -> list[str]:
        """Return the field's lines with another text."""
        lines = re.findall(r"[^\n]*\n|[^\n]+", text)
        first, *rest = map(escape, lines if len(lines) == 1 else ["", *lines])
        return [f"{keyword} {first}{self.comment}", *rest]


@dataclass
class _Entry:
    flags: int | None  # the line of its flags
    start: int  # the line before which flags would go
    fields: dict[str, _Field] = field(default_factory=dict)

    @property
    def forms(self) -> list[str]:
        return [keyword for keyword in self.fields if keyword.startswith("msgstr")]

    @property
    def is_header(self) -> bool:
        return not self.fields["msgid"].text and "msgctxt" not in self.fields

    def source(self, form: str) -> _Field:
        """Return the field to translate for `form`. A language with one form gets the plural."""
        singular = form == "msgstr" or (form == "msgstr[0]" and len(self.forms) > 1)
        return self.fields[
            "msgid" if singular or "msgid_plural" not in self.fields else "msgid_plural"
        ]


class Catalogue:
    """A gettext catalogue, whose texts are the messages without a translation."""

    def __init__(self, content: str, name: str) -> None:
        self._file, self._name = EditableLines(content), name
        self._entries = list(_entries(self._file.texts, name))
        forms = [(e, form) for e in self._entries if not e.is_header for form in e.forms]
        self._empty = [(entry, form) for entry, form in forms if not entry.fields[form].text]
        if kept := len(forms) - len(self._empty):
            logger.warning("%s: %d of its messages are translated already, and stay.", name, kept)
        self.texts = [entry.source(form).text for entry, form in self._empty]
        self.lines = [entry.source(form).place.start + 1 for entry, form in self._empty]

    def rewritten(self, translations: Sequence[Translation]) -> str:
        edits = dict(self._charset_edits())
        for (entry, form), translation in zip(self._empty, translations, strict=True):
            empty = entry.fields[form]
            edits[empty.place] = empty.lines(form, translation.text)
            is_copy = translation.text == entry.source(form).text  # a mark costs such a one nothing
            is_doubtful = translation.doubtful or translation.warnings or is_copy
            if self._breaks_format(entry, form, translation.text) or is_doubtful:
                edits |= self._marked_fuzzy(entry)
        return self._file.edited(edits)

    def _breaks_format(self, entry: _Entry, form: str, text: str) -> bool:
        """Whether format directives differ. Not all are kept as spans, and a model can add one."""
        if entry.flags is None or not _FORMAT_FLAG.search(self._file.texts[entry.flags]):
            return False
        source = entry.source(form)
        wanted, found = (sorted(_DIRECTIVE_SIGNS.findall(each)) for each in (source.text, text))
        if wanted != found:
            logger.warning(
                "%s: the translation of line %d may break its format, and is marked fuzzy.",
                *(self._name, source.place.start + 1),
            )
        return wanted != found

    def _marked_fuzzy(self, entry: _Entry) -> dict[range, list[str]]:
        """Return the edit that marks an entry fuzzy, so gettext ignores it until it is reviewed."""
        if entry.flags is None:
            return {
                range(entry.start, entry.start + 1): ["#, fuzzy", self._file.texts[entry.start]]
            }
        flags = self._file.texts[entry.flags]
        line = flags if "fuzzy" in flags else flags.replace("#,", "#, fuzzy,", 1)
        return {range(entry.flags, entry.flags + 1): [line]}

    def _charset_edits(self) -> Iterator[tuple[range, list[str]]]:
        """Yield the edits that set the header's charset to UTF-8, in which the file is written."""
        for entry in (entry for entry in self._entries if entry.is_header):
            form = entry.forms[0]
            header = entry.fields[form]
            found = _CHARSET.search(header.text)
            if not found or found[0].upper() in ("UTF-8", "UTF8"):
                continue
            logger.warning("%s: the header's charset becomes UTF-8.", self._name)
            lines = [self._file.texts[index] for index in header.place]
            if any(_CHARSET.findall(line) == [found[0]] for line in lines):
                yield header.place, [_CHARSET.sub("UTF-8", line) for line in lines]
            else:  # the charset is split over two strings
                yield header.place, header.lines(form, _CHARSET.sub("UTF-8", header.text))


def _entries(lines: list[str], name: str) -> Iterator[_Entry]:
    entry: _Entry | None = None
    flags = previous = last = None
    for index, line in enumerate(lines):
        comment = line.lstrip()
        if comment.startswith("#~"):  # an obsolete entry, to which the flags above belong
            flags = previous = None
        elif comment.startswith("#,"):
            flags = index
        elif comment.startswith("#|"):
            previous = index if previous is None else previous
        if not comment or comment.startswith("#"):
            continue
        found = _FIELD.fullmatch(line)
        if found and found[1] in ("msgctxt", "msgid") and (entry is None or entry.forms):
            if entry is not None:
                yield entry
            entry = _Entry(flags, index if previous is None else previous)
            flags = previous = None
        if not found or entry is None or not _may_follow(found[1], entry):
            raise InputError(
                f"{name}, line {index + 1} doesn't follow gettext's format: {line[:40]!r}. Check "
                "its keyword and quotation marks."
            )
        if found[1]:
            last = entry.fields[found[1]] = _Field(range(index, index))
        assert last is not None
        last.place, last.comment = range(last.place.start, index + 1), found[3] or last.comment
        last.strings.append(_unescaped(found[2]))
    if entry is None or not entry.forms:
        where = (
            "has no messages" if entry is None else f"ends without line {entry.start + 1}'s msgstr"
        )
        raise InputError(
            "%s %s. If it isn't a catalogue, give %s.", name, where, Option("format", "text")
        )
    yield entry


def _may_follow(keyword: str | None, entry: _Entry) -> bool:
    needs_id = keyword not in (None, "msgctxt", "msgid")
    return keyword not in entry.fields and (not needs_id or "msgid" in entry.fields)


def _unescaped(text: str) -> str:
    def byte(found: re.Match[bytes]) -> bytes:
        octal, hexadecimal, letter = found.groups()
        if letter:
            return letter.translate(_CONTROLS)
        return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])

    return _ESCAPE.sub(byte, text.encode()).decode(errors="replace")
