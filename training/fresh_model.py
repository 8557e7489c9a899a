"""Chooses and builds the untrained model for a run from scratch."""

from collections.abc import Mapping
from typing import Any

from transformers import PreTrainedTokenizerBase

from seqloom.configuration import PRESETS
from seqloom.modeling import SeqloomForConditionalGeneration

from .run.config_fields import configured
from .schedule import ASSUMED_MINUTES

DROPOUT = 0.2  # saved in the config for later fine-tuning, when the run uses rising dropout
GPU_SPEED = 30  # relative to two CPU cores; a rough estimate
# What each preset needs at least: bytes of text, and minutes on a CPU.
_THRESHOLDS = {"base": (200e6, 1800), "small": (20e6, 480), "tiny": (2e6, 30), "mini": (0, 0)}


def choose_preset(corpus_bytes: int, minutes: float | None, device: str) -> str:
    """Return the largest preset for which there is enough text and enough time."""
    cpu_minutes = (minutes or ASSUMED_MINUTES) * (1 if device == "cpu" else GPU_SPEED)
    return next(
        name
        for name, (min_bytes, min_minutes) in _THRESHOLDS.items()
        if corpus_bytes >= min_bytes and cpu_minutes >= min_minutes
    )


def fresh_model(
    preset: str,
    tokenizer: PreTrainedTokenizerBase,
    dropout: float | None,
    fields: Mapping[str, Any] | None = None,
) -> SeqloomForConditionalGeneration:
    """Build a model of the preset's size. The user's `fields` override any setting."""
    start = tokenizer.bos_token_id
    tokens = {
        "vocab_size": max(tokenizer.get_vocab().values()) + 1,
        "bos_token_id": start,
        "decoder_start_token_id": tokenizer.pad_token_id if start is None else start,
        "pad_token_id": tokenizer.pad_token_id,
        "eos_token_id": tokenizer.eos_token_id,
    }
    usual = {
        "norm_placement": "pre",  # post-norm needs a longer warm-up
        "linear_bias": False,
        "dropout": DROPOUT if dropout is None else dropout,
    }
    config = configured({**PRESETS[preset], **usual, **(fields or {}), **tokens})
    if "init_std" not in (fields or {}):
        config.init_std = 0.45 / config.d_model**0.5  # small weights train faster
    return SeqloomForConditionalGeneration(config)
