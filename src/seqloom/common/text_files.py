"""Reads a text file as lines, exactly as they were written."""

import codecs
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from .errors import InputError, Option
from .files import StrPath as StrPath
from .files import open_file

MAX_CHARACTERS = 1_000_000  # in a line or a cell
MAX_FILE_CHARACTERS = 20_000_000  # in a file that is read whole
_WINDOW_BYTES = 2**17  # a few thousand sentences

# Text has no NUL, but UTF-16 that is read as UTF-8 has one beside each letter. `decode_chunks` also
# puts a NUL in place of undecodable bytes, so one search finds the line of either fault.
BAD_BYTES = "\0"


def read_lines(path: StrPath, encoding: str | None = None) -> list[str]:
    return [line for window in read_windows(path, encoding) for line in window]


def read_windows(path: StrPath, encoding: str | None = None) -> Iterator[list[str]]:
    """Yield a file's lines, a few thousand at a time."""
    with open_file(path) as stream:
        yield from decode_windows(stream, str(path), encoding)


def decode_windows(stream: Any, name: str, encoding: str | None = None) -> Iterator[list[str]]:
    """Yield the lines of a binary stream that have arrived, without waiting for more.

    Only one kind of line end counts in a file. Splitting at a stray CR or at U+2028 too would
    misalign two files.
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
    """Yield the text as it arrives. The first undecodable bytes become `BAD_BYTES`."""
    try:
        "".encode(encoding or "utf-8")  # also refuses codecs that aren't for text, such as hex
        decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
        while chunk := stream.read1(_WINDOW_BYTES):
            yield _decode(decoder, chunk)
        yield _decode(decoder, b"")
    except LookupError as error:
        raise InputError(
            "%s is unknown. Give one such as utf-8, utf-16 or cp1252.", Option("encoding", encoding)
        ) from error
    except UnicodeError as error:  # UTF-16 without its byte-order mark
        raise undecodable(f"{name}, line 1", encoding) from error


def _decode(decoder: codecs.IncrementalDecoder, chunk: bytes) -> str:
    _, state = decoder.getstate()
    try:
        return decoder.decode(chunk, final=not chunk)
    except UnicodeDecodeError as error:
        # The caller needs the text around the fault to tell its line.
        decoder.setstate((b"", state))  # `error.object` includes the bytes that were buffered
        decoder.errors = "replace"
        before, after = error.object[: error.start], error.object[error.end :]
        return decoder.decode(before) + BAD_BYTES + decoder.decode(after)


def undecodable(place: str, encoding: str | None) -> InputError:
    return InputError(
        "%s is not %s text. Name the file's encoding with %s, such as cp1252, utf-16 or utf-16-le, "
        "or save it as UTF-8 without NUL characters. A gzipped file's name must end in .gz.",
        *(place, encoding or "UTF-8", Option("encoding")),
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
    """Return LF, or CR if that is the only line end outside quoted cells, as on an old Mac."""
    unquoted = re.sub(r'"[^"]*"', "", start)
    return "\r" if "\r" in unquoted and "\n" not in unquoted else "\n"


def read_content(path: StrPath, name: str, encoding: str | None) -> str:
    """Read a whole file, or standard input if `path` is "-"."""
    with nullcontext(sys.stdin.buffer) if path == "-" else open_file(path) as stream:
        chunks, length = [], 0
        for chunk in decode_chunks(stream, name, encoding):
            chunks.append(chunk)
            if (length := length + len(chunk)) > MAX_FILE_CHARACTERS:
                raise InputError(
                    f"{name} is over the limit of {MAX_FILE_CHARACTERS:,} characters. Split it."
                )
    content = "".join(chunks)
    if (place := content.find(BAD_BYTES)) >= 0:
        line = 1 + len(re.findall(r"\r*\n|\r", content[:place]))
        raise undecodable(f"{name}, line {line}", encoding)
    return content
