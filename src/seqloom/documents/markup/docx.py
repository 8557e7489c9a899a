"""Word documents. The body, headers, footers and notes change, and all other parts stay."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import PurePosixPath
from typing import NamedTuple

from seqloom.common.errors import InputError
from seqloom.common.files import first_line
from seqloom.modeling.text.results import Translation

from ..base import Options, Place, Text
from .docx_alt_text import AltText, alt_texts
from .docx_paragraph import WordParagraph
from .passages import Rewriter
from .tagged_text import TaggedDocument
from .xml_tree import parse_xml

MAX_ARCHIVE_BYTES = 200_000_000  # packed, and unpacked
MAX_XML_BYTES = 50_000_000  # in the parts that are translated
MAX_PARTS = 10_000

_CONTENT_TYPES = "[Content_Types].xml"
_BODY_TYPES = (
    *("wordprocessingml.document.main+xml", "wordprocessingml.template.main+xml"),
    *("document.macroEnabled.main+xml", "template.macroEnabledTemplate.main+xml"),
)
_OTHER_TYPES = tuple(
    f"wordprocessingml.{kind}+xml" for kind in ("header", "footer", "footnotes", "endnotes")
)
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


class _Part(NamedTuple):
    name: str
    content: str
    passages: list[WordParagraph | AltText]


class WordDocument(TaggedDocument):
    is_archive = True
    unit = "paragraph"

    def __init__(self, data: bytes, name: str, options: Options = Options()) -> None:
        self._name = name
        self._members = _unpacked(data, name)
        self._files = {member.filename: content for member, content in self._members}
        bodies, others = self._names(_BODY_TYPES), self._names(_OTHER_TYPES)
        if not bodies:
            raise InputError(f"{name} holds no Word document. Save it from Word as .docx.")
        if sum(len(self._files[part]) for part in (*bodies, *others)) > MAX_XML_BYTES:
            raise InputError(
                f"{name} has more text than the limit of {MAX_XML_BYTES // 10**6} MB of XML. "
                "Split the document."
            )
        self._parts = [self._part(part) for part in (*bodies, *others)]
        self.tagged = [passage for part in self._parts for passage in part.passages]
        self.texts = [text for part in self._parts for text in _texts(part, part.name in bodies)]

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        remaining = iter(translations)
        changed = {
            part.name: Rewriter(part.content, zip(part.passages, remaining, strict=False)).whole()
            for part in self._parts
        }
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for member, content in self._members:
                is_changed = member.filename in changed
                archive.writestr(copy(member), changed[member.filename] if is_changed else content)
        return packed.getvalue()

    def _names(self, content_types: tuple[str, ...]) -> list[str]:
        if _CONTENT_TYPES not in self._files:
            return []
        root = parse_xml(self._decoded(_CONTENT_TYPES), f"{self._name}, {_CONTENT_TYPES}")
        typed = [e.attributes for e in root.children]
        typed = [each for each in typed if each.get("ContentType", "").endswith(content_types)]
        names = {each.get("PartName", "").lstrip("/").lower() for each in typed}
        if any("Extension" in each for each in typed):  # as the Open XML SDK declares the body
            names.add("word/document.xml")
        return [name for name in self._files if name.lower() in names]

    def _decoded(self, part: str) -> str:
        try:
            return self._files[part].decode()
        except UnicodeDecodeError:
            raise InputError(f"{self._name}, {part} is not UTF-8. Save it again in Word.") from None

    def _part(self, name: str) -> _Part:
        content = self._decoded(name)
        root = parse_xml(content, f"{self._name}, {name}")
        passages: list[WordParagraph | AltText] = []
        for element in root.descendants():
            passages += alt_texts(element, content)
            is_paragraph = element.name == "p" and element.namespace == root.namespace
            if is_paragraph and (paragraph := WordParagraph(element, content)).has_text:
                passages.append(paragraph)
        return _Part(name, content, passages)


def _texts(part: _Part, is_body: bool) -> Iterator[Text]:
    """Word shows no numbers of paragraphs, so a place has the first words too."""
    where = "" if is_body else f"{PurePosixPath(part.name).stem}: "
    number = 0
    for passage in part.passages:
        if isinstance(passage, WordParagraph):
            number, kind, text = number + 1, "", passage.plain_text
        else:
            kind, text = "alt text ", passage.source
        start = " ".join(text.split()[:4])[:30]
        yield Text(passage.source, Place(max(number, 1), f'{where}{kind}"{start}"'))


def _unpacked(data: bytes, name: str) -> list[tuple[zipfile.ZipInfo, bytes]]:
    if data.startswith(_OLE_SIGNATURE):
        raise InputError(
            f"{name} has a password, or is in Word's old format. Save it as .docx without one."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if len(members) > MAX_PARTS or sum(m.file_size for m in members) > MAX_ARCHIVE_BYTES:
                raise InputError(
                    f"{name} unpacks past the limit of {MAX_ARCHIVE_BYTES // 10**6} MB or "
                    f"{MAX_PARTS:,} parts. Split it, or compress its pictures."
                )
            return [(member, _read(archive, member)) for member in members]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(
            f"Can't read {name} as a Word document ({first_line(error)}). Save or fetch it again."
        ) from error


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unpack no more than the size that the archive states, even if that is wrong."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("Word doesn't use this compression")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)
