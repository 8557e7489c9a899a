"""Chooses the format of a file to translate, by its extension or by the user's option."""

from collections.abc import Callable

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath, suffix_of
from seqloom.common.text_files import read_content

from .base import Document, Options
from .po import Catalogue
from .srt import Subtitles

_FORMATS: dict[str, Callable[[str, str, Options], Document]] = {
    "srt": Subtitles,
    "po": Catalogue,
    "pot": Catalogue,
}


def open_document(
    path: StrPath | None, name: str, format: str | None, encoding: str | None, options: Options
) -> Document | None:
    """Read and parse a document. Return `None` if the input is plain lines of text."""
    if format is not None and format.lower() not in ("text", *_FORMATS):
        raise InputError("%s must be text, srt or po, but is %r.", Option("format"), format)
    kind = _FORMATS.get((format or suffix_of(name)[1:]).lower())
    if kind is None:
        return None
    if path is None:
        raise InputError(f"The format {format} applies only to files. Give a file as the input.")
    return kind(read_content(path, name, encoding), name, options)
