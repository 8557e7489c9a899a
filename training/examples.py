"""Turns pairs of texts into the token ids that a trainer takes."""

import logging
import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset
from numpy.typing import NDArray
from transformers import PreTrainedTokenizerBase

from seqloom.common.errors import InputError
from seqloom.corpus.arrow_ops import (
    as_dataset,
    as_table,
    batches,
    lines_of,
    record_batch,
    repeated,
    take,
)
from seqloom.corpus.skipped import LeftOut, Line, leave_out, list_lines, report_left_out
from seqloom.modeling.text.tokens import LanguagePair

from .batching import example_lengths
from .progress import with_progress
from .tokenizer import unknown_id

logger = logging.getLogger(__name__)

MAX_UNKNOWN_SHARE = 0.2  # of one side's tokens
_BATCH = 2000


class AllPairsTooLong(InputError):
    """Every pair is too long for the model."""


def encode_pairs(
    pairs: Dataset,
    tokenizer: PreTrainedTokenizerBase,
    max_length: int,
    name: str,
    prefix: str = "",
    languages: LanguagePair | None = None,
) -> Dataset:
    """Add `input_ids` and `labels`. A pair too long for the model is left out, not truncated.

    The tokens of `languages` replace the language codes that the tokenizer writes.
    """
    id_type = pa.list_(pa.uint16() if max(tokenizer.get_vocab().values()) < 2**16 else pa.int32())
    schema = pa.schema({"input_ids": id_type, "labels": id_type})
    parts = with_progress(batches(pairs, _BATCH), "Encoding", math.ceil(len(pairs) / _BATCH))
    encoded = (record_batch(_encode(part, tokenizer, prefix, languages), schema) for part in parts)
    ids, table = pa.Table.from_batches(encoded, schema), as_table(pairs)
    for column in schema.names:
        table = table.append_column(column, ids[column])
    if (unknown := unknown_id(tokenizer)) not in (None, tokenizer.eos_token_id):
        _report_unknown(table, unknown, name)
    fits = example_lengths(as_dataset(ids)) <= max_length
    reason = f"over the model's limit of {max_length} tokens"
    left_out: LeftOut = {}
    leave_out(left_out, reason, _lines(table, ~fits))
    report_left_out(name, left_out)
    if not fits.any():
        raise AllPairsTooLong(f"{name}: every pair is {reason}. Split the texts into shorter ones.")
    return as_dataset(take(table, np.flatnonzero(fits)))


def encode_targets(
    text: Dataset, tokenizer: PreTrainedTokenizerBase, max_length: int, name: str
) -> Dataset:
    """Add `labels` to monolingual text. A line too long for the model is left out."""
    pairs = as_dataset(as_table(text).append_column("source", repeated("", len(text))))
    try:
        encoded = encode_pairs(pairs, tokenizer, max_length, name)
    except AllPairsTooLong:
        raise InputError(
            f"{name}: every line is over the model's limit of {max_length} tokens. Put each "
            "sentence on a line of its own."
        ) from None
    return as_dataset(as_table(encoded).select(["target", "labels"]))


def _encode(
    batch: dict[str, Any],
    tokenizer: PreTrainedTokenizerBase,
    prefix: str,
    languages: LanguagePair | None,
) -> list[list[list[int]]]:
    sources = [prefix + text for text in batch["source"]]
    encoded = tokenizer(
        sources, text_target=batch["target"], return_attention_mask=False, verbose=False
    )
    # A base model's tokenizer, or one written in Python, may not add the end token.
    end = [tokenizer.eos_token_id]
    labels = [ids if ids[-1:] == end else ids + end for ids in encoded["labels"]]
    if languages is None or languages.target_token is None:
        return [encoded["input_ids"], labels]
    empty = tokenizer("", text_target="")
    return [
        _replaced(encoded["input_ids"], {*empty["input_ids"]} - {*end}, languages.source_token),
        _replaced(labels, {*empty["labels"]} - {*end}, languages.target_token),
    ]


def _replaced(rows: list[list[int]], old: set[int], new: int | None) -> list[list[int]]:
    return [[new if new and id in old else id for id in ids] for ids in rows]


def _report_unknown(examples: pa.Table, unknown: int | None, name: str) -> None:
    """Warn about unknown tokens, or raise `InputError` if there are too many."""
    for column, side in (("input_ids", "sources"), ("labels", "targets")):
        counts = np.concatenate([_count(ids, unknown) for ids in examples[column].chunks])
        if not counts.any():
            continue
        share = counts.sum() / pc.sum(pc.list_value_length(examples[column])).as_py()
        where = list_lines(_lines(examples, counts > 0))
        amount = "under 0.1%" if share < 0.001 else f"{share:.1%}"
        problem = f"{name}: {amount} of the {side}' tokens are unknown to the tokenizer ({where})"
        if share > MAX_UNKNOWN_SHARE:
            raise InputError(f"{problem}. Use one that knows the script, or let seqloom train one.")
        logger.warning("%s, and that text is lost to the model.", problem)


def _count(ids: pa.ListArray, token: int | None) -> NDArray[np.intp]:
    """Count the token in each row."""
    rows = ids.value_parent_indices().to_numpy()
    return np.bincount(rows[ids.flatten().to_numpy() == token], minlength=len(ids))


def _lines(examples: pa.Table, chosen: NDArray[np.bool_]) -> list[Line]:
    return lines_of(as_dataset(examples), np.flatnonzero(chosen).tolist()) if chosen.any() else []
