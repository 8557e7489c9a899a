"""Reads a Word paragraph as text and tags, and writes its translation as runs.

Word has no nested formatting: each run has its own properties. Those that cover most of the text
count as plain, and each stretch with other properties becomes a pair of tags.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from .passages import Markup, Passage
from .tags import Parts, Tag, TagKind, has_letters, plain_text
from .xml_tree import Element, escaped

_CHARACTERS = {"noBreakHyphen": "\u2011", "softHyphen": ""}
_CACHED = ("proofErr", "lastRenderedPageBreak")  # Word computes these again
_INVISIBLE_PROPERTIES = ("lang", "noProof")
_CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo")
_KINDS = {
    **dict.fromkeys(("br", "cr", "tab", "ptab", "oMathPara"), TagKind.BREAK),
    **dict.fromkeys(("sym", "oMath", "fldSimple", "ruby", "pgNum"), TagKind.WORD),
    **dict.fromkeys(("del", "moveFrom"), TagKind.HIDDEN_START),
    "commentReference": TagKind.HIDDEN_END,
}


@dataclass(frozen=True)
class _Format:
    """A run's properties. Two formats are equal if they look the same."""

    appearance: frozenset[tuple[str, ...]] = frozenset()
    xml: str = field(default="", compare=False)


@dataclass(frozen=True)
class _Words:
    text: str
    format: _Format
    markup: tuple[range | str, ...]  # as a run of its own


_Item = _Words | Tag


class WordParagraph(Passage):
    def __init__(self, paragraph: Element, content: str) -> None:
        self._prefix = paragraph.prefix
        children = [child for child in paragraph.children if child.name != "pPr"]
        items = [*_Reader(content).read(children)]
        self._formats = _plain_formats(items)  # by the tag that opens them
        parts = [*self._parts(items)]
        self.has_text, self.plain_text = has_letters(parts), plain_text(parts)
        start = children[0].extent.start if children else paragraph.inside.stop
        super().__init__(parts, range(start, paragraph.inside.stop))

    def _parts(self, items: list[_Item]) -> Iterator[str | Tag]:
        for (scope, format), group in groupby(_in_scopes(items), _scope_and_format):
            stretch = [item.text if isinstance(item, _Words) else item for _, item in group]
            if format is None or format == self._formats[scope]:
                yield from stretch
            else:
                self._formats[opener := Tag(TagKind.OPEN, ())] = format
                yield from (opener, *stretch, Tag(TagKind.CLOSE, (), opener=opener))

    def written(self, parts: Parts, markup: Markup) -> str:
        pieces, formats = [], [self._formats.get(None, _Format())]
        for part in parts:
            if isinstance(part, str):
                pieces.append(self._run(part, formats[-1]))
                continue
            pieces.append(markup(part))
            if part.kind is TagKind.OPEN:
                formats.append(self._formats.get(part, formats[-1]))
            elif part.kind is TagKind.CLOSE:
                formats.pop()
        return "".join(pieces)

    def _run(self, text: str, format: _Format) -> str:
        w, text = self._prefix, escaped(re.sub(r"[\t\r\n]+", " ", text))
        return f'<{w}r>{format.xml}<{w}t xml:space="preserve">{text}</{w}t></{w}r>'


def _in_scopes(items: list[_Item]) -> Iterator[tuple[Tag | None, _Item]]:
    """Yield each item with the innermost tag around it, such as a link."""
    scopes: list[Tag | None] = [None]
    for item in items:
        yield scopes[-1], item
        if isinstance(item, Tag) and item.kind is TagKind.OPEN:
            scopes.append(item)
        elif isinstance(item, Tag) and item.kind is TagKind.CLOSE:
            scopes.pop()


def _scope_and_format(pair: tuple[Tag | None, _Item]) -> tuple[Tag | None, _Format | None]:
    scope, item = pair
    return scope, item.format if isinstance(item, _Words) else None


def _plain_formats(items: list[_Item]) -> dict[Tag | None, _Format]:
    lengths: dict[Tag | None, Counter[_Format]] = defaultdict(Counter)
    for scope, item in _in_scopes(items):
        if isinstance(item, _Words):
            lengths[scope][item.format] += len(item.text)
    return {scope: counts.most_common(1)[0][0] for scope, counts in lengths.items()}


