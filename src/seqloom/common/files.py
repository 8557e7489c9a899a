"""Opens a user's file, and refuses one that would expand without bounds."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader
from pathlib import Path

from .errors import InputError

StrPath = str | os.PathLike[str]

# A compressed file may expand to the greater of these. Text shrinks about fourfold, XML tenfold.
MAX_EXPANDED_BYTES = 100_000_000
MAX_EXPANSION = 100


def suffix_of(path: StrPath) -> str:
    """The ending that names the format, such as ".csv" for "Pairs.CSV.gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_file(path: StrPath) -> Iterator[BufferedIOBase]:
    """The bytes of a file or a pipe, or what a gzip file holds."""
    try:
        with Path(path).open("rb") as stream:
            is_gzip = stream.seekable() and stream.peek(2).startswith(b"\x1f\x8b")
            yield _gunzipped(stream, path) if is_gzip else stream
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def check_expansion(path: StrPath, compressed: int, expanded: int) -> None:
    if expanded > max(MAX_EXPANDED_BYTES, MAX_EXPANSION * compressed):
        raise InputError(
            f"{path} expands past the limit of {MAX_EXPANDED_BYTES // 10**6} MB and "
            f"{MAX_EXPANSION} times its size. If you trust it, save it as uncompressed text."
        )


def damaged(path: StrPath, kind: str, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return InputError(f"Can't read {path} as {kind} ({cause}). Save or fetch it again.")


def _gunzipped(stream: BufferedReader, path: StrPath) -> gzip.GzipFile:
    """A dry run takes little time beside the parsing, and finds a bomb or a cut before it."""
    contents = gzip.GzipFile(fileobj=stream)
    try:
        while contents.read(2**20):
            check_expansion(path, stream.tell(), contents.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise damaged(path, "gzip", error) from error
    contents.seek(0)
    return contents
