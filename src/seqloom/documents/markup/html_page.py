"""HTML pages. Text and a few attributes change, and the markup stays as it was written."""

import html
import logging
import re
from collections.abc import Iterator, Sequence

from seqloom.common.errors import InputError, Option
from seqloom.modeling.text.results import Translation

from ..base import Edit, Options
from .html_reader import HtmlReader
from .html_tokens import Malformed, Token, read_attributes, read_tokens
from .passages import LineNumbers, PassageDocument
from .xml_tree import declaration_edits

logger = logging.getLogger(__name__)

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w:.-]+)""", re.IGNORECASE)


class HtmlPage(PassageDocument):
    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        reader = HtmlReader(content)
        try:
            tokens = list(read_tokens(content, range(len(content))))
            for token in tokens:
                reader.read(token)
        except Malformed as error:
            raise refusal(error, content, name) from None
        tags = [token for token in tokens if token.kind in ("start", "empty")]
        charsets = [
            found
            for tag in tags
            if tag.name == "meta"
            and (found := _CHARSET.search(content, tag.extent.start, tag.extent.stop))
        ]
        edits = [
            Edit(*c.span(1), "utf-8") for c in charsets if c[1].lower() not in ("utf-8", "utf8")
        ]
        edits += declaration_edits(content)
        if options.target_language:
            edits += _language_edits(content, tags, options.target_language)
        super().__init__(content, reader.finish(len(content)), edits)
        is_page = any(tag.name in ("html", "head") for tag in tags)
        self._name, self._needs_charset = name, is_page and not charsets and content.isascii()

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        page = super().rewritten(translations)
        if self._needs_charset and not page.isascii():
            logger.warning(
                '%s names no encoding, and its translation is UTF-8. Add <meta charset="utf-8">.',
                self._name,
            )
        return page


def refusal(error: Malformed, content: str, name: str) -> InputError:
    return InputError(
        "%s, line %d %s. Correct it, or give %s for plain lines.",
        *(name, LineNumbers(content).at(error.position), error.problem, Option("format", "text")),
    )


def _language_edits(content: str, tags: list[Token], language: str) -> Iterator[Edit]:
    """Set the language of <html>, and of the elements that repeat it."""
    own = None
    for tag in tags:
        attributes = read_attributes(content, tag.extent)
        named = [attributes[key] for key in ("lang", "xml:lang") if key in attributes]
        if tag.name == "html" and not named:
            after_name = tag.extent.start + len("<html")
            yield Edit(after_name, after_name, f' lang="{html.escape(language)}"')
        elif tag.name == "html":
            own = named[0].value
        for value, extent, quote in named:
            if value == own and "{" not in value:  # a template fills it in
                yield Edit(extent.start, extent.stop, quote + html.escape(language) + quote)
