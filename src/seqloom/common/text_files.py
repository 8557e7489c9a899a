"""Reads a text file as lines, exactly as they were written."""

import codecs
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from .errors import InputError
from .files import StrPath as StrPath
from .files import open_file

MAX_CHARACTERS = 1_000_000  # in a line or a cell
MOST_CHARACTERS = 20_000_000  # in a file that is read whole
_WINDOW_BYTES = 2**17  # a few thousand sentences

# No text holds a NUL, but UTF-16 that is read as UTF-8 has one beside each letter. Bytes that
# can't be decoded become one too, so that one search finds the place of either.
BAD_BYTES = "\0"
codecs.register_error("seqloom", lambda error: (BAD_BYTES, error.end))


def read_lines(path: StrPath, encoding: str | None = None) -> list[str]:
    return [line for window in read_windows(path, encoding) for line in window]


def read_windows(path: StrPath, encoding: str | None = None) -> Iterator[list[str]]:
    with open_file(path) as stream:
        yield from decode_windows(stream, str(path), encoding)


def decode_windows(stream: Any, name: str, encoding: str | None = None) -> Iterator[list[str]]:
    """A binary stream's lines, as many at a time as have arrived, and without waiting for more.

    A file has one kind of line end: a break at a stray CR or at U+2028 would misalign two files.
    """
    count = 0
    for window in _split(decode_chunks(stream, name, encoding)):
        for number, line in enumerate(window, count + 1):
            if BAD_BYTES in line:
                raise undecodable(f"{name}, line {number}", encoding)
            if len(line) > MAX_CHARACTERS:
                raise too_long(f"{name}, line {number}")
        yield [line.removeprefix("\ufeff").rstrip("\r") for line in window]
        count += len(window)


def decode_chunks(stream: Any, name: str, encoding: str | None) -> Iterator[str]:
    """The text as it arrives, with `BAD_BYTES` where it isn't in that encoding."""
    try:
        "".encode(encoding or "utf-8")  # which also refuses codecs that aren't for text
        decoder = codecs.getincrementaldecoder(encoding or "utf-8")("seqloom")
        while chunk := stream.read1(_WINDOW_BYTES):
            yield decoder.decode(chunk)
        yield decoder.decode(b"", final=True)
    except LookupError as error:
        raise InputError(
            f"--encoding {encoding} is unknown. Give one such as utf-8, utf-16 or cp1252."
        ) from error
    except UnicodeError as error:  # UTF-16 without its byte-order mark
        raise undecodable(f"{name}, line 1", encoding) from error


def undecodable(place: str, encoding: str | None) -> InputError:
    return InputError(
        f"{place} is not {encoding or 'UTF-8'} text. Name the file's encoding with --encoding, "
        "such as cp1252, utf-16 or utf-16-le, or save it as UTF-8 without NUL characters."
    )


def too_long(place: str) -> InputError:
    return InputError(
        f"{place} is over the limit of {MAX_CHARACTERS:,} characters. Split it into shorter texts."
    )


def _split(chunks: Iterator[str]) -> Iterator[list[str]]:
    rest, end = "", None
    for chunk in chunks:
        rest += chunk
        if end or "\n" in chunk or len(rest) > MAX_CHARACTERS:
            end = end or _line_end(rest)
            *lines, rest = rest.split(end)
            if lines:
                yield lines
        if len(rest) > MAX_CHARACTERS:
            break
    if rest:
        end = end or _line_end(rest)
        yield rest.removesuffix(end).split(end)


def _line_end(start: str) -> str:
    """LF, unless there is only CR, as from a spreadsheet on a Mac. Quoted cells may hold either."""
    unquoted = re.sub(r'"[^"]*"', "", start)
    return "\r" if "\r" in unquoted and "\n" not in unquoted else "\n"


def read_content(path: StrPath, name: str, encoding: str | None) -> str:
    """All of a file, or of standard input for "-"."""
    with nullcontext(sys.stdin.buffer) if path == "-" else open_file(path) as stream:
        chunks, length = [], 0
        for chunk in decode_chunks(stream, name, encoding):
            chunks.append(chunk)
            if (length := length + len(chunk)) > MOST_CHARACTERS:
                raise InputError(
                    f"{name} is over the limit of {MOST_CHARACTERS:,} characters. Split it."
                )
    content = "".join(chunks)
    if (place := content.find(BAD_BYTES)) >= 0:
        line = 1 + len(re.findall(r"\r*\n|\r", content[:place]))
        raise undecodable(f"{name}, line {line}", encoding)
    return content
