"""Turns pairs of texts into the token ids that a trainer takes."""

from typing import Any

from datasets import Dataset, Features, List, Value, concatenate_datasets
from transformers import PreTrainedTokenizerBase

from seqloom.configuration.errors import InputError

from .batching import example_lengths
from .readers import report_left_out

_IDS = {"input_ids": List(Value("int32")), "labels": List(Value("int32"))}


def encode_pairs(
    pairs: Dataset, tokenizer: PreTrainedTokenizerBase, max_length: int, name: str
) -> Dataset:
    """Add `input_ids` and `labels`. A pair too long for the model is left out, never cut."""
    batches = (batch | _encode(batch, tokenizer) for batch in pairs.iter(batch_size=2000))
    features = Features(pairs.features | _IDS)
    encoded = concatenate_datasets([Dataset.from_dict(batch, features) for batch in batches])
    fits = example_lengths(encoded) <= max_length
    reason = f"over the model's limit of {max_length} tokens"
    report_left_out(name, reason, pairs.select((~fits).nonzero()[0])["line"][:])
    if not fits.any():
        raise InputError(f"{name}: every pair is {reason}. Split the texts into shorter ones.")
    return encoded if fits.all() else encoded.select(fits.nonzero()[0])


def _encode(batch: dict[str, Any], tokenizer: PreTrainedTokenizerBase) -> dict[str, Any]:
    encoded = tokenizer(batch["source"], text_target=batch["target"], verbose=False)
    # Not every tokenizer adds the end token, and without it the model never learns to stop.
    end = [tokenizer.eos_token_id]
    labels = [ids if ids[-1:] == end else ids + end for ids in encoded["labels"]]
    return {"input_ids": encoded["input_ids"], "labels": labels}
