"""Cuts a sentence that is too long for the model into clauses."""

import re

from .unicode_scripts import text_length

CONJUNCTIONS = (
    "and but while because although whereas which so or und aber während weil obwohl oder et mais "
    "tandis parce ou y pero mientras porque e ma mentre perché mas enquanto en maar terwijl och "
    "men i ale и но а dan tetapi ve ama"
).split()
_ANY_CONJUNCTION = "|".join(CONJUNCTIONS)
# Where a sentence may be cut, the best places first. The group is the space between the clauses.
_BOUNDARIES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"[;:؛](\s+)|[；：](\s*)|[,،](\s+)(?=(?:{_ANY_CONJUNCTION})\s)",
        r"[,،–—](\s+)|[，](\s*)|\s-(\s+)",
        rf"\S(\s+)(?=(?:{_ANY_CONJUNCTION})\s)|、(\s*)",
        r"\S(\s+)",
    )
]
_SHORTEST_CLAUSE = 15  # characters


def clause_gaps(text: str, longest: int, at_any_space: bool = True) -> list[tuple[int, int]]:
    """Where each clause but the last ends, and where the next starts.

    The text is halved at its best boundary until no part has a `text_length` over `longest`.
    """

    def cut(start: int, end: int) -> list[tuple[int, int]]:
        if text_length(text[start:end]) <= longest:
            return []
        for boundary in _BOUNDARIES if at_any_space else _BOUNDARIES[:-1]:
            gaps = [
                found.span(found.lastindex or 0) for found in boundary.finditer(text, start, end)
            ]
            gap = min(gaps, key=lambda gap: abs(2 * gap[0] - start - end), default=None)
            sides = (text[start : gap[0]], text[gap[1] : end]) if gap else ("",)
            if gap and min(map(text_length, sides)) >= _SHORTEST_CLAUSE:
                return [*cut(start, gap[0]), gap, *cut(gap[1], end)]
        return []

    return cut(0, len(text))
