"""gettext catalogues (.po, .pot). Only the empty translations change, or the fuzzy ones too.

The libraries for this format reformat the whole file on writing, so only lines are replaced here.
"""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from babel.messages.pofile import escape

from seqloom.common.errors import Message, Option
from seqloom.corpus.formats.po_syntax import Entry, Field, parse_entries, singular_form
from seqloom.modeling.text.results import Translation

from .accelerators import marks_in_use, without_accelerator
from .base import EditableLines, Options, Place, Text
from .messages import Messages
from .po_header import (
    plural_count,
    singular_is_for_one_alone,
    with_language,
    with_plural_forms,
    with_utf8,
)

logger = logging.getLogger(__name__)

_FORMAT_FLAG = re.compile(r",\s*(?!no-)[\w+-]+-format\b")
_FUZZY_FLAG = re.compile(r",\s*fuzzy\b\s*")
_DIRECTIVE_SIGNS = re.compile(r"%%|% +\w|[%{}$]")

Edits = dict[range, list[str]]


class Catalogue(Messages):
    """A gettext catalogue, whose texts are the messages without a translation."""

    marks_drafts = True

    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self._file, self.name, self._options = EditableLines(content), name, options
        remedy = Message("If it isn't a catalogue, give %s.", Option("format", "text"))
        entries = list(parse_entries(self._file.texts, name, remedy))
        self._header_entry = next((entry for entry in entries if entry.is_header), None)
        messages = [entry for entry in entries if not entry.is_header]
        self._marks = marks_in_use(entry.fields["msgid"].text for entry in messages)
        self._old_header = _first_form(self._header_entry).text if self._header_entry else ""
        has_translations = any(_translated_forms(entry) for entry in messages)
        self._header = with_language(
            with_utf8(self._old_header, name), options.target_language, has_translations, name
        )
        if any("msgid_plural" in entry.fields for entry in messages):
            self._header = with_plural_forms(self._header, name)
        self._singular = singular_form(self._header)
        self._one_is_alone = singular_is_for_one_alone(self._header)
        self._open = [self._open_forms(entry) for entry in messages]
        self._warn_of_kept(messages)
        self.texts = [self._text(entry, form) for entry, forms in self._open for form in forms]

    def by_parts(self, message: str, translate: Callable[[str], str]) -> str:
        by_parts = partial(super().by_parts, translate=translate)
        return without_accelerator(message, by_parts, self._marks)

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        found = iter(translations)
        edits = self._header_edits()
        for entry, forms in self._open:
            if results := {form: next(found) for form in forms}:
                edits |= self._entry_edits(entry, results)
        content = self._file.edited(edits)
        if self._header and self._header_entry is None:
            bom, newline = self._file.bom, self._file.ends[0] or "\n"
            lines = ['msgid ""', *_field_lines("msgstr", self._header), "", ""]
            content = bom + newline.join(lines) + content[len(bom) :]
        return content.encode()

    def _open_forms(self, entry: Entry) -> tuple[Entry, list[str]]:
        """The forms to translate. A template's two become as many as the language has."""
        kept = [] if self._is_stale(entry) else _translated_forms(entry)
        count = plural_count(self._header)
        if count and count != len(entry.forms) and "msgid_plural" in entry.fields and not kept:
            lines = range(_first_form(entry).place.start, entry.fields[entry.forms[-1]].place.stop)
            sources = {key: field for key, field in entry.fields.items() if key not in entry.forms}
            forms = {f"msgstr[{number}]": Field(lines) for number in range(count)}
            entry = replace(entry, fields=sources | forms)
        return entry, [form for form in entry.forms if form not in kept]

    def _is_stale(self, entry: Entry) -> bool:
        return entry.is_fuzzy and self._options.retranslate_fuzzy

    def _warn_of_kept(self, messages: list[Entry]) -> None:
        kept = [e for e in messages if not self._is_stale(e) for _ in _translated_forms(e)]
        if kept:
            logger.warning(
                "%s: %d of its messages are translated already, and stay.", self.name, len(kept)
            )
        if fuzzy := sum(entry.is_fuzzy for entry in kept):
            logger.warning(
                "%s: to translate the %d fuzzy ones among them again, give %s.",
                *(self.name, fuzzy, Option("retranslate_fuzzy", True)),
            )

    def _text(self, entry: Entry, form: str) -> Text:
        source, context = entry.source(form, self._singular), entry.form_context(form, self._header)
        is_singular = "msgid_plural" in entry.fields and source is entry.fields["msgid"]
        place = Place(source.place.start + 1)
        return Text(
            source.text, place, context or None, is_singular, needs_context=context != entry.context
        )

    def _entry_edits(self, entry: Entry, results: dict[str, Translation]) -> Edits:
        edits: Edits = {}
        is_fuzzy = entry.is_fuzzy and not self._is_stale(entry)
        for form, result in results.items():
            field = entry.fields[form]
            edits.setdefault(field.place, []).extend(_field_lines(form, result.text, field.comment))
            is_fuzzy |= self._breaks_format(entry, form, result.text)
            is_fuzzy |= self._is_doubtful(entry, form, result)
        return edits | self._flag_edits(entry, is_fuzzy, drops_previous=self._is_stale(entry))

    def _is_doubtful(self, entry: Entry, form: str, result: Translation) -> bool:
        if result.origin == "memory":
            return bool(result.doubtful)
        # A mark costs a copy nothing.
        is_copy = result.text == entry.source(form, self._singular).text
        return bool(result.doubtful or result.warnings or is_copy or self._options.mark_all)

    def _breaks_format(self, entry: Entry, form: str, text: str) -> bool:
        """Whether format directives differ. Not all are kept as spans, and a model can add one."""
        if entry.flags is None or not _FORMAT_FLAG.search(self._file.texts[entry.flags]):
            return False
        source = entry.source(form, self._singular)
        if not self._one_is_alone:
            source = entry.fields.get("msgid_plural", source)
        wanted, found = (sorted(_DIRECTIVE_SIGNS.findall(each)) for each in (source.text, text))
        if wanted != found:
            logger.warning(
                "%s: the translation of line %d may break its format, and is marked fuzzy.",
                *(self.name, source.place.start + 1),
            )
        return wanted != found

    def _flag_edits(self, entry: Entry, is_fuzzy: bool, drops_previous: bool = False) -> Edits:
        """gettext ignores a fuzzy entry. The lines with #| are an old translation's source."""
        if is_fuzzy == entry.is_fuzzy and not drops_previous:
            return {}
        first_field = next(iter(entry.fields.values())).place.start
        start = entry.start if entry.flags is None else min(entry.start, entry.flags)
        lines = ["#, fuzzy"] * (is_fuzzy and entry.flags is None)
        for index in range(start, first_field + 1):
            line = self._file.texts[index]
            if index == entry.flags and is_fuzzy != entry.is_fuzzy:
                line = line.replace("#,", "#, fuzzy,", 1) if is_fuzzy else _FUZZY_FLAG.sub("", line)
            is_dropped = drops_previous and line.lstrip().startswith("#|")
            if not (is_dropped or (index == entry.flags and line.strip() == "#")):
                lines.append(line)
        return {range(start, first_field + 1): lines}

    def _header_edits(self) -> Edits:
        if self._header_entry is None or self._header == self._old_header:
            return {}
        field = _first_form(self._header_entry)
        edits = {field.place: _field_lines("msgstr", self._header, field.comment)}
        is_complete = plural_count(self._header) is not None
        is_fuzzy = self._header_entry.is_fuzzy and not is_complete  # as a template's header is
        return edits | self._flag_edits(self._header_entry, is_fuzzy)


def _first_form(entry: Entry) -> Field:
    return entry.fields[entry.forms[0]]


def _translated_forms(entry: Entry) -> list[str]:
    return [form for form in entry.forms if entry.fields[form].text]


def _field_lines(keyword: str, text: str, comment: str = "") -> list[str]:
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    first, *rest = map(escape, lines if len(lines) == 1 else ["", *lines])
    return [f"{keyword} {first}{comment}", *rest]
