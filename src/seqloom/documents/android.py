"""Android's string resources (strings.xml): strings, string arrays and plurals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from xml.parsers import expat

from seqloom.common.errors import InputError, Option
from seqloom.modeling.text.results import Translation, TranslationWarning, merge_warnings

from .android_strings import AndroidString
from .base import Edit, Options, spliced
from .messages import Messages, check_depth, is_changed, keyed_text

_START_TAG = re.compile(rb"""<(?:"[^"]*+"|'[^']*+'|[^"'>])*+>\s*+""")
_REFERENCE = re.compile(r"[@?][\w:./+-]+")  # to another resource
_ENCODING = re.compile(r"""\ufeff?<\?xml[^>]*?encoding\s*=\s*["'](?!(?i:utf-8))([^"']*)""")
_LISTS = ("string-array", "plurals")


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str]
    key: str
    start: int  # in bytes
    line: int
    children: int = 0


@dataclass(frozen=True)
class _Value:
    path: list[str]
    line: int
    start: int  # in characters
    end: int


class AndroidStrings(Messages):
    """A resource file. What has translatable="false" stays, and so does what <xliff:g> encloses."""

    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self.name, self._content = name, content
        self._values = _Reader(content, name).values
        self._strings = [AndroidString(content[value.start : value.end]) for value in self._values]
        self.texts = [
            keyed_text(string.text, value.line, value.path)
            for value, string in zip(self._values, self._strings, strict=True)
        ]

    def checked(self, translations: Sequence[Translation]) -> list[Translation]:
        """A string whose tags no longer nest stays as it is, since the file must remain XML."""
        checked = []
        for string, new in zip(self._strings, translations, strict=True):
            is_broken = string.written(new.text) is None
            if lost := string.markup if is_broken else string.lost_markup(new.text):
                named = {item for each in new.warnings for item in each.items}
                added = [TranslationWarning.of("lost_span", [x]) for x in lost if x not in named]
                new = replace(new, warnings=merge_warnings([*new.warnings, *added]), doubtful=True)
            checked.append(replace(new, text=string.text) if is_broken else new)
        return checked

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        found = zip(self._values, self._strings, self.texts, translations, strict=True)
        edits = [
            Edit(value.start, value.end, xml)
            for value, string, text, new in found
            if is_changed(text, new) and (xml := string.written(new.text))
        ]
        if declared := _ENCODING.match(self._content):
            edits.append(Edit(*declared.span(1), "utf-8"))
        return spliced(self._content, edits).encode()


class _Reader:
    """Finds the contents of the elements to translate."""

    def __init__(self, content: str, name: str) -> None:
        self.values: list[_Value] = []
        self._data, self._name = content.encode(), name
        self._open: list[_Element] = []
        self._bytes = self._characters = 0  # how far both are counted
        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.DefaultHandler = len  # with any handler here, entities aren't expanded
        try:
            self._parser.Parse(self._data, True)
        except expat.ExpatError as error:
            raise InputError(
                f"{name}, line {error.lineno}, column {error.offset + 1} is not XML: "
                f"{expat.ErrorString(error.code)}. Correct it. In a text, write &amp; and &lt;."
            ) from None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        line = self._parser.CurrentLineNumber
        check_depth(len(self._open) + 1, self._name, line)
        if not self._open and tag != "resources":
            raise InputError(
                "%s is XML, but has no Android <resources>. For plain lines, give %s.",
                *(self._name, Option("format", "text")),
            )
        index = self._open[-1].children if self._open else 0
        if self._open:
            self._open[-1].children += 1
        key = attributes.get("name") or attributes.get("quantity") or str(index)
        self._open.append(_Element(tag, attributes, key, self._parser.CurrentByteIndex, line))

    def _end(self, tag: str) -> None:
        path, element = self._open[1:], self._open.pop()
        if not _is_translatable(path):
            return
        start_tag = _START_TAG.match(self._data, element.start)
        assert start_tag is not None
        xml = self._data[start_tag.end() : self._parser.CurrentByteIndex].rstrip().decode()
        if xml and not _REFERENCE.fullmatch(xml):
            self._characters += len(self._data[self._bytes : start_tag.end()].decode())
            self._bytes, start = start_tag.end(), self._characters
            self.values.append(_Value([e.key for e in path], element.line, start, start + len(xml)))


def _is_translatable(path: list[_Element]) -> bool:
    match path:
        case [only]:
            is_string = only.tag == "string" or only.attributes.get("type") == "string"
        case [parent, item]:
            is_string = parent.tag in _LISTS and item.tag == "item"
        case _:
            return False
    return is_string and all(each.attributes.get("translatable") != "false" for each in path)
