"""Formats that would be ruined as plain lines, and that no module here reads."""

import logging
import re
from typing import NamedTuple

from seqloom.common.errors import InputError, Option

logger = logging.getLogger(__name__)


class _Format(NamedTuple):
    what: str
    remedy: str
    syntax: str  # a pattern that the start of such a file has, and plain lines don't


_AS_DOCX, _AS_XLIFF = "Save it as .docx", "Export its texts as XLIFF or PO"
_AS_MARKDOWN = "Convert it to Markdown or HTML"

_BINARY = r"\0|\A(?:%PDF|PK\x03\x04|\{\\rtf)"
_XML, _JSON = r"\A\s*+<[?!\w]", r"\A\s*+[{\[]\s*+[\"{\[]"
_CODE = r"[{}] *+$|[)\"'\w];$|^(?:def|import|from \S++ import) |^[\w.\"-][^=\n]{0,80}+=|\A<[?\w]"
# In prose, a space follows a comma, unless it is within a number.
_ROW = r"(?>[^\n]*?(?:(?<!\d)[,;](?![\"']?\s)|[,;][^\s\d\"']|\d[,;]\"\w))[^\n]*+"

# No extension here is a language's usual code, as in corpus.cs or corpus.pl.
_BY_EXTENSIONS = {
    "pdf": ("a PDF", "Translate the document that it was made from", _BINARY),
    "doc rtf": ("an old Word or RTF document", _AS_DOCX, _XML),
    "odt ott fodt pages": ("an OpenDocument or Pages text", _AS_DOCX, _XML),
    "pptx ppt odp": ("a presentation", _AS_XLIFF, _BINARY),
    "xlsx xls ods parquet": ("a table", "Save the column to translate as plain lines", _XML),
    "csv": ("a table", "Save the column to translate as plain lines", rf"\A{_ROW}\n{_ROW}"),
    "jsonl ndjson": ("JSON Lines", "Save the field to translate as plain lines", _JSON),
    "epub": ("an EPUB book", "Unpack it, and translate its folder with the format html", _BINARY),
    "zip tar tgz 7z": ("an archive", "Unpack it, and translate its folder", _BINARY),
    "tex": ("LaTeX", _AS_MARKDOWN, r"\\[a-z]{2,20}+[{\[]"),
    "rst": ("reStructuredText", _AS_MARKDOWN, r"^\.\. \S|::$|:\w++:`"),
    "adoc asciidoc": ("AsciiDoc", _AS_MARKDOWN, r"^(?:\[source|:[\w-]++:|\w++::\S)"),
    "mdx rmd qmd": ("Markdown mixed with code", _AS_MARKDOWN, r"^(?:```|import |export |\w++: )"),
    "ipynb": ("a notebook", _AS_MARKDOWN, _JSON),
    "ass ssa sbv ttml dfxp": (
        *("a format of subtitles", "Convert it to SubRip or WebVTT"),
        rf"{_XML}|^\[Script Info\]|^\d++:\d\d:\d\d\.",
    ),
    "properties strings stringsdict xcstrings resx ftl": ("a message file", _AS_XLIFF, _CODE),
    "tmx": ("a translation memory", "Save its sources as plain lines", _XML),
    "idml svg": ("a layout or a drawing", _AS_XLIFF, _XML),
    "css scss": ("a style sheet", "Translate the pages that use it", _CODE),
    "js jsx tsx vue py php java cpp ini toml": ("source code or settings", _AS_XLIFF, _CODE),
}
UNHANDLED = {
    extension: _Format(*format)
    for extensions, format in _BY_EXTENSIONS.items()
    for extension in extensions.split()
}


def check_is_plain(name: str, extension: str, start: str) -> None:
    """Refuse a file whose `start` confirms its extension. Plain lines may have any name."""
    what, remedy, syntax = UNHANDLED[extension]
    start = start.removeprefix("\ufeff").replace("\r\n", "\n")
    if re.search(f"{_BINARY}|{syntax}", start, re.MULTILINE):
        raise refusal(name, what, remedy)
    if start:
        logger.warning(
            "%s is named as %s, but is translated as plain lines. If that is right, give %s.",
            *(name, what, Option("format", "text")),
        )


def refusal(name: str, what: str, remedy: str = _AS_XLIFF) -> InputError:
    return InputError(
        "%s is %s, which seqloom doesn't translate. %s, or give %s if it is plain lines.",
        *(name, what, remedy, Option("format", "text")),
    )
