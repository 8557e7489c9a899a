"""Augments the examples of a model that reads a translation memory's nearest match."""

from collections.abc import Callable
from typing import Any

from .placeholders import Example, batch_rng

_HIDDEN_SHARE = 0.2  # of the matches, so that the model also learns their pairs without them

Augment = Callable[[list[Example]], list[Example]]


class MatchCollator:
    """An example's match follows its source's end token. The augmentations get the source alone.

    `with_match` must keep the rows and their order. It must not change their meaning either, or
    the match would no longer fit.
    """

    def __init__(
        self,
        with_match: Augment,
        without_match: Augment,
        end_id: int,
        limit: int,
        collator: Callable[[Any], Any],
    ) -> None:
        self.with_match, self.without_match = with_match, without_match
        self.end_id, self.limit, self.collator = end_id, limit, collator

    def __call__(self, examples: list[Example]) -> Any:
        rng = batch_rng(examples, salt=2)
        plain, matched, matches = [], [], []
        for example in examples:
            ids = example["input_ids"]
            end = ids.index(self.end_id) + 1
            alone = {"input_ids": ids[:end], "labels": example["labels"]}
            if end < len(ids) and rng.random() >= _HIDDEN_SHARE:
                matched.append(alone)
                matches.append(ids[end:])
            else:
                plain.append(alone)
        rows = self.without_match(plain) if plain else []
        for example, match in zip(self.with_match(matched), matches, strict=True):
            ids = example["input_ids"] + match
            rows.append(example | {"input_ids": ids} if len(ids) <= self.limit else example)
        return self.collator(rows)
