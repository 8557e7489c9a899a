"""Loads, describes and scores the base model: the one that a run fine-tunes."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import torch
from datasets import Dataset
from transformers import PreTrainedTokenizerBase

from seqloom.common.files import StrPath
from seqloom.hub.card.authorship import license_of
from seqloom.hub.card.metadata import CardMetadata
from seqloom.hub.card.write import CARD
from seqloom.hub.convert.language_pair import choose_direction, has_direction
from seqloom.hub.loading import Loaded, hub_source, load_any
from seqloom.hub.run_record import RunRecord
from seqloom.modeling import SeqloomForConditionalGeneration

from ..samples import score_samples, translate_pairs
from .verdicts import with_counts

logger = logging.getLogger(__name__)


def load_base(
    name: StrPath, metadata: CardMetadata, prefix: str | None, dropout: float | None
) -> tuple[Loaded, Path]:
    """Load the model to fine-tune and set its languages or prefix. Also return its folder."""
    overrides = {} if dropout is None else {"dropout": dropout}
    (model, tokenizer), folder = load_any(name, dtype=torch.float32, **overrides)
    # A saved language pair is kept, so that a new language can reuse another language's token.
    languages = CardMetadata() if has_direction(model, tokenizer) else metadata
    choose_direction(model, tokenizer, languages, prefix)
    return (model, tokenizer), folder


def describe_base(name: StrPath | None, folder: Path | None, metadata: CardMetadata) -> RunRecord:
    """Return the record's entries on the base model. Its licence is the default for the new one."""
    remote = None if name is None else hub_source(name)
    license = metadata.license or (folder and license_of(folder / CARD))
    return {
        "about": asdict(metadata) | {"license": license},
        "fine_tuned_from": name and Path(name).resolve().name,
        "base_model": remote and remote[0],
    }


def score_base(
    model: SeqloomForConditionalGeneration,
    tokenizer: PreTrainedTokenizerBase,
    validation: Dataset,
    device: torch.device,
) -> dict[str, Any]:
    name = "Validation before fine-tuning"
    samples = translate_pairs(cast(torch.nn.Module, model).to(device), tokenizer, validation, name)
    scores = score_samples(samples)
    logger.info(f"{name}: BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f}")
    return with_counts(scores, samples)
