"""The model that `train --from` fine-tunes."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import PreTrainedTokenizerBase

from .hub.about import About
from .hub.authorship import license_of
from .hub.card import CARD
from .hub.direction import choose_direction, has_direction
from .hub.loading import Loaded, hub_source, load_any
from .hub.record import Record
from .modeling import SeqloomForConditionalGeneration
from .training.lines import StrPath
from .translator import Translator
from .workflows.evaluate import score, translate_pairs

logger = logging.getLogger(__name__)


def load_base(
    name: StrPath, about: About, prefix: str | None, dropout: float | None
) -> tuple[Loaded, Path]:
    overrides = {} if dropout is None else {"dropout": dropout}
    (model, tokenizer), folder = load_any(name, dtype=torch.float32, **overrides)
    # A saved choice stands, so that a language that the model lacks can borrow another's token.
    choose_direction(
        model, tokenizer, About() if has_direction(model, tokenizer) else about, prefix
    )
    return (model, tokenizer), folder


def lineage(name: StrPath | None, folder: Path | None, about: About) -> Record:
    """What the card says of the base, whose licence holds unless the user names another."""
    remote = None if name is None else hub_source(name)
    license = about.license or (folder and license_of(folder / CARD))
    return {
        "about": asdict(about) | {"license": license},
        "fine_tuned_from": name and Path(name).resolve().name,
        "base_model": remote and remote[0],
    }


def score_base(
    model: SeqloomForConditionalGeneration, tokenizer: PreTrainedTokenizerBase, validation: Dataset
) -> dict[str, Any]:
    name = "Validation before fine-tuning"
    scores = score(translate_pairs(Translator(model, tokenizer), validation, name))
    logger.info(f"{name}: BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f}")
    return scores
