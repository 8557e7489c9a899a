"""Parses XML into elements that know their positions, so that a file can be edited in place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from seqloom.common.errors import InputError

from ..base import MAX_DEPTH, Edit

_TAG = re.compile(r"""<([^\s>]++)(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_DECLARED_ENCODING = re.compile(r"""\ufeff?<\?xml[^<>]*?\sencoding\s*=\s*["']([\w.-]+)""")


@dataclass(eq=False, slots=True)
class Element:
    name: str  # without its prefix
    prefix: str  # such as "w:"
    namespace: str
    attributes: dict[str, str]  # by their names without prefixes
    line: int
    start_tag: range
    end_tag: range = range(0)  # empty for <a/>
    nodes: list["Element | str"] = field(default_factory=list)

    @property
    def extent(self) -> range:
        return range(self.start_tag.start, self.end_tag.stop)

    @property
    def inside(self) -> range:
        return range(self.start_tag.stop, self.end_tag.start)

    @property
    def children(self) -> list["Element"]:
        return [node for node in self.nodes if isinstance(node, Element)]

    @property
    def text(self) -> str:
        return "".join(node if isinstance(node, str) else node.text for node in self.nodes)

    def child(self, name: str) -> "Element | None":
        return next((each for each in self.children if each.name == name), None)

    def descendants(self) -> Iterator["Element"]:
        waiting = self.children[::-1]
        while waiting:
            yield (element := waiting.pop())
            waiting += element.children[::-1]


def parse_xml(content: str, name: str) -> Element:
    """Return the root. No DTD is loaded, and a file that defines entities is refused."""
    return _Parser(content, name).parse()


def escaped(text: str) -> str:
    return escape(text, {"\r": "&#13;"})


def with_attributes(start_tag: str, attributes: dict[str, str | None]) -> str:
    """Set attributes in a start tag, or remove those that are `None`. All else stays."""
    new = dict(attributes)

    def changed(found: re.Match[str]) -> str:
        if found[1] not in new:
            return found[0]
        value = new.pop(found[1])
        return "" if value is None else found[0].removesuffix(found[2]) + quoteattr(value)

    tag = _ATTRIBUTE.sub(changed, start_tag)
    end = len(tag[:-1].removesuffix("/").rstrip())
    added = (f" {key}={quoteattr(value)}" for key, value in new.items() if value is not None)
    return tag[:end] + "".join(added) + tag[end:]


def attribute_extent(content: str, element: Element, name: str) -> range:
    """Where the value of one of the element's attributes is, with its quotation marks."""
    attributes = _ATTRIBUTE.finditer(content, element.start_tag.start, element.start_tag.stop)
    return next(range(*each.span(2)) for each in attributes if each[1].split(":")[-1] == name)


def declaration_edits(content: str) -> list[Edit]:
    """Make the XML declaration name UTF-8, in which the file is written."""
    found = _DECLARED_ENCODING.match(content)
    return [Edit(*found.span(1), "UTF-8")] if found and found[1].upper() != "UTF-8" else []


class _Parser:
    def __init__(self, content: str, name: str) -> None:
        self._content, self._bytes, self._name = content, content.encode(), name
        self._byte = self._character = 0
        self._open = [Element("", "", "", {}, 0, range(0))]
        self._expat = parser = expat.ParserCreate("utf-8", " ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda text: self._open[-1].nodes.append(text)
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    def parse(self) -> Element:
        try:
            self._expat.Parse(self._bytes, True)
        except expat.ExpatError as error:
            problem = expat.ErrorString(error.code)
            raise InputError(
                f"{self._name}, line {error.lineno} is not XML: {problem}. Correct it there."
            ) from None
        return self._open[0].children[0]

    def _tag(self) -> re.Match[str]:
        """The tag that expat is at. It counts bytes, and the file is edited as characters."""
        byte = self._expat.CurrentByteIndex
        self._character += len(self._bytes[self._byte : byte].decode())
        self._byte = byte
        found = _TAG.match(self._content, self._character)
        assert found
        return found

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        line, tag = self._expat.CurrentLineNumber, self._tag()
        if len(self._open) > MAX_DEPTH:
            raise InputError(
                f"{self._name}, line {line} nests over the limit of {MAX_DEPTH} elements. "
                "Simplify it there."
            )
        namespace, _, name = name.rpartition(" ")
        prefix = tag[1][: tag[1].find(":") + 1]
        attributes = {key.rpartition(" ")[2]: value for key, value in attributes.items()}
        element = Element(name, prefix, namespace, attributes, line, range(*tag.span()))
        self._open[-1].nodes.append(element)
        self._open.append(element)

    def _end(self, name: str) -> None:
        element = self._open.pop()
        end = element.start_tag.stop
        is_empty = self._content[end - 2] == "/"
        element.end_tag = range(end, end) if is_empty else range(*self._tag().span())

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise InputError(
            f"{self._name}, line {self._expat.CurrentLineNumber} has the XML entity &{name};, "
            "which isn't read. Write out its text."
        )
