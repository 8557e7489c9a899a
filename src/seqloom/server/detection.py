"""Tells a text's language among those that are served: by which model is surest of it."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from .batching import Search
from .pairs import Pair
from .scheduler import Scheduler

_SAMPLE_CHARACTERS = 200


class Guess(NamedTuple):
    pair: Pair
    confidence: float


async def guess_source(scheduler: Scheduler, pairs: Sequence[Pair], text: str) -> list[Guess]:
    """One guess for each source language, the best first."""
    sample = text.strip()[:_SAMPLE_CHARACTERS]
    by_source: dict[str, Pair] = {}
    for pair in pairs:
        by_source.setdefault(pair.codes.source, pair)
    searches = (Search(pair, beams=1) for pair in by_source.values())
    results = await asyncio.gather(*(scheduler.translate(each, [sample]) for each in searches))
    found = [round(result.confidence or 0.0, 4) for (result,) in results]
    # A model that is not told its source is equally sure of each, so those share the confidence.
    shares = (confidence / found.count(confidence) for confidence in found)
    return sorted(map(Guess, by_source.values(), shares), key=lambda guess: -guess.confidence)
