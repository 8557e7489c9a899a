"""Chooses the format of a file to translate, by its name or by the user's option, and opens it."""

import re
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath, open_file, suffix_of
from seqloom.common.text_files import decode_chunks, read_content

from .base import Document, Options
from .text_lines import TextLines
from .unhandled import UNHANDLED, check_is_plain, refusal
from .wrapped_lines import WrappedText

Format = type[Document]

# For each format's name: its class, and its further extensions. Plain text needs none of these
# modules, so each is imported on first use.
_CLASSES = {
    "html": ("markup.html_page.HtmlPage", "htm", "xhtml"),
    "markdown": ("markup.markdown.Markdown", "md"),
    "docx": ("markup.docx.WordDocument", "docm", "dotx", "dotm"),
    "xliff": ("markup.xliff.Xliff", "xlf", "sdlxliff", "mqxliff", "mxliff"),
    "po": ("po.Catalogue", "pot"),
    "json": ("json_messages.JsonMessages", "jsonc", "arb"),
    "yaml": ("yaml_messages.YamlMessages", "yml"),
    "android": ("android.AndroidStrings",),
    "srt": ("srt.Subtitles",),
    "vtt": ("vtt.WebVtt",),
}
_FORMATS = {each: name for name, (_, *further) in _CLASSES.items() for each in (name, *further)}
_BY_ROOT = {"resources": "android", "xliff": "xliff", "html": "html"}
_DECLARATION = re.compile(r"\ufeff?\s*<(?:\?xml\s|!doctype html)", re.IGNORECASE)
# Programs read these files, which often lie beside a site's pages.
_SETTINGS = re.compile(
    r"(?:robots|ads|security|CMakeLists|requirements[\w-]*)\.txt"
    r"|(?:package|package-lock|composer|manifest|[jt]sconfig)\.json"
    r"|(?:_?config|_toc|mkdocs|hugo|pubspec|docker-compose|pnpm-lock)\.ya?ml"
)
_MARKUP = re.compile(r"[^<]*+<")
_ELEMENT_OR_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]++:)?([\w.-]++)", re.DOTALL)


def name_of(input: StrPath | None) -> str:
    """What messages call the input. `None` stands for texts that were given in Python."""
    return "texts" if input is None else "standard input" if input == "-" else str(input)


@dataclass(frozen=True)
class Reading:
    """The user's options for reading the input."""

    format: str | None = None
    encoding: str | None = None
    join_lines: bool = False

    def __post_init__(self) -> None:
        if self.format is not None and self.format.lower() not in ("text", *_FORMATS):
            choices = ", ".join(["text", *_CLASSES])
            raise InputError(
                "%s must be one of %s, but is %r.", Option("format"), choices, self.format
            )

    def format_of(self, input: StrPath | None) -> Format | None:
        """Return `None` for plain lines, which are translated as they arrive."""
        format = _FORMATS.get(self.format.lower()) if self.format else self._recognised(input)
        if format and self.join_lines:
            raise InputError(
                "%s is for plain text, and %s is %s. Leave it out.",
                *(Option("join_lines"), name_of(input), format),
            )
        if input is None and (format or self.join_lines):
            option = Option("format", self.format) if format else Option("join_lines")
            raise InputError("%s applies only to files. Give a file as the input.", option)
        return WrappedText if self.join_lines else _class_of(format)

    def format_in_folder(self, path: Path) -> Format | None:
        """Return `None` for a file that is not translated."""
        if _SETTINGS.fullmatch(path.name):
            return None
        extension = path.suffix.lower()[1:]
        format = _BY_ROOT.get(self._root(path)) if extension == "xml" else _FORMATS.get(extension)
        wanted = self.format and self.format.lower()
        if extension == "txt" and wanted in (None, "text"):
            return WrappedText if self.join_lines else TextLines
        return _class_of(format) if wanted is None or _FORMATS.get(wanted) == format else None

    def open(self, input: StrPath, format: Format, options: Options) -> Document:
        name = name_of(input)
        parse: Any = format
        if format.is_archive:
            return parse(_read_archive(input), name, options)
        return parse(read_content(input, name, self.encoding), name, options)

    def _recognised(self, input: StrPath | None) -> str | None:
        if input is None or input == "-":
            return None
        extension = suffix_of(input)[1:]
        if extension in _FORMATS or extension == "txt":
            return _FORMATS.get(extension)
        start = self._start(input)
        if extension in UNHANDLED:
            check_is_plain(str(input), extension, start)
        if not (_MARKUP if extension == "xml" else _DECLARATION).match(start):
            return None
        if (root := self._root(input)) not in _BY_ROOT:
            read_content(input, str(input), self.encoding)  # a wrong path or encoding comes first
            raise refusal(str(input), f"XML with the root <{root}>" if root else "XML")
        return _BY_ROOT[root]

    def _root(self, path: StrPath) -> str:
        names = _ELEMENT_OR_COMMENT.findall(self._start(path))
        return next(filter(None, names), "").lower()

    def _start(self, path: StrPath) -> str:
        """A file's first characters. Those of a pipe would be lost for the translation."""
        if not Path(path).is_file() or str(path).startswith("/dev/"):
            return ""
        with open_file(path) as stream:
            return next(decode_chunks(stream, str(path), self.encoding))


def _class_of(format: str | None) -> Format | None:
    if format is None:
        return None
    module, _, name = _CLASSES[format][0].rpartition(".")
    return getattr(import_module(f".{module}", __package__), name)


def _read_archive(input: StrPath) -> bytes:
    from .markup.docx import MAX_ARCHIVE_BYTES

    with nullcontext(sys.stdin.buffer) if input == "-" else open_file(input) as stream:
        data = stream.read(MAX_ARCHIVE_BYTES + 1)
    if len(data) > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"{name_of(input)} is over the limit of {MAX_ARCHIVE_BYTES // 10**6} MB. Split it, or "
            "compress its pictures."
        )
    return data
