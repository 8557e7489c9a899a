"""Adds entries to the bytes of a memory's file, and leaves the bytes that are there as they are."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from seqloom.corpus.columns import Column, ColumnChoice, choose_columns
from seqloom.corpus.direction import UNKNOWN
from seqloom.corpus.formats.delimited import read_delimited
from seqloom.corpus.pairs import context_column

from .memory import Entry
from .read import JSON_LINES

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


@dataclass(frozen=True)
class MemoryFile:
    path: Path
    content: bytes  # empty for a new memory
    titles: list[str]  # of the sources' and the targets' columns
    source: Column | None  # as the user chose them
    target: Column | None


def keeps_contexts(file: MemoryFile) -> bool:
    suffix = file.path.suffix.lower()
    if suffix == ".tsv" and file.content.strip():
        return context_column(_tsv_layout(file)[0]) is not None
    return suffix in JSON_LINES


def _json_lines(file: MemoryFile, entries: Sequence[Entry]) -> bytes:
    if file.content.strip() and not all(
        f'"{title}"'.encode() in file.content for title in file.titles
    ):
        raise ValueError("its records are arrays or nested")
    records = (
        {file.titles[0]: source, file.titles[1]: target} | ({"context": context} if context else {})
        for source, target, context in entries
    )
    return _with_lines(file.content, [json.dumps(each, ensure_ascii=False) for each in records])


def _tsv(file: MemoryFile, entries: Sequence[Entry]) -> bytes:
    for entry in entries:
        if {*"\t\r\n"} & {*"".join(entry)}:
            raise ValueError(f"the pair of {entry.source!r:.60} has a tab or a line break")
    if not file.content.strip():
        return _with_lines(file.content, ["\t".join(row[:2]) for row in (file.titles, *entries)])
    chosen, width = _tsv_layout(file)
    rows = (
        dict(zip((*chosen[1:], context_column(chosen)), entry, strict=True)) for entry in entries
    )
    lines = ["\t".join(row.get(column, "") for column in range(width)) for row in rows]
    return _with_lines(file.content, lines)


def _tsv_layout(file: MemoryFile) -> tuple[ColumnChoice, int]:
    """The file's columns, and their number."""
    table = read_delimited(file.path, None)
    chosen = header, _, _ = choose_columns(str(file.path), table, file.source, file.target)
    return chosen, max(table.width, header.width if header else 0)


def _tmx(file: MemoryFile, entries: Sequence[Entry]) -> bytes:
    before, end, after = file.content.rpartition(b"</body>")
    if not end:
        raise ValueError("it isn't an existing TMX file in UTF-8")
    if file.titles == list(UNKNOWN):
        raise ValueError("neither it nor the new pairs name their languages")
    units = []
    for entry in entries:
        unit = etree.Element("tu")
        for language, text in zip(file.titles, entry[:2], strict=True):
            variant = etree.SubElement(unit, "tuv", {_XML_LANG: language})
            etree.SubElement(variant, "seg").text = text
        units.append(etree.tostring(unit, encoding="unicode"))
    return _with_lines(before, units) + end + after


def _with_lines(content: bytes, lines: list[str]) -> bytes:
    end = "\r\n" if b"\r\n" in content else "\n"
    start = end if content and not content.endswith(b"\n") else ""
    return content + (start + "".join(line + end for line in lines)).encode()


# By extension. Each raises a `ValueError` that says why, if the file can't hold the entries.
APPENDERS: dict[str, Callable[[MemoryFile, Sequence[Entry]], bytes]] = {
    **dict.fromkeys(JSON_LINES, _json_lines),
    ".tsv": _tsv,
    ".tmx": _tmx,
}
