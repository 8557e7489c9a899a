"""Cuts a text into lines or sentences, and joins their results."""

import re
from collections.abc import Sequence

from seqloom.modeling.text.results import Translation, merge_warnings
from seqloom.modeling.text.segments import Layout, Segment
from seqloom.modeling.text.tokens import TAG

from .pairs import Pair

_LINE_BREAKS = re.compile(r"([\r\n]+)")
_LINE_START = re.compile(r"(?<=\n)(?=[ \t]*+\S)")  # blank lines stay with the one before


def by_lines(pair: Pair, text: str) -> list[str]:
    """Each keeps its line break. A sentence alone may be read otherwise than within its line."""
    return [text] if _stays_whole(pair, text) else _LINE_START.split(text)


def by_lines_and_sentences(pair: Pair, text: str) -> Layout:
    """Each line is a text of its own, as in a file."""
    layout: Layout = []
    for line in [text] if pair.is_approved(text) else _LINE_BREAKS.split(text):
        before, words, after = line.partition(line.strip()) if line.strip() else (line, "", "")
        layout += [before, *(_sentences(pair, words) if words else []), after]
    return layout


def _sentences(pair: Pair, text: str) -> Layout:
    return [Segment([text])] if _stays_whole(pair, text) else pair.model.segmenter.layout(text)


def _stays_whole(pair: Pair, text: str) -> bool:
    """If the model reads it so, if it is approved, or if it may name its target."""
    is_split = pair.model.segmenter.split_sentences
    return not is_split or pair.is_approved(text) or bool(TAG.search(text))


def joined(lines: Sequence[Translation]) -> Translation:
    """The result of a text, from those of its lines."""
    if len(lines) == 1:
        return lines[0]
    ranks = zip(*(line.alternatives for line in lines), strict=False)
    alternatives = tuple(Translation("".join(line.text for line in rank)) for rank in ranks)
    return combined("".join(line.text for line in lines), lines, alternatives)


def combined(
    text: str, parts: Sequence[Translation], alternatives: tuple[Translation, ...] = ()
) -> Translation:
    """Each part counts towards the confidence by its length."""
    length = sum(len(part.text) + 1 for part in parts)
    total = sum((len(part.text) + 1) * (part.confidence or 0.0) for part in parts)
    return Translation(
        text,
        merge_warnings(warning for part in parts for warning in part.warnings),
        origin="memory" if {part.origin for part in parts} == {"memory"} else "model",
        confidence=total / length if parts else 1.0,
        doubtful=any(part.doubtful for part in parts),
        alternatives=alternatives,
    )
