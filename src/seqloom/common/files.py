"""Opens a user's file, and limits how far a compressed file may expand."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from .errors import InputError

StrPath = str | os.PathLike[str]

# A compressed file may expand to the greater of these. Text shrinks about fourfold, XML tenfold.
MAX_EXPANDED_BYTES = 100_000_000
MAX_EXPANSION = 100


def suffix_of(path: StrPath) -> str:
    """Return the extension that names the format, such as ".csv" for "Pairs.CSV.gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_file(path: StrPath, decompress: bool = True) -> Iterator[BufferedIOBase]:
    """Open a file or a pipe for reading bytes. A file whose name ends in .gz is decompressed."""
    try:
        if decompress and Path(path).suffix.lower() == ".gz":
            _check_gzip(path)
            with gzip.open(path) as contents:
                yield contents
        else:
            with Path(path).open("rb") as stream:
                yield stream
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def check_expansion(path: StrPath, compressed: int, expanded: int) -> None:
    if expanded > max(MAX_EXPANDED_BYTES, MAX_EXPANSION * compressed):
        raise InputError(
            f"{path} expands past the limit of {MAX_EXPANDED_BYTES // 10**6} MB and "
            f"{MAX_EXPANSION} times its size. If you trust it, save it as uncompressed text."
        )


def damaged(path: StrPath, kind: str, error: Exception) -> InputError:
    return InputError(f"Can't read {path} as {kind} ({first_line(error)}). Save or fetch it again.")


def first_line(error: BaseException) -> str:
    """Shorten a library's error so that it fits inside a one-line message."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def _check_gzip(path: StrPath) -> None:
    """Refuse a damaged or oversized file before parsing it, which takes much longer."""
    with Path(path).open("rb") as compressed, gzip.open(compressed) as contents:
        if not compressed.seekable():
            raise InputError(f"{path} is a pipe. Decompress it first, as with zcat.")
        try:
            while contents.read(2**20):
                check_expansion(path, compressed.tell(), contents.tell())
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise damaged(path, "gzip", error) from error
