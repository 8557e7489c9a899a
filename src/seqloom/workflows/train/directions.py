"""Teaches a model the directions of its run, and finds how each one is asked for."""

from collections.abc import Sequence
from typing import Any

from seqloom.corpus.direction import Direction
from seqloom.hub.convert.language_pair import stock_choice
from seqloom.modeling.text.directions import pair_of
from seqloom.modeling.text.tokens import LanguagePair
from seqloom.training.directions import add_tags, tag_for
from seqloom.training.vocabulary import add_embeddings

from .data import RunData


def add_directions(model: Any, tokenizer: Any, data: RunData) -> None:
    """List the served directions in the config, unless the model is to have just one."""
    config, size = model.config, len(tokenizer)
    is_listed = len(data.served) > 1 or bool(config.directions)
    new = [d for d in list(data.splits)[0 if is_listed else 1 :] if not listed_entry(config, d)]
    add_tags(tokenizer, [d.target for d in new if stock_choice(model, tokenizer, d) is None])
    add_embeddings(model, {id: {} for id in range(size, len(tokenizer))})
    if is_listed:
        served = [listed_entry(config, d) or _entry(model, tokenizer, d) for d in data.served]
        base = config.directions or []
        # The first is the default, which a few corrections shouldn't change.
        entries = [*base, *served] if data.corrections else [*served, *base]
        config.directions = [each for n, each in enumerate(entries) if each not in entries[:n]]


def language_pairs(
    model: Any, tokenizer: Any, directions: Sequence[Direction]
) -> dict[Direction, LanguagePair]:
    """A first direction that the config doesn't list is the one that the model is saved for."""

    def pair(direction: Direction) -> LanguagePair:
        entry = listed_entry(model.config, direction)
        if entry is None and direction == directions[0]:
            return LanguagePair()
        return pair_of(entry or _entry(model, tokenizer, direction))

    return {direction: pair(direction) for direction in directions}


def listed_entry(config: Any, direction: Direction) -> dict[str, Any] | None:
    entries = {Direction(each["source"], each["target"]): each for each in config.directions or []}
    found = direction.among(entries)
    return entries[found] if found else None


def _entry(model: Any, tokenizer: Any, direction: Direction) -> dict[str, Any]:
    tagged = {"prefix": f"{tag_for(direction.target)} {model.config.source_prefix}"}
    return direction._asdict() | (stock_choice(model, tokenizer, direction) or tagged)
