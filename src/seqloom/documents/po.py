"""gettext catalogues (.po, .pot). Only the empty translations change.

The libraries for this format reformat the whole file on writing, so only lines are replaced here.
"""

import logging
import re
from collections.abc import Iterator, Sequence

from babel.messages.pofile import escape

from seqloom.common.errors import Message, Option
from seqloom.corpus.formats.po_syntax import Entry, Field, parse_entries, singular_form
from seqloom.modeling.text.results import Translation

from .base import Document, EditableLines, Options, Place, Text

logger = logging.getLogger(__name__)

_FORMAT_FLAG = re.compile(r",\s*(?!no-)[\w+-]+-format\b")
_DIRECTIVE_SIGNS = re.compile(r"%%|% +\w|[%{}$]")
_CHARSET = re.compile(r"(?<=charset=)[\w-]+", re.IGNORECASE)


class Catalogue(Document):
    """A gettext catalogue, whose texts are the messages without a translation."""

    marks_drafts = True

    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self._file, self._name, self._options = EditableLines(content), name, options
        remedy = Message("If it isn't a catalogue, give %s.", Option("format", "text"))
        self._entries = list(parse_entries(self._file.texts, name, remedy))
        headers = (e.fields[e.forms[0]].text for e in self._entries if e.is_header)
        self._singular = singular_form(next(headers, ""))
        forms = [(e, form) for e in self._entries if not e.is_header for form in e.forms]
        self._empty = [(entry, form) for entry, form in forms if not entry.fields[form].text]
        if kept := len(forms) - len(self._empty):
            logger.warning("%s: %d of its messages are translated already, and stay.", name, kept)
        self.texts = [self._text(entry, form) for entry, form in self._empty]

    def _text(self, entry: Entry, form: str) -> Text:
        source, context = entry.source(form, self._singular), entry.fields.get("msgctxt")
        return Text(source.text, Place(source.place.start + 1), context.text if context else None)

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        edits = dict(self._charset_edits())
        for (entry, form), translation in zip(self._empty, translations, strict=True):
            empty = entry.fields[form]
            edits[empty.place] = _field_lines(empty, form, translation.text)
            # A mark costs a copy nothing.
            is_copy = translation.text == entry.source(form, self._singular).text
            is_doubtful = translation.doubtful or translation.warnings or is_copy
            is_doubtful = is_doubtful or self._options.mark_all
            if translation.origin == "memory":  # it can't tell apart plural forms of one source
                sources = {entry.source(each, self._singular).text for each in entry.forms}
                is_doubtful = len(sources) < len(entry.forms)
            if self._breaks_format(entry, form, translation.text) or is_doubtful:
                edits |= self._marked_fuzzy(entry)
        return self._file.edited(edits).encode()

    def _breaks_format(self, entry: Entry, form: str, text: str) -> bool:
        """Whether format directives differ. Not all are kept as spans, and a model can add one."""
        if entry.flags is None or not _FORMAT_FLAG.search(self._file.texts[entry.flags]):
            return False
        source = entry.source(form, self._singular)
        wanted, found = (sorted(_DIRECTIVE_SIGNS.findall(each)) for each in (source.text, text))
        if wanted != found:
            logger.warning(
                "%s: the translation of line %d may break its format, and is marked fuzzy.",
                *(self._name, source.place.start + 1),
            )
        return wanted != found

    def _marked_fuzzy(self, entry: Entry) -> dict[range, list[str]]:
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
                yield header.place, _field_lines(header, form, _CHARSET.sub("UTF-8", header.text))


def _field_lines(field: Field, keyword: str, text: str) -> list[str]:
    """Return the field's lines with another text."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    first, *rest = map(escape, lines if len(lines) == 1 else ["", *lines])
    return [f"{keyword} {first}{field.comment}", *rest]
