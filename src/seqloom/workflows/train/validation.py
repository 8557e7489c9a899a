"""Translates and scores a run's validation pairs, direction by direction."""

import logging
from typing import Any

from seqloom.corpus.direction import Direction
from seqloom.memory.memory import Entry, Memory

from ..samples import HeldOut, Sample, calibrate, score_samples, translate_held_out
from .data import RunData
from .directions import listed_entry
from .verdicts import copying_scores

logger = logging.getLogger(__name__)


def held_out(config: Any, data: RunData, direction: Direction, name: str) -> HeldOut:
    entry = listed_entry(config, direction)
    languages = Direction(entry["source"], entry["target"]).as_languages() if entry else {}
    name += f", {direction}" * (len(data.served) > 1)
    return HeldOut(data.splits[direction].validation, name, languages)


def validate(model: Any, tokenizer: Any, data: RunData) -> dict[Direction, list[Sample]]:
    """Also calibrate the model, unless it has learnt corrections: it has seen those pairs."""
    parts = [held_out(model.config, data, each, "Validation") for each in data.served]
    if data.corrections:
        return {data.served[0]: translate_held_out(model, tokenizer, parts[0])}
    if model.config.match_threshold is not None:
        logger.info(
            "The training pairs are the memory for validation. They are not saved with the model."
        )
        for part, direction in zip(parts, data.served, strict=True):
            pairs = data.splits[direction].train
            part.memory = Memory(list(map(Entry, pairs["source"][:], pairs["target"][:])))
    return dict(zip(data.served, calibrate(model, tokenizer, parts), strict=True))


def validation_scores(samples: dict[Direction, list[Sample]]) -> dict[str, Any]:
    """The first direction's scores. If there are several, "directions" has those of each."""
    found = [score_samples(each) | {"copying": copying_scores(each)} for each in samples.values()]
    if len(found) == 1:
        return found[0]
    named = [d.as_languages() | scores for d, scores in zip(samples, found, strict=True)]
    return found[0] | {"directions": named}
