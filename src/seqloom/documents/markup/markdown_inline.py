"""Reads the inline syntax of a Markdown paragraph as tags, and writes a translation back."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from .html_reader import TEMPLATE, HtmlReader, template_tag
from .html_tokens import Token as HtmlToken
from .html_tokens import TokenKind
from .passages import Markup, Passage
from .tags import Parts, Tag, TagKind, is_tag

MAX_NESTING = 40  # a list takes two levels

# Widespread extensions, which must stay as they are. The markers are those of tasks, footnotes,
# alerts and heading ids. Then come footnote references, emoji, wiki links and formulas.
_EXTENSION = re.compile(
    r"(?P<marker>\A\[[ xX]\](?= )|(?<!\S)(?:\[\^[^\[\]\s]++\]:|\[![A-Za-z]++\][+-]?"
    r"|(?::::|!!! [a-z])[^\n]*+)|\{(?:#|: ?[.#])[^{}\n]*+\}(?= *$))"
    r"|(?P<note>\[\^[^\[\]\s]++\]|(?<!\S):[a-z][\w+-]*+:(?!\w))"
    r"|\[\[[^\[\]\n]++\]\](?![(\[])|\$\$[^$]++\$\$|\$(?!\s)[^$\n`]++(?<!\s)\$(?!\d)",
    re.MULTILINE,
)
_URL = re.compile(r"(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?)\"'\]]")
_LINE_BREAK = re.compile(r"\\?[ \t]*\n[ \t]*")
_SYNTAX = re.compile(
    r"[\\*`\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w{1,32};)|\{(?=[{%#:])|(?<!\s)\$(?!\d)"
    r"|(?<!\S)(?:#(?=#*\s*\Z)|:(?=::|[a-z][\w+-]*+:)|!(?=!!))|\$(?=\{)|[!$]\Z"
)
_BLOCK_START = re.compile(r"\A\s*+(?:\d{1,9}(?=[.)](?:\s|\Z))|(?=[#>+=:!-]))")
_UNDERLINE = re.compile(r"[ \t]*\n *-+[ \t]*$", re.MULTILINE)
_EMPHASIS = ("em", "strong", "s")

InlineRule = Callable[[StateInline, bool], bool]


def _with_length(rule: InlineRule) -> InlineRule:
    """markdown-it gives no positions within a paragraph, so note how much the rule consumed."""

    def measured(state: StateInline, silent: bool) -> bool:
        start = state.pos
        if (found := rule(state, silent)) and not silent and not state.pending:
            state.tokens[-1].meta["length"] = state.pos - start
        return found

    return measured


def _extension(state: StateInline, silent: bool) -> bool:
    start, end = state.pos, state.posMax
    found = TEMPLATE.match(state.src, start, end) or _EXTENSION.match(state.src, start, end)
    if found:
        if not silent:
            state.push("extension", "", 0).meta["match"] = found
        state.pos = found.end()
    return found is not None


def make_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is rendered
    parser.inline.ruler.at("backticks", _with_length(rules_inline.backtick))
    for name in ("link", "image", "autolink"):
        parser.inline.ruler.at(name, _with_length(getattr(rules_inline, name)))
    parser.inline.ruler.before("link", "extension", _extension)
    return parser


class InlineSyntax:
    """Reads paragraphs of `content`. `env` holds the file's link definitions."""

    def __init__(self, parser: MarkdownIt, env: dict[str, Any], content: str) -> None:
        self.parser, self.env, self.content = parser, env, content

    def passages(self, extent: range) -> list[Passage]:
        reader = HtmlReader(self.content, partial(MarkdownPassage, syntax=self))
        self._read(self.tokens(self.content[extent.start : extent.stop]), extent.start, reader)
        return reader.finish(extent.stop)

    def tokens(self, text: str) -> list[Token]:
        return self.parser.inline.parse(text, self.parser, self.env, [])

    def _read(self, tokens: Sequence[Token], at: int, reader: HtmlReader) -> None:
        opened: list[tuple[Tag, int]] = []
        for token in _with_whole_autolinks(tokens):
            start = opened[-1][1] if token.type == "link_close" else at
            extent = range(at, start + self._length(token, at))
            at = extent.stop
            if token.type == "html_inline":
                reader.read(_html_token(token.content, extent))
            elif token.type == "text":
                reader.add([*_with_urls(token.content, extent.start)], extent)
            elif token.type == "text_special":
                reader.add([token.content], extent)
            elif token.nesting == 1:
                opened.append((_opener(token, extent), extent.start))
                reader.add([opened[-1][0]], extent)
            elif token.nesting == -1:
                opener, start = opened.pop()
                markup = self._link_end(start + 1, extent) if opener.is_link else extent
                reader.add([Tag(TagKind.CLOSE, (markup,), f"</{token.tag}>", opener)], extent)
            elif token.type == "image":
                reader.passages += self._alt_text(token, extent) if reader.translates else []
                reader.add([Tag(TagKind.OBJECT, (extent,))], extent)
            else:
                reader.add([self._single_tag(token, extent)], extent)

    def _length(self, token: Token, at: int) -> int:
        if "length" in token.meta:
            return token.meta["length"]
        if token.type == "extension":
            return len(token.meta["match"][0])
        if token.type in ("softbreak", "hardbreak"):
            return len(found[0]) if (found := _LINE_BREAK.match(self.content, at)) else 0
        return 1 if token.type == "link_open" else len(token.markup or token.content)

    def _single_tag(self, token: Token, extent: range) -> Tag:
        kind = {"softbreak": TagKind.SPACE, "hardbreak": TagKind.BREAK}.get(
            token.type, TagKind.WORD
        )
        if found := token.meta.get("match"):
            if found.re is TEMPLATE:
                return template_tag(found, extent.start - found.start())
            kind = TagKind.BREAK if found["marker"] else TagKind.OBJECT if found["note"] else kind
        return Tag(kind, (extent,), self.content[extent.start : extent.stop])

    def _link_end(self, text_start: int, end: range) -> range | str:
        """In [text] and [text][], the text is the link's label too. It has to be written out."""
        if self.content[end.start : end.stop] not in ("]", "][]"):
            return end
        return f"][{' '.join(self.content[text_start : end.start].split())}]"

    def _alt_text(self, image: Token, extent: range) -> list[Passage]:
        """Return the image as a passage, whose ends are its own syntax."""
        start = extent.start + len("![")
        end = range(start + len(image.content), extent.stop)
        reader = HtmlReader(self.content, partial(_AltText, syntax=self))
        reader.add([Tag(TagKind.HIDDEN_START, (extent[:2],))], extent[:2])
        self._read(image.children or [], start, reader)
        reader.add([Tag(TagKind.HIDDEN_END, (self._link_end(start, end),))], end)
        return reader.finish(extent.stop)


