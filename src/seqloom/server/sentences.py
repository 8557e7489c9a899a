"""Cuts a text into the sentences that a model would see, and joins their results."""

import re
from collections.abc import Sequence

from seqloom.modeling.text.results import Translation, merge_warnings
from seqloom.modeling.text.segments import Layout, Segment, assemble
from seqloom.modeling.text.spans import source_of
from seqloom.modeling.text.tokens import TAG

from .pairs import Pair

_LINE_BREAKS = re.compile(r"([\r\n]+)")


def whole(text: str) -> Layout:
    return [Segment([text])]


def by_sentences(pair: Pair, text: str) -> Layout:
    """A text stays whole if the model reads it so, if it is approved, or if it names its target."""
    segmenter = pair.model.segmenter
    if not segmenter.split_sentences or pair.is_approved(text) or TAG.match(text):
        return whole(text)
    return segmenter.layout(text)


def by_lines_and_sentences(pair: Pair, text: str) -> Layout:
    """Each line is a text of its own, as in a file."""
    layout: Layout = []
    for line in [text] if pair.is_approved(text) else _LINE_BREAKS.split(text):
        before, words, after = line.partition(line.strip()) if line.strip() else (line, "", "")
        layout += [before, *(by_sentences(pair, words) if words else []), after]
    return layout


def sources_of(layout: Layout) -> list[str]:
    return [source_of(item.parts) for item in layout if isinstance(item, Segment)]


def joined(layout: Layout, parts: Sequence[Translation]) -> Translation:
    """The result of a text, from those of its sentences."""
    if len(layout) == len(parts) == 1:
        return parts[0]
    ranks = zip(*(part.alternatives for part in parts), strict=False)
    alternatives = tuple(Translation(assemble(layout, (p.text for p in rank))) for rank in ranks)
    return combined(assemble(layout, (part.text for part in parts)), parts, alternatives)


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
