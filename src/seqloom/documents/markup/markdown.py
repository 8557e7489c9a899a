"""Markdown, with GitHub's tables. Prose changes, and code, link targets and the layout stay."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it.token import Token

from seqloom.modeling.text.results import Translation

from ..base import Options
from .front_matter import read_front_matter
from .html_page import refusal
from .html_reader import HtmlReader
from .html_tokens import Malformed, read_tokens
from .markdown_inline import MAX_NESTING, InlineSyntax, make_parser
from .passages import LineNumbers, Passage, PassageDocument

logger = logging.getLogger(__name__)

_LINK_WITHIN_PAGE = re.compile(r"\](?:\(|: )#([\w-]++)")
_EXPLICIT_ID = re.compile(r"""(?:\{:? ?#|\b(?:id|name)=["'])([\w-]++)""")
# Jekyll and Hugo expand their templates before the Markdown is read.
_HIGHLIGHTED = re.compile(
    r"(?<![^\r\n]) *+\{(?:%-?|\{<) *+highlight\b"
    r".*?(?:(?P<end>\{(?:%-? *+end|\{< *+/ *+)highlight[^{}]*+\}++)|\Z)",
    re.DOTALL,
)
_LINK_TARGET = re.compile(
    r"(?:(?<=\]\()|(?<=\]: ))(?:[^\s(){}]|\{\{[^{}\r\n]*+\}\}|\{%[^{}\r\n]*+\})++"
)


class Markdown(PassageDocument):
    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        try:
            start, passages = read_front_matter(content)
            super().__init__(content, [*passages, *_body(_without_template_code(content), start)])
        except Malformed as error:
            raise refusal(error, content, name) from None
        self._name = name
        self._linked = {*_LINK_WITHIN_PAGE.findall(content)} - {*_EXPLICIT_ID.findall(content)}

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        old = {_anchor(text.source) for text in self.texts}
        new = {_anchor(translation.text) for translation in translations}
        if broken := sorted(self._linked & (old - new)):
            logger.warning(
                "%s: translated headings have other anchors. Update the links to #%s.",
                *(self._name, ", #".join(broken)),
            )
        return super().rewritten(translations)


def _anchor(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"<[^<>]*+>|[^\w -]", "", heading.lower()).replace(" ", "-")


def _without_template_code(content: str) -> str:
    """Blank out code blocks, and fill the spaces in [a]({{ site.url }}/b). Positions stay."""
    content = _HIGHLIGHTED.sub(
        lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found["end"] else found[0], content
    )
    return _LINK_TARGET.sub(lambda found: found[0].replace(" ", "_"), content)


def _body(content: str, start: int) -> Iterator[Passage]:
    parser, tokens = make_parser(), list[Token]()
    env: dict[str, Any] = {}
    parser.block.parse(re.sub(r"\r\n?", "\n", content[start:]), parser, env, tokens)
    line_starts = [start + each for each in LineNumbers(content[start:]).starts]
    blocks = [*_blocks(tokens, content, [*line_starts, len(content)])]
    inline = _without_prefixes(content, [line for _, lines in blocks for line in lines])
    syntax, html = InlineSyntax(parser, env, inline), HtmlReader(inline)
    for token, lines in blocks:
        extent = range(lines[0].start, lines[-1].stop)
        if token.type == "html_block":
            _read_html(html, inline, extent)
        elif html.translates:
            yield from syntax.passages(extent)
    yield from html.passages


def _read_html(reader: HtmlReader, content: str, extent: range) -> None:
    try:
        tokens = [*read_tokens(content, extent)]
    except Malformed:  # any text is valid Markdown, and an empty line may have cut a tag in two
        return
    for token in tokens:
        reader.read(token)
    reader.end_passage()


def _blocks(
    tokens: list[Token], content: str, line_starts: list[int]
) -> Iterator[tuple[Token, list[range]]]:
    """Yield each paragraph, heading, cell and block of HTML, with the range of each line's text."""
    done, is_cell = 0, False
    for token in tokens:
        if token.level >= MAX_NESTING - 1:  # markdown-it would skip what is deeper
            position = line_starts[token.map[0]] if token.map else done
            raise Malformed(position, f"nests over the limit of {MAX_NESTING} levels")
        if token.type in ("inline", "html_block") and token.map and token.content.strip():
            text = token.content.replace("|", r"\|") if is_cell else token.content
            lines = []
            for number, line in enumerate(text.rstrip(" \t\n").split("\n"), token.map[0]):
                line, end = line.strip(" \t"), line_starts[number + 1]
                start = max(done, line_starts[number])
                start = (content.find if is_cell else content.rfind)(line, start, end)
                lines.append(range(start, done := start + len(line)))
            yield token, lines
        is_cell = token.type in ("th_open", "td_open")


def _without_prefixes(content: str, lines: list[range]) -> str:
    """Blank out the > of quotes between the lines, and end each line with LF. Positions stay."""
    pieces, done = [], 0
    for line in lines:
        pieces += [content[done : line.start].replace(">", " "), content[line.start : line.stop]]
        done = line.stop
    return "".join([*pieces, content[done:]]).replace("\r\n", "\n ").replace("\r", "\n")
