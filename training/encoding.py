"""Turns pairs of texts into the token ids that a trainer takes."""

import logging
from typing import Any

from datasets import Dataset, Features, List, Value, concatenate_datasets
from transformers import PreTrainedTokenizerBase

from seqloom.configuration.errors import InputError

from .batching import column_lengths, example_lengths
from .left_out import LeftOut, leave_out, list_lines, report_left_out
from .tokenizer import unknown_id

logger = logging.getLogger(__name__)

MOST_UNKNOWN = 0.2
_IDS = {"input_ids": List(Value("int32")), "labels": List(Value("int32"))}


def encode_pairs(
    pairs: Dataset, tokenizer: PreTrainedTokenizerBase, max_length: int, name: str, prefix: str = ""
) -> Dataset:
    """Add `input_ids` and `labels`. A pair too long for the model is left out, never cut."""
    batches = (batch | _encode(batch, tokenizer, prefix) for batch in pairs.iter(batch_size=2000))
    features = Features(pairs.features | _IDS)
    encoded = concatenate_datasets([Dataset.from_dict(batch, features) for batch in batches])
    if (unknown := unknown_id(tokenizer)) not in (None, tokenizer.eos_token_id):
        _report_unknown(encoded, unknown, name)
    fits = example_lengths(encoded) <= max_length
    reason = f"over the model's limit of {max_length} tokens"
    left_out: LeftOut = {}
    leave_out(left_out, reason, pairs.select((~fits).nonzero()[0])["line"][:])
    report_left_out(name, left_out)
    if not fits.any():
        raise InputError(f"{name}: every pair is {reason}. Split the texts into shorter ones.")
    return encoded if fits.all() else encoded.select(fits.nonzero()[0])


def _encode(
    batch: dict[str, Any], tokenizer: PreTrainedTokenizerBase, prefix: str
) -> dict[str, Any]:
    sources = [prefix + text for text in batch["source"]]
    encoded = tokenizer(sources, text_target=batch["target"], verbose=False)
    # A base model's tokenizer, or one written in Python, may not add the end token.
    end = [tokenizer.eos_token_id]
    labels = [ids if ids[-1:] == end else ids + end for ids in encoded["labels"]]
    return {"input_ids": encoded["input_ids"], "labels": labels}


def _report_unknown(examples: Dataset, unknown: int | None, name: str) -> None:
    for column, side in (("input_ids", "sources"), ("labels", "targets")):
        batches = examples.select_columns(column).iter(batch_size=10_000)
        counts = [ids.count(unknown) for batch in batches for ids in batch[column]]
        if not any(counts):
            continue
        share = sum(counts) / column_lengths(examples, column).sum()
        lines = [line for line, count in zip(examples["line"][:], counts, strict=True) if count]
        where = list_lines(lines)
        amount = "under 0.1%" if share < 0.001 else f"{share:.1%}"
        loss = f"{name}: {amount} of the {side}' tokens are unknown to the tokenizer ({where})"
        if share > MOST_UNKNOWN:
            raise InputError(f"{loss}. Use one that knows the script, or let seqloom train one.")
        logger.warning("%s, and that text is lost to the model.", loss)
