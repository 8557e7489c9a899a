"""Prepares the model and the tokenizer to train: new ones, the user's, or a checkpoint's."""

import logging
from dataclasses import dataclass
from pathlib import Path

import torch
from datasets import Dataset
from transformers import PreTrainedTokenizerBase

from seqloom.common.errors import InputError, Option
from seqloom.hub.card.metadata import CardMetadata
from seqloom.hub.convert.language_pair import open_choice, report_direction
from seqloom.hub.loading import Loaded
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration
from seqloom.training.augment.corpus_statistics import record_new_words, record_statistics
from seqloom.training.augment.text_settings import infer_text_settings, override_text_settings
from seqloom.training.distributed import on_main_process
from seqloom.training.fresh_model import choose_preset, fresh_model
from seqloom.training.run.checkpoints import Checkpoint
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.options import TrainOptions
from seqloom.training.tokenizer import (
    adopt_tokenizer,
    corpus_bytes,
    train_tokenizer,
    vocabulary_size,
)

from .base_model import load_base
from .matches import prepare_for_matches
from .resume import load_resumed_model

logger = logging.getLogger(__name__)

_MAX_LENGTH = SeqloomConfig.max_position_embeddings


@dataclass(frozen=True)
class Pretrained:
    """What `from_` or `tokenizer` names. With neither option, it holds nothing."""

    model: SeqloomForConditionalGeneration | None = None
    tokenizer: PreTrainedTokenizerBase | None = None
    folder: Path | None = None  # the model's
    unavailable: bool = False  # it no longer loads, but the resumed run has its own copy


def load_pretrained(options: TrainOptions, metadata: CardMetadata, folder: RunFolder) -> Pretrained:
    """Load the user's model or tokenizer. A resumed run needs neither, unless it uses LoRA."""
    try:
        if options.from_ is not None:
            (model, tokenizer), base_folder = load_base(
                options.from_, metadata, options.source_prefix, options.dropout
            )
            return Pretrained(model, tokenizer, base_folder)
        if options.tokenizer is not None:
            return Pretrained(tokenizer=adopt_tokenizer(options.tokenizer, _MAX_LENGTH))
        return Pretrained()
    except InputError:
        has_own_copy = folder.is_finished() or (folder.checkpoints() and not options.lora)
        if not has_own_copy:
            raise
        name = options.from_ or options.tokenizer
        logger.warning("%s no longer loads. The run continues with its own copy.", name)
        return Pretrained(unavailable=True)


def prepare_model(
    options: TrainOptions,
    pretrained: Pretrained,
    pairs: Dataset,
    start: Checkpoint | None,
    device: torch.device,
    are_corrections: bool,
) -> Loaded:
    """Return the model and the tokenizer to train, from the checkpoint `start` if there is one."""
    if start:
        lora_base = pretrained.model if options.lora else None
        model, tokenizer = load_resumed_model(start.folder, lora_base)
    else:
        model, tokenizer = _initial_model(options, pretrained, pairs, device)
    if missing := open_choice(model, tokenizer, options.source_prefix):
        raise InputError("%s knows many languages. Choose with %s.", options.from_, missing)
    report_direction(model, tokenizer)
    if options.with_memory and not start:
        if options.lora and not model.config.pointer:
            raise InputError(
                "%s adds a new pointer, which %s would leave untrained. Leave one of them out.",
                *(Option("with_memory", True), Option("lora", True)),
            )
        prepare_for_matches(model)
    if (
        are_corrections and not start
    ):  # too few pairs to judge by, so the base model's settings stay
        override_text_settings(model.config, options.split_sentences, options.normalize)
        record_new_words(tokenizer, pairs)
    elif not start:
        logger.info("Measuring the corpus.")
        from_scratch = options.from_ is None
        settings = options.split_sentences, options.normalize
        infer_text_settings(model.config, tokenizer, pairs, from_scratch, *settings)
        record_statistics(tokenizer, pairs, model.config, from_scratch)
    return model, tokenizer


def _initial_model(
    options: TrainOptions, pretrained: Pretrained, pairs: Dataset, device: torch.device
) -> Loaded:
    model, tokenizer = pretrained.model, pretrained.tokenizer
    if tokenizer is None:
        size = options.vocab_size
        logger.info("Training the tokenizer.")
        tokenizer = on_main_process(
            lambda: train_tokenizer(pairs, size or vocabulary_size(pairs), _MAX_LENGTH)
        )
    if model is None:
        preset = options.preset or choose_preset(corpus_bytes(pairs), options.minutes, device.type)
        model = fresh_model(preset, tokenizer, options.dropout)
    return model, tokenizer
