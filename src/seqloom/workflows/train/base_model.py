"""Loads, describes and scores the base model: the one that a run fine-tunes."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import torch
from transformers import PreTrainedTokenizerBase

from seqloom.common.files import StrPath
from seqloom.hub.card.authorship import license_of
from seqloom.hub.card.metadata import CardMetadata
from seqloom.hub.card.write import CARD
from seqloom.hub.convert.language_pair import choose_direction, has_direction, lacks_language
from seqloom.hub.loading import Loaded, hub_source, load_any
from seqloom.hub.run_record import RunRecord
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.training.run.options import TrainOptions

from ..samples import score_samples, translate_held_out
from .data import RunData
from .validation import held_out
from .verdicts import with_counts

logger = logging.getLogger(__name__)


def load_base(name: StrPath, metadata: CardMetadata, options: TrainOptions) -> tuple[Loaded, Path]:
    """Load the model to fine-tune and set its languages or prefix. Also return its folder."""
    overrides = {} if options.dropout is None else {"dropout": options.dropout}
    overrides |= {k: v for k, v in (options.config or {}).items() if k.endswith("_dropout")}
    (model, tokenizer), folder = load_any(name, dtype=torch.float32, **overrides)
    # A saved language pair is kept. A language that the model lacks gets its code later.
    asked = metadata.source_language, metadata.target_language
    is_new = any(lacks_language(model, tokenizer, language) for language in asked)
    languages = CardMetadata() if is_new or has_direction(model, tokenizer) else metadata
    choose_direction(model, tokenizer, languages, options.source_prefix)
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
    data: RunData,
    device: torch.device,
) -> dict[str, Any]:
    """Score the first direction."""
    part = held_out(model.config, data, data.served[0], "Validation before fine-tuning")
    samples = translate_held_out(cast(torch.nn.Module, model).to(device), tokenizer, part)
    scores = score_samples(samples)
    logger.info(f"{part.name}: BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f}")
    return with_counts(scores, samples)
