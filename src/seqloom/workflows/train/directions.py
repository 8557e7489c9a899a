"""Teaches a model the directions of its run, and finds how each one is asked for."""

from collections.abc import Sequence
from typing import Any

from seqloom.corpus.direction import Direction
from seqloom.hub.convert.language_pair import save_first_direction, stock_choice
from seqloom.modeling.text.directions import pair_of
from seqloom.modeling.text.tokens import TAG, LanguagePair
from seqloom.training.directions import add_tags, tag_for
from seqloom.training.vocabulary import add_embeddings

from .data import RunData


def add_directions(model: Any, tokenizer: Any, data: RunData, has_new_codes: bool) -> None:
    """List the served directions in the config, unless the model was made for just its own."""
    config = model.config
    is_listed = len(data.served) > 1 or bool(config.directions) or has_new_codes
    new = [d for d in list(data.splits)[0 if is_listed else 1 :] if not listed_entry(config, d)]
    tagged = [each.target for each in new if stock_choice(model, tokenizer, each) is None]
    add_embeddings(model, {id: {} for id in add_tags(tokenizer, tagged)})
    if is_listed:
        served = [listed_entry(config, d) or _entry(model, tokenizer, d) for d in data.served]
        base = config.directions or []
        # The first is the default, which a few corrections shouldn't change.
        entries = [*base, *served] if data.corrections else [*served, *base]
        config.directions = [each for n, each in enumerate(entries) if each not in entries[:n]]
        save_first_direction(model, tokenizer)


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
    task = TAG.sub("", model.config.source_prefix)  # without Marian's tag for another language
    tagged = {"prefix": f"{tag_for(direction.target)} {task}"}
    return direction._asdict() | (stock_choice(model, tokenizer, direction) or tagged)
