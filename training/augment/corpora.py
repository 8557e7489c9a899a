"""Takes a run's mixed examples apart again, into each direction's pairs and word list."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
from datasets import Dataset
from numpy.typing import NDArray

from seqloom.corpus.arrow_ops import as_table

from ..directions import DIRECTION, IS_WORD
from .placeholders import Example

# Aligning takes time and memory for each token of a source with each of its target.
_MOST_TOKEN_PAIRS, _LONGEST_ALIGNED = 5_000_000, 300


@dataclass(frozen=True)
class DirectionExamples:
    pairs: Dataset  # each one once
    words: Dataset
    tag_length: int  # 1 if the sources start with a tag, or else 0

    def alignable_examples(self) -> Iterator[Example]:
        """The pairs without their tags, as many as can be aligned in a few seconds."""
        room = _MOST_TOKEN_PAIRS
        for example in self._untagged(self.pairs):
            source, target = len(example["input_ids"]), len(example["labels"])
            if max(source, target) <= _LONGEST_ALIGNED:
                if (room := room - source * target) < 0:
                    return
                yield example

    def word_examples(self) -> Iterator[Example]:
        return self._untagged(self.words)

    def _untagged(self, examples: Dataset) -> Iterator[Example]:
        for batch in examples.select_columns(["input_ids", "labels"]).iter(1000):
            for ids, labels in zip(batch["input_ids"], batch["labels"], strict=True):
                yield {"input_ids": ids[self.tag_length :], "labels": labels}


def main_pairs(examples: Dataset) -> Dataset:
    """The pairs of the first direction, without its word list."""
    is_main = (column_or_zeros(examples, DIRECTION) == 0) & (
        column_or_zeros(examples, IS_WORD) == 0
    )
    return _rows(examples, is_main & _is_first_copy(examples))


def corpora_by_tag(
    examples: Dataset, tags: Collection[int]
) -> dict[tuple[int, ...], DirectionExamples]:
    """The key is the tag's id, or empty. Directions into one language share their tag."""
    first_ids = pc.list_element(as_table(examples)["input_ids"], 0).to_numpy().astype(np.int64)
    tag_of = np.where(np.isin(first_ids, list(tags)), first_ids, -1)
    is_word, is_first = column_or_zeros(examples, IS_WORD) > 0, _is_first_copy(examples)
    found = {}
    for tag in np.unique(tag_of).tolist():
        own, key = is_first & (tag_of == tag), (tag,) * (tag >= 0)
        found[key] = DirectionExamples(
            _rows(examples, own & ~is_word), _rows(examples, own & is_word), len(key)
        )
    return found


def column_or_zeros(examples: Dataset, name: str) -> NDArray[Any]:
    """Zeros, if the run has no such column."""
    if name not in examples.column_names:
        return np.zeros(len(examples), bool)
    return as_table(examples)[name].to_numpy()


def _is_first_copy(examples: Dataset) -> NDArray[np.bool_]:
    """With several directions, an epoch repeats the small corpora."""
    if DIRECTION not in examples.column_names:
        return np.ones(len(examples), bool)
    keys, rows = [DIRECTION, "line", "source"], np.arange(len(examples))
    numbered = as_table(examples).select(keys).append_column("row", [rows])
    return np.isin(rows, numbered.group_by(keys).aggregate([("row", "min")])["row_min"].to_numpy())


def _rows(examples: Dataset, chosen: NDArray[np.bool_]) -> Dataset:
    return examples if chosen.all() else examples.select(np.flatnonzero(chosen))
