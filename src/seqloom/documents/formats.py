"""Tells which kind of file is to be translated."""

from collections.abc import Callable

from seqloom.configuration.errors import InputError
from seqloom.training.files import StrPath, suffix_of

from .catalogue import Catalogue
from .document import Document, read_content
from .subtitles import Subtitles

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