@dataclass(frozen=True)
class _FieldMark:
    """A field is: "begin", its instruction, "separate", its result, "end"."""

    role: str
    tag: Tag
    instruction: str = ""


class _Reader:
    def __init__(self, content: str) -> None:
        self._content = content

    def read(self, elements: list[Element]) -> Iterator[_Item]:
        """Read siblings. A field may span paragraphs, and then its marks stay as breaks."""
        pending: list[_Item | _FieldMark] = []
        depth = 0
        for item in (item for element in elements for item in self._items(element)):
            pending.append(item)
            role = item.role if isinstance(item, _FieldMark) else ""
            depth += (role == "begin") - (role == "end")
            if depth <= 0:
                yield from _field(pending) if pending[1:] else _with_marks_as_breaks(pending)
                pending, depth = [], 0
        yield from _with_marks_as_breaks(pending)

    def _items(self, element: Element) -> Iterator[_Item | _FieldMark]:
        if element.name == "r":
            yield from self._run_items(element)
        elif (inner := _contents(element)) is not None:
            before = range(element.extent.start, inner[0].extent.start)
            after = range(inner[-1].extent.stop, element.extent.stop)
            opener = Tag(TagKind.OPEN, (before,), is_link=element.name == "hyperlink")
            yield from (opener, *self.read(inner), Tag(TagKind.CLOSE, (after,), opener=opener))
        elif element.name not in _CACHED:
            yield Tag(_kind(element), (element.extent,))

    def _run_items(self, run: Element) -> Iterator[_Item | _FieldMark]:
        format = self._format(run.child("rPr"))
        for child in run.children:
            tag = Tag(_kind(child), (run.start_tag, format.xml, child.extent, run.end_tag))
            if child.name == "t" or child.name in _CHARACTERS:
                if text := _CHARACTERS.get(child.name, child.text):
                    yield _Words(text.replace("\n", " "), format, tag.markup)
            elif child.name == "fldChar":
                yield _FieldMark(child.attributes.get("fldCharType", ""), tag)
            elif child.name == "instrText":
                yield _FieldMark("instruction", tag, child.text)
            elif child.name not in ("rPr", *_CACHED):
                yield tag

    def _format(self, properties: Element | None) -> _Format:
        if properties is None:
            return _Format()
        appearance = (
            (each.name, *map("=".join, sorted(each.attributes.items())))
            for each in properties.descendants()
            if each.name not in _INVISIBLE_PROPERTIES and [*each.attributes] != ["hint"]
        )
        extent = properties.extent
        return _Format(frozenset(appearance), self._content[extent.start : extent.stop])


def _contents(element: Element) -> list[Element] | None:
    """The runs in a link, an insertion or a content control. `None` for any other element."""
    parent = element if element.name in _CONTAINERS else element.child("sdtContent")
    children = parent.children if parent else []
    return [child for child in children if not child.name.endswith("Pr")] or None


def _kind(element: Element) -> TagKind:
    if element.name.endswith("Start"):  # of a bookmark, a comment's range and the like
        return TagKind.HIDDEN_START
    if element.name.endswith("End"):
        return TagKind.HIDDEN_END
    return _KINDS.get(element.name, TagKind.OBJECT)


def _field(items: list[_Item | _FieldMark]) -> Iterator[_Item]:
    """A link's text is translated. Word computes the result of any other field, so it stays."""
    roles = [item.role if isinstance(item, _FieldMark) else "" for item in items]
    instruction = "".join(item.instruction for item in items if isinstance(item, _FieldMark))
    if not instruction.lstrip().startswith("HYPERLINK") or "separate" not in roles:
        yield Tag(TagKind.WORD, _markup(items))
        return
    result = roles.index("separate") + 1
    yield (opener := Tag(TagKind.OPEN, _markup(items[:result]), is_link=True))
    yield from _with_marks_as_breaks(items[result:-1])
    yield Tag(TagKind.CLOSE, _markup(items[-1:]), opener=opener)


def _markup(items: list[_Item | _FieldMark]) -> tuple[range | str, ...]:
    return tuple(piece for item in _with_marks_as_breaks(items) for piece in item.markup)


def _with_marks_as_breaks(items: list[_Item | _FieldMark]) -> Iterator[_Item]:
    for item in items:
        yield Tag(TagKind.BREAK, item.tag.markup) if isinstance(item, _FieldMark) else item
