"""Augments the examples of a model that reads a translation memory's nearest match."""

from collections.abc import Callable

from .placeholders import Example, batch_rng

# Shares of the batches. Changing whole batches keeps their padding low.
_HIDDEN_SHARE = 0.2  # lose their matches, so that the model also learns their pairs without them
_EXACT_SHARE = 0.06  # get their own targets as matches, since a corpus has few that are exact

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
        exact_mark: list[int],
        limit: int,
    ) -> None:
        self.with_match, self.without_match = with_match, without_match
        self.end_id, self.exact_mark, self.limit = end_id, exact_mark, limit

    def __call__(self, examples: list[Example]) -> list[Example]:
        draw = batch_rng(examples, salt=2).random()
        plain, matched, matches = [], [], []
        for example in examples:
            ids = example["input_ids"]
            end = ids.index(self.end_id) + 1
            alone = {"input_ids": ids[:end], "labels": example["labels"]}
            match = self.exact_mark + example["labels"] if draw < _EXACT_SHARE else ids[end:]
            if match and draw < 1 - _HIDDEN_SHARE:
                matched.append(alone)
                matches.append(match)
            else:
                plain.append(alone)
        rows = self.without_match(plain) if plain else []
        for example, match in zip(self.with_match(matched), matches, strict=True):
            ids = example["input_ids"] + match
            rows.append(example | {"input_ids": ids} if len(ids) <= self.limit else example)
        return rows
