"""Gives each pair of a run the nearest match among the training pairs."""

import logging
import math
from typing import Any

import pyarrow as pa
from datasets import Dataset
from transformers import PreTrainedTokenizerBase

from seqloom.common.errors import Option
from seqloom.corpus.arrow_ops import as_dataset, as_table
from seqloom.memory.index import MatchIndex
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration
from seqloom.modeling.text.memory_lookup import Match
from seqloom.modeling.text.tokens import Tokens
from seqloom.modeling.transformer.pointer import Pointer
from seqloom.training.augment.sampling import sample_pairs
from seqloom.training.progress import with_progress

from .data import Splits

logger = logging.getLogger(__name__)

MATCH_THRESHOLD = 0.5
_BATCH = 1000
# `with_memory` is suggested if this share of the validation sources has a match this similar.
_SUGGESTING_SHARE, _NEAR = 0.2, 0.7
_PAIRS_INDEXED, _PAIRS_LOOKED_UP = 50_000, 200  # for the suggestion


def prepare_for_matches(model: SeqloomForConditionalGeneration) -> None:
    """A model gains from a match only if it can copy from it."""
    config = model.config
    config.match_threshold = config.match_threshold or MATCH_THRESHOLD
    if not config.pointer:
        config.pointer, model.pointer = True, Pointer(config).apply(model._init_weights)


def with_matches(data: Splits, config: SeqloomConfig, tokenizer: PreTrainedTokenizerBase) -> Splits:
    """Append each match's target to `input_ids`. No pair is matched with its own source."""
    if config.match_threshold is None:
        return data
    sources, targets = data.train["source"][:], data.train["target"][:]
    index, tokens, least = MatchIndex(sources), Tokens(tokenizer), config.match_threshold

    def match_ids(source: str) -> list[int]:
        if not (found := index.nearest(source, least, skip_equal=True)):
            return []
        row, similarity = found
        return Match(sources[row], targets[row], similarity).input_ids(tokens)

    def extended(batch: dict[str, Any]) -> list[list[int]]:
        rows = zip(batch["input_ids"], map(match_ids, batch["source"]), strict=True)
        return [a + b if len(a + b) <= config.max_position_embeddings else a for a, b in rows]

    def matched(examples: Dataset) -> Dataset:
        table = as_table(examples)
        batches = examples.select_columns(["source", "input_ids"]).iter(_BATCH)
        parts = with_progress(batches, "Finding matches", math.ceil(len(examples) / _BATCH))
        ids = pa.chunked_array(map(extended, parts), table["input_ids"].type)
        return as_dataset(table.drop_columns("input_ids").append_column("input_ids", ids))

    return Splits(matched(data.train), matched(data.validation))


def suggest_matches(training: Dataset, validation: Dataset) -> None:
    index = MatchIndex([source for source, _ in sample_pairs(training, _PAIRS_INDEXED)])
    sources = [source for source, _ in sample_pairs(validation, _PAIRS_LOOKED_UP)]
    share = sum(bool(index.nearest(each, _NEAR, skip_equal=True)) for each in sources) / len(
        sources
    )
    if share >= _SUGGESTING_SHARE:
        logger.info(
            "%s of the validation sources have a near match among the training pairs. A model that "
            "is trained with %s can use such matches.",
            *(f"{share:.0%}", Option("with_memory", True)),
        )
