"""Reads the finished translations of gettext's catalogues: PO files, and compiled MO files."""

import codecs
import logging
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath, damaged, open_file
from seqloom.common.text_files import read_lines, undecodable

from ..part import Pair, Part, ReadPairs, catalogue_part, language_in_path
from ..skipped import LeftOut, leave_out
from .po_syntax import Entry, Field, parse_entries, singular_form

logger = logging.getLogger(__name__)

T = TypeVar("T")

MO_MAGIC = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}  # with the byte order

_PO_HEADER = re.compile(r'msgid\s*""\s*msgstr((?:\s*".*")+)')
_OBSOLETE = re.compile(r'\s*#~\s*msgid\s*"')
_CHARSET = re.compile(r"charset=\s*([\w-]+)", re.IGNORECASE)


def file_start(path: StrPath) -> bytes:
    with open_file(path) as stream:
        return stream.read(2**16)


def read_po(path: Path, encoding: str | None, folder: Path | None) -> list[Part]:
    # Only the header is read now, since most files of a tree are in other languages. The fields
    # that matter are ASCII in every charset, and in UTF-16 without its NULs.
    start = file_start(path).replace(b"\0", b"").replace(b"\r", b"\n").decode("latin-1")
    found = _PO_HEADER.search(start)
    header = "".join(re.findall(r'"(.*)"', found[1] if found else "")).replace("\\n", "\n")

    def read(left_out: LeftOut, all_contexts: bool) -> Iterator[Pair]:
        lines, charset = _decoded(header, encoding, partial(read_lines, path))
        obsolete = (number for number, line in enumerate(lines, 1) if _OBSOLETE.match(line))
        leave_out(left_out, "with an obsolete entry", obsolete)
        entries = parse_entries(lines, str(path), "Save or fetch it again.", charset)
        return _pairs(entries, header, left_out, all_contexts)

    return [_part(path, folder, header, read)]


def read_mo(path: Path, encoding: str | None, folder: Path | None) -> list[Part]:
    key, text = next(_mo_messages(path), (b"", b""))
    header = "" if key else text.decode("latin-1")

    def decode(charset: str) -> list[tuple[str, str]]:
        try:
            return [(key.decode(charset), text.decode(charset)) for key, text in _mo_messages(path)]
        except (UnicodeError, LookupError) as error:
            raise undecodable(str(path), charset) from error

    def read(left_out: LeftOut, all_contexts: bool) -> Iterator[Pair]:
        messages, _ = _decoded(header, encoding, decode)
        if count := _system_dependent_count(path):
            logger.warning(
                "%s: left out %d messages with system-dependent formats, such as <PRIu64>. "
                "The .po file has them.",
                *(path, count),
            )
        entries = (_mo_entry(i, *each) for i, each in enumerate(messages))
        return _pairs(entries, header, left_out, all_contexts)

    return [_part(path, folder, header, read)]


def _part(path: Path, folder: Path | None, header: str, read: ReadPairs) -> Part:
    def declared(name: str) -> str | None:
        found = re.search(rf"^{name}:[ \t]*([a-z]{{2,3}}\b\S*|[a-z]{{2,3}}_\S+)", header, re.M)
        return found[1] if found else None

    # gettext itself goes by this folder, and a header is often copied from another language.
    parent = path.absolute().parent
    installed = parent.parent.name if parent.name == "LC_MESSAGES" else None
    target = installed or declared("Language") or language_in_path(path, folder)
    return catalogue_part(path, read, declared("X-Source-Language"), target)


def _decoded(header: str, encoding: str | None, decode: Callable[[str], T]) -> tuple[T, str]:
    """Return the decoded file, and the charset of its escapes.

    UTF-8 comes first: an editor saves it without changing the header, and other charsets' text is
    hardly ever valid UTF-8.
    """
    declared = "utf-8"
    if found := _CHARSET.search(header):
        with suppress(LookupError):  # such as a template's "CHARSET"
            declared = codecs.lookup(found[1]).name
    *earlier, last = dict.fromkeys(["utf-8", declared, encoding or declared])
    for charset in earlier:
        with suppress(InputError):
            return decode(charset), declared
    return decode(last), declared


def _pairs(
    entries: Iterable[Entry], header: str, left_out: LeftOut, all_contexts: bool
) -> Iterator[Pair]:
    singular = singular_form(header)
    for entry in entries:
        if entry.is_header:
            continue
        line = entry.fields["msgid"].place.start + 1
        if not any(entry.fields[form].text for form in entry.forms):
            leave_out(left_out, "without a translation", [line])
        elif entry.is_fuzzy:
            leave_out(left_out, "marked fuzzy", [line])
        else:
            # Several plural forms are often spelt alike.
            yield from dict.fromkeys(
                (source.place.start + 1, source.text, entry.fields[form].text, context)
                for form in entry.forms
                for source in [entry.source(form, singular)]
                for context in [entry.form_context(form, header) if all_contexts else entry.context]
            )


def _mo_entry(index: int, key: str, translations: str) -> Entry:
    context, has_context, ids = key.rpartition("\x04")
    texts = dict(zip(("msgid", "msgid_plural"), ids.split("\0"), strict=False))
    texts |= {f"msgstr[{form}]": text for form, text in enumerate(translations.split("\0"))}
    texts |= {"msgctxt": context} if has_context else {}
    fields = {keyword: Field(range(index, index + 1), [text]) for keyword, text in texts.items()}
    return Entry(None, index, False, fields)


def _mo_messages(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """Yield keys and translations. Python's `gettext` drops each plural's source."""
    with open_file(path) as stream:
        data = stream.read()
    order = MO_MAGIC[data[:4]]

    def string(table: int, index: int) -> bytes:
        length, offset = struct.unpack_from(f"{order}2I", data, table + 8 * index)
        return struct.unpack_from(f"{length}s", data, offset)[0]

    try:
        count, keys, translations = struct.unpack_from(f"{order}3I", data, 8)
        for index in range(count):
            yield string(keys, index), string(translations, index)
    except struct.error as error:
        raise damaged(path, "MO", ValueError("it is cut off")) from error


def _system_dependent_count(path: Path) -> int:
    start = file_start(path).ljust(40, b"\0")
    revision, count = struct.unpack_from(f"{MO_MAGIC[start[:4]]}I28xI", start, 4)
    return count if revision & 0xFFFF else 0
