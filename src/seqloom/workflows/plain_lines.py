"""Translates plain text line by line, as the lines arrive."""

import logging
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from seqloom.common.atomic import whole_file
from seqloom.common.errors import Option
from seqloom.common.text_files import StrPath, decode_windows, read_windows
from seqloom.corpus.skipped import list_lines
from seqloom.documents.base import Place, Text
from seqloom.documents.registry import name_of
from seqloom.documents.text_lines import hint_if_wrapped
from seqloom.modeling.text.results import Translation
from seqloom.modeling.text.tokens import TAG
from seqloom.translator import Translator

from .numbered_lines import errors_by_line, progress_bar, translate_lines
from .report import write_report

logger = logging.getLogger(__name__)

Texts = str | Iterable[str] | None
Windows = Iterable[tuple[list[str], Sequence[int]]]  # some texts, and their lines' numbers


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float


def stream_lines(
    translator: Translator,
    texts: Texts,
    input: StrPath | None,
    encoding: str | None,
    output: StrPath | None,
    report: TextIO | None,
    search: dict[str, Any],
) -> Iterator[Translation]:
    """Each window of lines is written, then yielded. `search` goes to `Translator.translate`."""
    name, seed = name_of(input), search["seed"]
    languages = {side: search[side] for side in ("source_language", "target_language")}
    windows, total = _lines(texts, input, encoding, translator, languages)
    with (
        nullcontext() if output is None else whole_file(output) as file,
        progress_bar(total) as bar,
    ):
        for window, lines in windows:
            if input is not None and 1 in lines:
                hint_if_wrapped(window, name)
            if seed is not None and lines:  # so that no two windows draw alike
                search = search | {"seed": zlib.crc32(f"{seed} {lines[0]}".encode())}
            found = translate_lines(translator, window, name, lines, bar, **search)
            if report is not None:
                write_report(report, [*map(Text, window, map(Place, lines))], found)
            if file is not None:
                _write(file, found, name, lines, scored=search["n_best"] is not None)
            yield from found


def _lines(
    texts: Texts,
    input: StrPath | None,
    encoding: str | None,
    translator: Translator,
    languages: dict[str, str | None],
) -> tuple[Windows, int | None]:
    """Return the lines in windows, and their number if it can be known."""
    name = name_of(input)
    if texts is not None:
        lines = [texts] if isinstance(texts, str) else list(texts)
        return _numbered([lines]), len(lines)
    if input == "-":
        return _numbered(decode_windows(sys.stdin.buffer, name, encoding)), None
    total = None
    # A file is read twice, so that a bad line is refused before the work. /dev/stdin is no file.
    if Path(name).is_file() and not name.startswith("/dev/"):
        total, limit = 0, translator.max_tokens
        for window, numbers in _numbered(read_windows(name, encoding)):
            # A token has a byte or more, so a short line without a tag needs no look.
            rows = [
                row
                for row, line in enumerate(window)
                if 2 * len(line.encode()) > limit or TAG.match(line)
            ]
            with errors_by_line(name, [numbers[row] for row in rows]):
                translator.validate([window[row] for row in rows], **languages)
            total += len(window)
    return _numbered(read_windows(name, encoding)), total


def _numbered(windows: Iterable[list[str]]) -> Windows:
    first = 1
    for window in windows:
        yield window, range(first, first + len(window))
        first += len(window)


def candidates(result: Translation) -> list[Candidate]:
    return [Candidate(each.text, each.score or 0.0) for each in (result, *result.alternatives)]


def _write(
    file: TextIO, found: list[Translation], name: str, lines: Sequence[int], scored: bool
) -> None:
    with_tabs = set()
    for line, result in zip(lines, found, strict=True):
        for each in candidates(result):
            text = each.text.replace("\r\n", " ").replace("\n", " ")
            if scored and "\t" in text:
                with_tabs.add(line)
                text = text.replace("\t", " ")
            file.write(f"{line}\t{each.score:.4f}\t{text}\n" if scored else f"{text}\n")
    file.flush()
    if with_tabs:
        logger.warning(
            "%s: tabs separate the columns of %s, so those in a text are written as spaces (%s).",
            *(name, Option("n_best"), list_lines(sorted(with_tabs))),
        )
