"""Reads a text file as lines, exactly as they were written."""

import codecs
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seqloom.configuration.errors import InputError

StrPath = str | os.PathLike[str]

MAX_LINE_BYTES = 1_000_000
_WINDOW_BYTES = 2**17  # a few thousand sentences


def read_lines(path: StrPath) -> list[str]:
    return [line for window in read_windows(path) for line in window]


def read_windows(path: StrPath) -> Iterator[list[str]]:
    try:
        with Path(path).open("rb") as stream:
            yield from decode_windows(stream, str(path))
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def decode_windows(stream: Any, name: str) -> Iterator[list[str]]:
    """A binary stream's lines, as many at a time as have arrived, and without waiting for more.

    Only LF and CRLF end a line: a break at a lone CR or at U+2028 would misalign two files.
    """
    count, rest = 0, b""
    while chunk := stream.read1(_WINDOW_BYTES):
        *lines, rest = (rest + chunk).split(b"\n")
        if lines:
            yield [_decode(raw, name, number) for number, raw in enumerate(lines, count + 1)]
            count += len(lines)
        if len(rest) > MAX_LINE_BYTES:
            break
    if count == 0 and b"\r" in rest.rstrip():
        raise InputError(f"{name} ends its lines with CR alone. Save it with LF or CRLF.")
    if rest:
        yield [_decode(rest, name, count + 1)]


def _decode(raw: bytes, name: str, number: int) -> str:
    if len(raw) > MAX_LINE_BYTES:
        raise InputError(
            f"{name}, line {number} is over the limit of {MAX_LINE_BYTES:,} bytes. "
            "Put one text on each line."
        )
    try:
        line = raw.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError:
        line = None
    # UTF-16 decodes as UTF-8 without an error, but with a NUL beside each letter.
    if line is None or "\0" in line:
        raise InputError(f"{name}, line {number} is not UTF-8 text. Save the file as UTF-8.")
    return line.rstrip("\r")
