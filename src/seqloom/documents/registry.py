"""Tells which kind of file is to be translated."""

from collections.abc import Callable

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath, suffix_of
from seqloom.common.text_files import read_content

from .base import Document
from .po import Catalogue
from .srt import Subtitles

_FORMATS: dict[str, Callable[[str, str], Document]] = {
    "srt": Subtitles,
    "po": Catalogue,
    "pot": Catalogue,
}


def open_document(
    path: StrPath | None, name: str, format: str | None, encoding: str | None
) -> Document | None:
    """`None` for plain lines of text."""
    if format is not None and format.lower() not in ("text", *_FORMATS):
        raise InputError(f"--format must be text, srt or po, but is {format!r}.")
    kind = _FORMATS.get((format or suffix_of(name)[1:]).lower())
    if kind is None:
        return None
    if path is None:
        raise InputError(f"The format {format} is that of a file. Give one as the input.")
    return kind(read_content(path, name, encoding), name)