def _with_whole_autolinks(tokens: Sequence[Token]) -> Iterator[Token]:
    """Give one token for the three of <https://example.org>."""
    remaining = iter(tokens)
    for token in remaining:
        if token.type == "link_open" and token.markup == "autolink":
            next(remaining)
            token = Token("autolink", "", 0, meta=next(remaining).meta)
        yield token


def _html_token(source: str, extent: range) -> HtmlToken:
    tag = re.match(r"<(/?)([A-Za-z][\w-]*)", source)
    if tag is None:
        return HtmlToken("comment", "", extent)
    kind: TokenKind = "end" if tag[1] else "empty" if source.endswith("/>") else "start"
    return HtmlToken(kind, tag[2].lower(), extent)


def _opener(token: Token, extent: range) -> Tag:
    if token.type == "link_open":
        return Tag(TagKind.OPEN, (extent,), f'<a href="{token.attrs["href"]}">', is_link=True)
    return Tag(TagKind.OPEN, (extent,), f"<{token.tag}>")


def _with_urls(text: str, at: int) -> Iterator[str | Tag]:
    """A bare address becomes a tag, since many renderers would take an escape for a part of it."""
    done = 0
    for found in _URL.finditer(text):
        yield text[done : found.start()]
        yield Tag(TagKind.WORD, (range(at + found.start(), at + found.end()),), found[0])
        done = found.end()
    yield text[done:]


class MarkdownPassage(Passage):
    def __init__(self, parts: Parts, extent: range, syntax: InlineSyntax) -> None:
        super().__init__(parts, extent)
        self._syntax = syntax
        # Above a heading's underline, even an escaped pipe would make a table.
        self._pipe = "&#124;" if _UNDERLINE.match(syntax.content, extent.stop) else r"\|"

    def can_write(self, parts: Parts) -> bool:
        return self._reads_back(parts) or self._reads_back(self._with_html_emphasis(parts))

    def written(self, parts: Parts, markup: Markup) -> str:
        return self._written(
            parts if self._reads_back(parts) else self._with_html_emphasis(parts), markup
        )

    def _written(self, parts: Parts, markup: Markup) -> str:
        pieces, starts_line = [], True
        for part in parts:
            pieces.append(
                self._escaped(part, starts_line) if isinstance(part, str) else markup(part)
            )
            starts_line = is_tag(part, TagKind.BREAK, TagKind.SPACE)
        return "".join(pieces)

    def _escaped(self, text: str, starts_line: bool) -> str:
        text = _SYNTAX.sub(r"\\\g<0>", re.sub(r"[ \t\r\n]+", " ", text)).replace("|", self._pipe)
        return _BLOCK_START.sub(r"\g<0>\\", text) if starts_line else text

    def _source_markup(self, tag: Tag) -> str:
        content = self._syntax.content
        return "".join(p if isinstance(p, str) else content[p.start : p.stop] for p in tag.markup)

    def _reads_back(self, parts: Parts) -> bool:
        """Whether the parser finds as many tags of each kind as in the source."""
        source = self._syntax.content[self.extent.start : self.extent.stop]
        return self._structure(self._written(parts, self._source_markup)) == self._structure(source)

    def _structure(self, text: str) -> list[str]:
        names = []
        for token in self._syntax.tokens(text):
            if token.type == "html_inline":
                names.append(token.content.strip("</>"))
            elif token.type not in ("text", "text_special", "softbreak"):
                names.append(token.tag or token.type)
        return sorted(names)

    def _with_html_emphasis(self, parts: Parts) -> Parts:
        """Markdown's own marks fail next to some characters, as in **Save:**now."""
        return [
            replace(part, markup=(part.spelling,))
            if isinstance(part, Tag) and part.spelling.strip("</>") in _EMPHASIS
            else part
            for part in parts
        ]


class _AltText(MarkdownPassage):
    label = "alt"

    def _structure(self, text: str) -> list[str]:
        return [*super()._structure(text), *super()._structure(text[2:].rpartition("]")[0])]
