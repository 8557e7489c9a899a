"""Edits a segment's parts by places in its text."""

from collections.abc import Iterable

from ..spans import MASK, Kind, Parts, Role, Span, source_of
from .literals import Place


def with_masks(parts: Parts, width: int | None = None) -> str:
    """The text with `MASK` for each character of a span, or `width` times for each span."""
    if len(parts) == 1 and isinstance(parts[0], str):
        return parts[0].replace(MASK, " ")
    return "".join(
        part.replace(MASK, " ") if isinstance(part, str) else MASK * (width or len(part.source))
        for part in parts
    )


def cut_ends(parts: Parts, start: int, end: int) -> tuple[str, Parts, str]:
    """Cut off the text before `start` and after `end`, which has no spans."""
    text, parts = source_of(parts), list(parts)
    if start:
        parts[0] = str(parts[0])[start:]
    if end < len(text):
        parts[-1] = str(parts[-1])[: end - len(text)]
    return text[:start], [part for part in parts if part != ""], text[end:]


def with_literals(parts: Parts, places: Iterable[Place], role: Role) -> Parts:
    if not (found := list(places)):
        return parts
    text = source_of(parts)
    return with_spans(parts, [(a, Span(Kind.WORD, text[a:b], role=role)) for a, b in found])


def with_spans(parts: Parts, spans: list[tuple[int, Span]]) -> Parts:
    """Put in spans that start at these ascending places of the plain text."""
    if not spans:
        return parts
    result: Parts = []
    waiting, offset = spans[::-1], 0
    for part in parts:
        done, length = 0, len(part if isinstance(part, str) else part.source)
        while isinstance(part, str) and waiting and waiting[-1][0] < offset + length:
            start, span = waiting.pop()
            result += [part[done : start - offset], span]
            done = start - offset + len(span.source)
        result.append(part[done:] if isinstance(part, str) else part)
        offset += length
    return [part for part in result if part != ""]
