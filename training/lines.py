"""Reads a text file as lines, exactly as they were written."""

import codecs
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from seqloom.configuration.errors import InputError

StrPath = str | os.PathLike[str]

MAX_LINE_BYTES = 1_000_000


def read_lines(path: StrPath) -> list[str]:
    try:
        with Path(path).open("rb") as stream:
            return list(decode_lines(stream, str(path)))
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def decode_lines(stream: BinaryIO, name: str) -> Iterator[str]:
    """Only LF and CRLF end a line: a break at a lone CR or at U+2028 would misalign two files."""
    number = 0
    while raw := stream.readline(MAX_LINE_BYTES + 1):
        number += 1
        if number == 1 and not raw.endswith(b"\n") and b"\r" in raw.rstrip():
            raise InputError(f"{name} ends its lines with CR alone. Save it with LF or CRLF.")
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
        yield line.removesuffix("\n").rstrip("\r")
