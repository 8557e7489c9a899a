"""Splits HTML into tags and text, each with its position in the file."""

import html
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any, Literal, NamedTuple

_NAME = re.compile(r"<[^\s/>]*+")
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")

TokenKind = Literal["start", "empty", "end", "text", "comment"]  # "empty" is <tag/>


class Malformed(ValueError):
    def __init__(self, position: int, problem: str) -> None:
        super().__init__(position, problem)
        self.position, self.problem = position, problem


class Token(NamedTuple):
    kind: TokenKind
    name: str
    extent: range


class Attribute(NamedTuple):
    value: str
    extent: range  # with its quotation marks
    quote: str


def read_tokens(content: str, extent: range) -> Iterator[Token]:
    """Yield tokens that cover `extent`. `Malformed` says where a tag or comment isn't closed."""
    text = content[extent.start : extent.stop]
    parser = _Parser(text)
    try:
        # The parser holds back text that may end in half an entity. Its `close` would give that
        # too, but takes quadratic time for unclosed tags.
        parser.feed(text + "\n")
    except AssertionError:  # for <![unknown[
        raise Malformed(extent.start + parser.position(), "can't be read as HTML") from None
    if parser.position() < len(text):
        problem = "has a tag, comment or script that never ends"
        raise Malformed(extent.start + parser.position(), problem)
    ends = [*(start for _, _, start in parser.events[1:]), len(text)]
    for (kind, name, start), end in zip(parser.events, ends, strict=False):
        if start < end:
            yield Token(kind, name, range(extent.start + start, extent.start + end))


def read_attributes(content: str, tag: range) -> dict[str, Attribute]:
    """The parser gives no positions of attributes. As in a browser, a name's first use counts."""
    attributes: dict[str, Attribute] = {}
    name = _NAME.match(content, tag.start, tag.stop)
    for found in _ATTRIBUTE.finditer(content, name.end() if name else tag.stop, tag.stop):
        if value := found[2]:
            quote = value[0] if value[0] in "\"'" else ""
            text = html.unescape(value[1:-1] if quote else value)
            attributes.setdefault(found[1].lower(), Attribute(text, range(*found.span(2)), quote))
    return attributes


class _Parser(HTMLParser):
    CDATA_CONTENT_ELEMENTS = ("script", "style", "textarea", "xmp")  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__()
        self.events: list[tuple[TokenKind, str, int]] = []
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text + "\n"))]

    def position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def _add(self, kind: TokenKind, name: str = "") -> None:
        self.events.append((kind, name, self.position()))

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self._add("start", tag)

    def handle_startendtag(self, tag: str, attrs: Any) -> None:
        self._add("empty", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        if not self.events or self.events[-1][0] != "text":
            self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("comment")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]
