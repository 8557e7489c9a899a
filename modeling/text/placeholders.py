"""Puts marks in the place of a sentence's spans, and the spans back into its translation."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from .spans import PLACEHOLDERS, Kind, Parts, Span, parse, source_of, spans_of
from .unicode_scripts import is_spaced_letter, is_word_edge

# A model learns each mark with its role, so this division is a part of a checkpoint's format.
WORD_PLACEHOLDERS, OPEN_PLACEHOLDERS, CLOSE_PLACEHOLDERS = (
    PLACEHOLDERS[:8],
    PLACEHOLDERS[8:12],
    PLACEHOLDERS[12:],
)
PLACEHOLDER = re.compile(f"([{PLACEHOLDERS}])")

Assignment = Mapping[Span, str]


def assign_placeholders(
    spans: Iterable[Span], words: Sequence[int] = range(8), tags: Sequence[int] = range(4)
) -> dict[Span, str]:
    """Numbered as they come, from `words` and `tags`. Two partners share a number.

    A word for which no number is left gets no mark.
    """
    marks: dict[Span, str] = {}
    word_numbers, tag_numbers = iter(words), iter(tags)
    for span in spans:
        if span.kind is Kind.WORD:
            if (number := next(word_numbers, None)) is not None:
                marks[span] = WORD_PLACEHOLDERS[number]
        elif span.partner is not None and span.partner in marks:
            marks[span] = CLOSE_PLACEHOLDERS[OPEN_PLACEHOLDERS.index(marks[span.partner])]
        else:
            marks[span] = (OPEN_PLACEHOLDERS if span.kind is Kind.OPEN else CLOSE_PLACEHOLDERS)[
                next(tag_numbers)
            ]
    return marks


def protect(parts: Parts, marks: Assignment) -> str:
    """A tag's mark goes before the space, so that the next word keeps its usual tokens."""
    text = "".join(
        part if isinstance(part, str) else marks.get(part, part.source) for part in parts
    )
    tags = OPEN_PLACEHOLDERS + CLOSE_PLACEHOLDERS
    return re.sub(f"(?<! ) ++[ {tags}]*+", _marks_first, f" {text}")


def _marks_first(gap: re.Match[str]) -> str:
    marks = gap[0].replace(" ", "")
    return marks + " " if marks else gap[0]


def restore(translation: str, parts: Parts, marks: Assignment) -> str:
    """A mark that stands for nothing is dropped."""
    spans = {mark: span for span, mark in marks.items()}
    text = re.sub(
        f" ?([{PLACEHOLDERS}])", lambda found: found[0] * (found[1] in spans), translation
    )
    text = re.sub(f"([{OPEN_PLACEHOLDERS}]++)( ++)", r"\2\1", text).strip()
    neighbours = _neighbours(parts)

    def fill(found: re.Match[str]) -> str:
        span, start, end = spans[found[0]], found.start(), found.end()
        before, after = neighbours[span]
        if span.kind is Kind.WORD:  # it runs into a word only if it did so in the source
            left = is_spaced_letter(text[start - 1 : start]) and not is_spaced_letter(before)
            right = is_spaced_letter(text[end : end + 1]) and not is_spaced_letter(after)
        else:  # `protect` took away the space on its inner side
            left = span.kind is Kind.CLOSE and before == " " and not is_spaced_letter(after)
            right = span.kind is Kind.OPEN and before == after == " "
        return " " * (left and text[start - 1 : start].strip() != "") + span.output + " " * right

    return PLACEHOLDER.sub(fill, text)


def _neighbours(parts: Parts) -> dict[Span, tuple[str, str]]:
    """The characters before and after each span in the source."""
    texts = ["", *(source_of([part]) for part in parts), ""]
    return {
        part: (texts[index][-1:], texts[index + 2][:1])
        for index, part in enumerate(parts)
        if isinstance(part, Span)
    }


def repair(translation: str, marks: Assignment) -> str:
    """Each mark once, and the tags in the order of the source."""
    wanted = {mark: span for span, mark in marks.items()}
    unseen = dict(wanted)
    text = re.sub(
        f" ?([{PLACEHOLDERS}])",
        lambda found: found[0] * bool(unseen.pop(found[1], None)),
        translation,
    )
    for mark, span in unseen.items():
        text = (
            mark + text
            if span.kind is Kind.OPEN
            else text + " " * (mark in WORD_PLACEHOLDERS) + mark
        )
    return in_order(text, [mark for mark in wanted if mark not in WORD_PLACEHOLDERS])


def in_order(translation: str, chain: list[str]) -> str:
    """With the marks of `chain` in that order, at the places where they stand."""
    found = [mark for mark in dict.fromkeys(PLACEHOLDER.findall(translation)) if mark in chain]
    ordered = sorted(found, key=chain.index)
    return translation.translate(dict(zip(map(ord, found), ordered, strict=True)))


def lost_spans(parts: Parts, translation: str) -> list[str]:
    """The spans that the finished text lacks, repeats, or has in an order that breaks them."""
    spans = spans_of(parts)
    terms = Counter(span.given for span in spans if span.given)
    lacking = [term for term, count in terms.items() if _count(term, translation) < count]
    wanted = [span for span in spans if not span.given]
    if not wanted:
        return lacking
    found = spans_of(parse(translation))
    expected, counted = (Counter(span.source for span in side) for side in (wanted, found))
    expected.update(span.source for term in terms.elements() for span in spans_of(parse(term)))
    if expected != counted:
        return lacking + list((expected - counted) + (counted - expected))
    positional = [[s.source for s in side if s.is_positional] for side in (wanted, found)]
    paired = [[s.source for s in side if s.partner in side] for side in (wanted, found)]
    swapped = positional[0] if positional[0] != positional[1] else []
    return lacking + swapped + list(Counter(paired[0]) - Counter(paired[1]))


def _count(term: str, text: str) -> int:
    places = re.finditer(re.escape(term), text)
    return sum(is_word_edge(text, p.start()) and is_word_edge(text, p.end()) for p in places)
