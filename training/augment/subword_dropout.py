"""Splits some tokens into the two that BPE merged them from, after Provilkov et al. (2020).

The model then learns that a word and its parts mean the same, and copes with unseen words.
"""

import json
import random
from collections.abc import Callable
from typing import Any

from .placeholders import Example, batch_rng

_TARGET_FACTOR = 0.5  # the model should still write the usual tokens


class SubwordDropout:
    """`rate` is the chance that a source's token is split. Each part may be split again."""

    def __init__(self, tokenizer: Any, limit: int, rate: float, epoch: Callable[[], int]) -> None:
        self.limit, self.rate, self.epoch = limit, rate, epoch
        model = (
            json.loads(tokenizer.backend_tokenizer.to_str())["model"] if tokenizer.is_fast else {}
        )
        ids, merges = model.get("vocab", {}), model.get("merges", ())  # only BPE has merges
        self.parts = {ids[a + b]: (ids[a], ids[b]) for a, b in merges if a + b in ids}

    def __call__(self, examples: list[Example]) -> list[Example]:
        rng = batch_rng(examples, salt=2**20 + self.epoch())
        return [
            {
                "input_ids": self._split(example["input_ids"], self.rate, rng),
                "labels": self._split(example["labels"], _TARGET_FACTOR * self.rate, rng),
            }
            for example in examples
        ]

    def _split(self, ids: list[int], rate: float, rng: random.Random) -> list[int]:
        done, waiting = [], ids[::-1]
        while waiting:
            id = waiting.pop()
            if id in self.parts and rng.random() < rate:
                waiting += self.parts[id][::-1]
            else:
                done.append(id)
        return done if len(done) <= self.limit else ids
