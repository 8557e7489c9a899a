"""BLEU by how near a source's nearest match in a translation memory is."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .bootstrap import Scored

_BANDS = ("under 0.5", "0.5 to 0.7", "0.7 to under 1", "exact")
_EDGES = (0.5, 0.7, 1.0)


def bleu_by_band(
    similarities: Sequence[float], systems: Mapping[str, Scored]
) -> Iterator[dict[str, Any]]:
    """Yield each band's number of pairs, and each system's BLEU on them: `None` without pairs."""
    for band, name in enumerate(_BANDS):
        rows = [row for row, each in enumerate(similarities) if bisect(_EDGES, each) == band]
        found: dict[str, Any] = {"similarity": name, "pairs": len(rows)}
        for system, scored in systems.items():
            bleu = scored.statistics["bleu"]
            found[system] = bleu.formula(bleu.counts[rows].sum(0)) if rows else None
        yield found
