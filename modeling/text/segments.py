"""Splits a text into segments to translate and text that stays, and joins the results."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from .glossary import Glossary
from .placeholders import OPEN_PLACEHOLDERS, WORD_PLACEHOLDERS
from .sentences import sentence_gaps
from .spans import Kind, Parts, Span, output_of, parse, source_of
from .unicode_scripts import CJK, CJK_PUNCTUATION, INVISIBLE

# By `config.translatable`: a text is left as it is unless it has such a character.
TRANSLATABLE: dict[str, Callable[[str], bool]] = {
    "letters": str.isalpha,
    "digits": str.isalnum,
    "symbols": lambda character: not character.isspace(),
}
_LINE_BREAK = re.compile(r"([\n\r\u2028\u2029\x85\f\v\t]+)")
# A dash that marks a new speaker needs no space. "(" stands in for an opening tag before it.
_BULLETS = re.compile(
    r"\s*+(?:\(*+(?:(?:[-*+•‣◦–—]|#{1,6}|>+|\d{1,3}[.)])\s++|(?!-[a-z]{1,2}\b)[-–—](?=[^\W\d_]|[\"¿¡])))*+"
)
_ENDS_WITHOUT_SPACE = re.compile(rf"[{CJK}{CJK_PUNCTUATION}][.!?”’\"]{{0,3}}\Z")
_STAND_INS = {Kind.WORD: "_", Kind.OPEN: "(", Kind.CLOSE: ")"}


@dataclass(frozen=True)
class Segment:
    """What the model gets as one input: usually a sentence."""

    parts: Parts


@dataclass(frozen=True)
class Gap:
    """The space between two sentences. It depends on the target: Chinese has none."""

    space: str


@dataclass(frozen=True)
class Approved:
    """A memory's translation, in the place of a segment or of a whole text."""

    text: str


Layout = list[str | Segment | Gap | Approved]


@dataclass(frozen=True)
class Segmenter:
    """Splits a text as a model's settings ask."""

    split_sentences: bool
    placeholders: bool
    translatable: str
    glossary: Glossary | None = None
    keep: Sequence[re.Pattern[str]] = ()

    def layout(self, text: str) -> Layout:
        if not self.split_sentences:
            return list(self._blocks(text))
        layout: Layout = []
        for index, line in enumerate(_LINE_BREAK.split(text)):
            layout += [line] if index % 2 else self._blocks(line)
        return layout

    def clauses(self, parts: Parts, gaps: list[tuple[int, int]]) -> Layout:
        """The layout of a sentence that is cut at these places, which are outside its spans."""
        text, start = source_of(parts), 0
        layout: Layout = []
        for end, following in gaps:
            layout += [*self._segments(self._parse(text[start:end])), Gap(text[end:following])]
            start = following
        return [*layout, *self._segments(self._parse(text[start:]))]

    def _parse(self, text: str) -> Parts:
        return parse(text, self.glossary, self.placeholders, self.keep)

    def _blocks(self, text: str) -> Iterator[str | Segment | Gap]:
        for is_break, group in groupby(self._parse(text), _is_break):
            parts = list(group)
            if is_break:
                yield source_of(parts)
            else:
                yield from self._sentences(parts) if self.split_sentences else self._segments(parts)

    def _sentences(self, parts: Parts) -> Iterator[str | Segment | Gap]:
        text, simplified = source_of(parts), _with_stand_ins(parts)
        bullets = _BULLETS.match(simplified) if self.translatable == "letters" else None
        first = start = bullets.end() if bullets else 0
        yield text[:start]
        for end, following in sentence_gaps(simplified[first:]):
            yield from self._segments(self._parse(text[start : first + end]))
            yield Gap(text[first + end : first + following])
            start = first + following
        yield from self._segments(self._parse(text[start:]))

    def _segments(self, parts: Parts) -> Iterator[str | Segment]:
        head, core, tail = _strip_ends(parts)
        yield head
        stays_whole = not (self.split_sentences or self.placeholders)  # as for a summary
        for chunk in [core] if stays_whole else _within_placeholder_limit(core):
            before, inner, after = _strip_ends(chunk)
            plain = "".join(part for part in inner if isinstance(part, str))
            has_text = any(map(TRANSLATABLE[self.translatable], plain))
            yield from (before, Segment(inner) if has_text else output_of(inner), after)
        yield tail


def assemble(layout: Layout, translations: Iterable[str]) -> str:
    """The whole translated text. `translations` has one text for each segment."""
    texts, translations, last = [], iter(translations), None
    for item in layout:
        if isinstance(item, Segment):
            texts.append(last := next(translations))
        elif isinstance(item, Approved):
            texts.append(last := item.text)
        elif isinstance(item, Gap):
            usual = "" if last and _ENDS_WITHOUT_SPACE.search(last[-4:]) else " "
            texts.append(usual if last is not None and item.space in ("", " ") else item.space)
            last = None
        elif item:
            texts.append(item)
            last = None if _ENDS_WITHOUT_SPACE.search(item[-4:]) else last  # it was not translated
    return "".join(texts)


def _is_break(part: str | Span) -> bool:
    return isinstance(part, Span) and part.kind is Kind.BREAK


def _with_stand_ins(parts: Parts) -> str:
    """The text with "_", "(" or ")" for its spans. No sentence ends in one, or before an emoji."""
    text = "".join(p if isinstance(p, str) else _STAND_INS[p.kind] * len(p.source) for p in parts)
    return re.sub(rf"(?<=[.!?。！？)])(?: (?=\))|[{INVISIBLE}])", ")", text)


def _strip_ends(parts: Parts) -> tuple[str, Parts, str]:
    """Split off the spaces, emoji and tags at both ends, which stay where they are."""
    if len(parts) == 1 and isinstance(parts[0], str) and parts[0] == parts[0].strip():
        return "", parts, ""
    first, last, inside = 0, len(parts) - 1, set(parts)

    def is_strippable(part: str | Span) -> bool:
        if isinstance(part, str):
            return part.isspace()
        return part.kind is not Kind.WORD and part.partner not in inside

    while first <= last:
        start, end = parts[first], parts[last]
        if is_strippable(start):
            first += 1
        elif is_strippable(end):
            last -= 1
        elif isinstance(start, Span) and start.partner is end:
            first, last = first + 1, last - 1
        else:
            break
    head, tail = source_of(parts[:first]), source_of(parts[last + 1 :])
    core = parts[first : last + 1]
    if core and isinstance(text := core[0], str):
        core[0] = text.lstrip()
        head += text[: len(text) - len(text.lstrip())]
    if core and isinstance(text := core[-1], str):
        core[-1] = text.rstrip()
        tail = text[len(text.rstrip()) :] + tail
    return head, core, tail


def _within_placeholder_limit(parts: Parts) -> Iterator[Parts]:
    """Cut a sentence that has more spans than there are placeholders."""
    chunk: Parts = []
    words = tags = 0
    for part in parts:
        is_word = isinstance(part, Span) and part.kind is Kind.WORD
        is_tag = isinstance(part, Span) and not is_word and part.partner not in chunk
        if words + is_word > len(WORD_PLACEHOLDERS) or tags + is_tag > len(OPEN_PLACEHOLDERS):
            yield chunk
            chunk, words, tags = [], 0, 0
        chunk.append(part)
        words, tags = words + is_word, tags + is_tag
    yield chunk
