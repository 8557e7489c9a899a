"""Finds what a translation must not change: placeholders, addresses, tags, emoji and terms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from .glossary import Glossary
from .unicode_scripts import CJK, CJK_PUNCTUATION, UNSPACED, whole_word_places

# Noncharacters, which Unicode reserves for a program's own use. Each stands in for a span.
PLACEHOLDERS = "".join(map(chr, range(0xFDD0, 0xFDE0)))
# These blank out spans, for code that looks at the text around them. A closing tag gets the second.
MASK, CLOSING_MASK = "\0", "\1"


class Kind(Enum):
    WORD = auto()  # takes a word's place
    OPEN = auto()  # attaches to the word after it
    CLOSE = auto()  # attaches to the word before it, as an emoji does
    BREAK = auto()  # separates two texts, as <br> does


class Role(Enum):
    """Why plain text must be copied. Such a span is a literal: see rules/literals.py."""

    IDENTIFIER = auto()
    NAME = auto()
    NUMBER = auto()
    VERSION = auto()
    SYMBOL = auto()
    FOREIGN = auto()  # in a script that the model doesn't know
    PAIRED_MARK = auto()  # a quotation mark or a bracket


@dataclass(eq=False)
class Span:
    kind: Kind
    source: str
    given: str | None = None  # for a glossary's term, or a match of a user's pattern
    partner: "Span | None" = None  # the tag that closes or opens this one
    role: Role | None = None

    @property
    def output(self) -> str:
        return self.given or self.source

    @property
    def is_positional(self) -> bool:
        """Whether a program fills it in by its position, as with `%s` and `{}`."""
        return not (self.given or self.role) and bool(_POSITIONAL.search(self.source))


Parts = list[str | Span]

_CONVERSION = (
    r"[-+#0']{0,4}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh?|ll?|[zjtL])?[sdifuxXoeEgGcpr@]"
)
_POSITIONAL = re.compile(rf"^(?:%{_CONVERSION}|\{{(?:[:!][^{{}}]*)?\}})$")
_IN_URL = rf"[^\s\xa0<>\"“”«»(){CJK}{CJK_PUNCTUATION}\u2600-\u27bf\U0001f000-\U0001faff]"
_IN_NAME = rf"(?u:[^\W{UNSPACED}]|-)"
_WORDS = (
    # Chinese follows an address without a space, and is a part of it only as a whole segment.
    rf"(?i:(?:https?|ftp)://|(?<![a-z])www\.)(?:{_IN_URL}|\({_IN_URL}*+\)"
    rf"|(?<=[/=])[{CJK}]++(?![{CJK_PUNCTUATION}]))+(?<![.,;:!?'’\]*])",
    rf"(?<!{_IN_NAME}|[.+])(?:{_IN_NAME}|[.+]){{1,64}}+@{_IN_NAME}++(?:\.{_IN_NAME}++)+",
    r"[$#%]?\{(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]{0,200}+\}){0,200}+\}){0,200}+\}",
    r"%%|%[A-Z_]{2,40}%",
    rf"(?!(?<=\d)%[a-z]{{2}})%(?:\d{{1,2}}\$|\(\w{{1,60}}\))?{_CONVERSION}",  # but "50%ige"
    r"%[-+#0\d]{0,4}<(?:PRI\w{1,12}>|\w{1,60}>[-+#0\d.]{0,6}[a-zA-Z])",  # C's and Ruby's
    r"(?:(?<!\d)|(?<=%\d))%(?:L?(?:\d(?!\d)|n\b)|[A-Za-z]\b)",  # Qt's, and a date's
    r"(?<!\w)\$[A-Za-z_]\w*",
    # An apostrophe at a word's end closes a `quotation', and isn't code.
    r"```[\w+-]*+|(?<!`)`[^`\n']{1,200}+(?:(?<=[ (\[=])'[^`\n]{1,200}+)?`(?!`)",
    r"<code>[^<\n]{1,200}+</code>",
    # Moses's tokenizer writes these entities for ordinary punctuation.
    r"&(?!apos;|quot;|#91;|#93;|#124;)(?:[a-zA-Z]{2,8}|#x?[0-9a-fA-F]{1,6});",
    r"<!--[^<>]{0,500}-->|<%[^<>]{0,500}%>|<\?[^<>]{0,500}\?>|<!(?i:doctype)[^<>]{0,500}>",
    f"[{PLACEHOLDERS}]",
)
_PICTURE = (
    r"(?:[\U0001f000-\U0001faff\u231a-\u23ff\u2600-\u27bf\u2b00-\u2bff]|[^\s]\ufe0f|[#*\d]\u20e3)"
    r"[\ufe0f\u200d\u20e3\U000e0020-\U000e007f]*+"
)
_ATTRIBUTES = r"""(?:\s(?:"[^"<]*+"|='[^'<]*+'|[^<>]){0,500}+)?"""
_LINK_END = r"\]\([^\s()]{1,500}+\)"  # in Markdown
_SPAN = re.compile(
    rf"(?P<style>\{{\\[^{{}}]{{1,200}}+\}})|(?P<word>{'|'.join(_WORDS)})|(?P<emoji>(?:{_PICTURE})++)"
    rf"|(?P<link>!?\[(?=[^\[\]\n]{{0,200}}+{_LINK_END})|(?P<link_end>{_LINK_END}))"
    rf"|(?P<tag><(?P<closing>/?)(?P<name>[A-Za-z][\w:.-]{{0,60}}+|\d{{1,2}}){_ATTRIBUTES}/?>)",
    re.ASCII,
)
_MAYBE_SPAN = re.compile(r"[@{%$`<&\[\]:\u20e3-\U0010ffff]|[Ww]\.")  # each span has one of these
_BLOCKS = frozenset(
    "br hr p div li ul ol dl dt dd table thead tbody tr td th h1 h2 h3 h4 h5 h6 blockquote".split()
)


def parse(
    text: str,
    glossary: Glossary | None = None,
    placeholders: bool = True,
    keep: Sequence[re.Pattern[str]] = (),
) -> Parts:
    """Split a text into plain strings and spans. Joined, their sources give the text again."""
    if not (keep or _MAYBE_SPAN.search(text)):
        return list(with_terms(text, glossary))
    parts: Parts = []
    opened: list[tuple[str, Span]] = []
    start = 0
    for found in _matches(text, placeholders, keep):
        parts += with_terms(text[start : found.start()], glossary)
        start = found.end()
        if found.re is not _SPAN:
            parts.append(Span(Kind.WORD, found[0], given=found[0]))
            continue
        parts.append(span := Span(_kind(found), found[0]))
        name = "[" if found["link"] else found["name"]
        if name and span.kind is Kind.OPEN:
            opened.append((name, span))
        elif name and span.kind is Kind.CLOSE:
            _pair(span, name, opened)
    parts += with_terms(text[start:], glossary)
    _tell_variables_from_tags(parts)
    return parts


def spans_of(parts: Parts) -> list[Span]:
    return [part for part in parts if isinstance(part, Span)]


def source_of(parts: Parts) -> str:
    return "".join([part if isinstance(part, str) else part.source for part in parts])


def output_of(parts: Parts) -> str:
    return "".join(part if isinstance(part, str) else part.output for part in parts)


def masked_source(parts: Parts) -> str:
    """The text with its spans blanked out, except for numbers, quotes and brackets."""
    return "".join([part if isinstance(part, str) else _mask(part, part.source) for part in parts])


def mask_spans(translation: str, parts: Parts) -> str:
    """Blank out what `masked_source` does, wherever it stands in the translation."""
    for span in sorted(spans_of(parts), key=lambda span: -len(span.output)):
        mask = _mask(span, span.output)
        is_word = span.role is Role.NAME or span.output != span.source
        if not is_word:
            translation = translation.replace(span.output, mask)
        for place in whole_word_places(span.output, translation) if is_word else ():
            translation = translation[:place] + mask + translation[place + len(mask) :]
    return translation


def without_masks(text: str) -> str:
    return text.replace(MASK, "").replace(CLOSING_MASK, "")


def _mask(span: Span, text: str) -> str:
    if span.role in (Role.NUMBER, Role.VERSION, Role.PAIRED_MARK):
        return text
    return (CLOSING_MASK if span.kind is Kind.CLOSE else MASK) * len(text)


def _matches(
    text: str, placeholders: bool, keep: Sequence[re.Pattern[str]]
) -> Iterator[re.Match[str]]:
    """Of matches that overlap, the first counts, and of those the longest."""
    patterns = [*keep, _SPAN] if placeholders else keep
    matches = (
        found for pattern in patterns for found in pattern.finditer(text) if found[0].strip()
    )
    end = 0
    for found in sorted(matches, key=lambda found: (found.start(), -found.end())):
        if found.start() >= end:
            end = found.end()
            yield found


def _kind(found: re.Match[str]) -> Kind:
    if found["tag"] and found["name"].lower() in _BLOCKS:
        return Kind.BREAK
    if found["word"] or found[0].endswith("/>"):
        return Kind.WORD
    return Kind.CLOSE if found["emoji"] or found["closing"] or found["link_end"] else Kind.OPEN


def _pair(closing: Span, name: str, opened: list[tuple[str, Span]]) -> None:
    """Link a closing tag with its opening tag. Any between them, such as <img>, stay alone."""
    for depth in range(1, min(len(opened), 8) + 1):
        if opened[-depth][0] == name:
            closing.partner = opened[-depth][1]
            closing.partner.partner = closing
            del opened[-depth:]
            return


def _tell_variables_from_tags(parts: Parts) -> None:
    """Treat the <file> of "Open <file> now" as a word: it is not closed, and a space follows."""
    for part, following in zip(parts, [*parts[1:], " "], strict=False):
        lone = isinstance(part, Span) and part.kind is Kind.OPEN and part.partner is None
        if lone and isinstance(following, str) and following[0] in " .,;:!?)":
            assert isinstance(part, Span)
            part.kind = Kind.WORD if part.source[0] == "<" else Kind.OPEN


def with_terms(text: str, glossary: Glossary | None) -> Iterator[str | Span]:
    done = 0
    for start, end, given in glossary.find(text) if glossary else ():
        if start > done:
            yield text[done:start]
        yield Span(Kind.WORD, text[start:end], given)
        done = end
    if done < len(text):
        yield text[done:]
