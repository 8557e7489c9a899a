"""Replaces a sentence's spans with placeholders, and restores them in its translation."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from .spans import PLACEHOLDERS, Kind, Parts, Span, parse, source_of, spans_of
from .unicode_scripts import is_spaced_letter, whole_word_places

# A model learns each placeholder's role, so this division is a part of the checkpoint format.
WORD_PLACEHOLDERS = PLACEHOLDERS[:8]
OPEN_PLACEHOLDERS, CLOSE_PLACEHOLDERS = PLACEHOLDERS[8:12], PLACEHOLDERS[12:]
PLACEHOLDER = re.compile(f"([{PLACEHOLDERS}])")

Assignment = Mapping[Span, str]


def assign_placeholders(
    spans: Iterable[Span], words: Sequence[int] = range(8), tags: Sequence[int] = range(4)
) -> dict[Span, str]:
    """Give each span the next number from `words` or `tags`. A pair of tags shares a number.

    A word for which no number is left gets no placeholder.
    """
    assigned: dict[Span, str] = {}
    word_numbers, tag_numbers = iter(words), iter(tags)
    for span in spans:
        if span.kind is Kind.WORD:
            if (number := next(word_numbers, None)) is not None:
                assigned[span] = WORD_PLACEHOLDERS[number]
        elif span.partner is not None and span.partner in assigned:
            assigned[span] = CLOSE_PLACEHOLDERS[OPEN_PLACEHOLDERS.index(assigned[span.partner])]
        else:
            assigned[span] = (OPEN_PLACEHOLDERS if span.kind is Kind.OPEN else CLOSE_PLACEHOLDERS)[
                next(tag_numbers)
            ]
    return assigned


def within_placeholder_limit(spans: list[Span]) -> list[Span]:
    """Leave out the literals for which no placeholder is left. Other spans come first."""
    chosen: set[Span] = set()
    room = {True: len(WORD_PLACEHOLDERS), False: len(OPEN_PLACEHOLDERS)}
    for span in sorted(spans, key=lambda span: span.role is not None):
        is_word = span.kind is Kind.WORD
        if span.partner in chosen:
            chosen.add(span)
        elif room[is_word] > 0 or not span.role:
            chosen.add(span)
            room[is_word] -= 1
    return [span for span in spans if span in chosen]


def protect(parts: Parts, assigned: Assignment) -> str:
    """The text with placeholders for its spans.

    A tag's placeholder goes before the space, so that the next word keeps its usual tokens.
    """
    text = "".join(
        part if isinstance(part, str) else assigned.get(part, part.source) for part in parts
    )
    tags = OPEN_PLACEHOLDERS + CLOSE_PLACEHOLDERS
    return re.sub(f"(?<! ) ++[ {tags}]*+", _tags_before_space, f" {text}")


def _tags_before_space(gap: re.Match[str]) -> str:
    tags = gap[0].replace(" ", "")
    return tags + " " if tags else gap[0]


def restore(translation: str, parts: Parts, assigned: Assignment) -> str:
    """Put the spans back. A placeholder that was not assigned is dropped."""
    spans = {placeholder: span for span, placeholder in assigned.items()}
    text = re.sub(
        f" ?([{PLACEHOLDERS}])", lambda found: found[0] * (found[1] in spans), translation
    )
    text = re.sub(f"([{OPEN_PLACEHOLDERS}]++)( ++)", r"\2\1", text).strip()
    neighbours = _neighbours(parts)

    def fill(found: re.Match[str]) -> str:
        span, start, end = spans[found[0]], found.start(), found.end()
        before, after = neighbours[span]
        if span.kind is Kind.WORD:  # it touches a word only if it did so in the source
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


def repair(translation: str, assigned: Assignment) -> str:
    """Make each placeholder appear once, with the tags in the order of the source."""
    wanted = {placeholder: span for span, placeholder in assigned.items()}
    unseen = dict(wanted)
    text = re.sub(
        f" ?([{PLACEHOLDERS}])",
        lambda found: found[0] * bool(unseen.pop(found[1], None)),
        translation,
    )
    for placeholder, span in unseen.items():
        text = (
            placeholder + text
            if span.kind is Kind.OPEN
            else text + " " * (placeholder in WORD_PLACEHOLDERS) + placeholder
        )
    return in_order(text, [each for each in wanted if each not in WORD_PLACEHOLDERS])


def in_order(translation: str, order: list[str]) -> str:
    """Swap the placeholders of `order` among their places, so that they follow that order."""
    found = [each for each in dict.fromkeys(PLACEHOLDER.findall(translation)) if each in order]
    ordered = sorted(found, key=order.index)
    return translation.translate(dict(zip(map(ord, found), ordered, strict=True)))


def lost_spans(parts: Parts, translation: str) -> list[str]:
    """The spans that the finished text lacks, repeats, or has in an order that breaks them."""
    if not (spans := spans_of(parts)):
        return []
    terms = Counter(span.given for span in spans if span.given)
    lacking = [term for term, count in terms.items() if _count(term, translation, parts) < count]
    wanted = [span for span in spans if not (span.given or span.role)]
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


def _count(term: str, text: str, parts: Parts) -> int:
    """Whole words only, unless a user's pattern matched the term within a word."""
    matches = sum(span.source == term for span in spans_of(parts))
    if matches and matches > len(whole_word_places(term, source_of(parts))):
        return text.count(term)
    return len(whole_word_places(term, text))
