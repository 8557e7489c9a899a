"""Reads the inline elements of an XLIFF source as tags.

They are spelled as `corpus/formats/xliff.py` reads them, so that a memory in XLIFF matches.
"""

import re
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import quoteattr

from seqloom.corpus.formats.xliff import LAYOUT

from .tags import Parts, Tag, TagKind
from .xml_tree import Element

_AROUND_TEXT = ("g", "pc", "mrk")
_STARTS, _ENDS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_LINE_BREAKS = ("lb", "x-br", "xlf:lb")


def original_data(unit: Element) -> dict[str, str]:
    """The original's markup, to which a unit's tags refer in version 2."""
    data = unit.child("originalData")
    return {each.attributes.get("id", ""): each.text for each in data.children} if data else {}


def source_parts(source: Element, data: Mapping[str, str], keeps_spaces: bool) -> Parts:
    started: dict[str | None, Tag] = {}

    def read(parent: Element) -> Iterator[str | Tag]:
        for node in parent.nodes:
            if isinstance(node, str):
                yield node if keeps_spaces else LAYOUT.sub(" ", node)
            elif node.name in _AROUND_TEXT and node.nodes and not _is_protected(node):
                opener, closer = _pair(node, data)
                yield from (opener, *read(node), closer)
            else:
                yield _single_tag(node, data, started)

    return [*read(source)]


def _is_protected(element: Element) -> bool:
    attributes = element.attributes
    return attributes.get("mtype") == "protected" or attributes.get("translate") == "no"


def _pair(element: Element, data: Mapping[str, str]) -> tuple[Tag, Tag]:
    if element.attributes.get("mtype") == "seg":
        return Tag(TagKind.BREAK, (element.start_tag,)), Tag(TagKind.BREAK, (element.end_tag,))
    start = _original(element, data, "Start") or f"<{_name_and_id(element)}>"
    end = _original(element, data, "End") or f"</{element.name}>"
    opener = Tag(TagKind.OPEN, (element.start_tag,), start)
    return opener, Tag(TagKind.CLOSE, (element.end_tag,), end, opener)


def _single_tag(element: Element, data: Mapping[str, str], started: dict[str | None, Tag]) -> Tag:
    """`started` has the start tags so far, by the id with which an end tag refers to them."""
    attributes, markup = element.attributes, (element.extent,)
    spelling = element.text or _original(element, data) or f"<{_name_and_id(element)}/>"
    key = attributes.get("startRef") or attributes.get("rid") or attributes.get("id")
    # Angular writes a pair as <x id="START_LINK"/> and <x id="CLOSE_LINK"/>.
    angular = re.fullmatch(r"(START|CLOSE)_(.+?)(?:_\d+)?", key or "")
    role, key = angular.groups() if angular else (None, key)
    if element.name in _STARTS or role == "START":
        started[key] = Tag(TagKind.OPEN, markup, spelling)
        return started[key]
    if element.name in _ENDS or role == "CLOSE":
        return Tag(TagKind.CLOSE, markup, spelling, started.pop(key, None))
    is_break = (attributes.get("ctype") or attributes.get("subType")) in _LINE_BREAKS
    if is_break or element.name == "it" or attributes.get("mtype") == "seg":
        return Tag(TagKind.BREAK, markup, spelling)
    return Tag(TagKind.WORD, markup, spelling)


def _original(element: Element, data: Mapping[str, str], end: str = "") -> str:
    attributes = element.attributes
    found = data.get(attributes.get(f"dataRef{end}", "")) or attributes.get(f"disp{end}")
    return found or attributes.get("equiv-text", "")


def _name_and_id(element: Element) -> str:
    id = element.attributes.get("id")
    return f"{element.name} id={quoteattr(id)}" if id else element.name
