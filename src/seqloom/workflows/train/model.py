"""Prepares the model and the tokenizer to train: new ones, the user's, or a checkpoint's."""

import logging
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import PreTrainedTokenizerBase

from seqloom.common.errors import InputError, Option
from seqloom.corpus.digests import iter_texts
from seqloom.hub.card.metadata import CardMetadata
from seqloom.hub.convert.language_pair import open_choice, report_direction
from seqloom.hub.loading import Loaded
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration
from seqloom.training.alphabet import add_missing_characters, initial_mixtures
from seqloom.training.distributed import on_main_process
from seqloom.training.fresh_model import choose_preset, fresh_model
from seqloom.training.run.checkpoints import Checkpoint
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.options import TrainOptions
from seqloom.training.single_words import WORD_VOCAB_SIZE, needs_hangul_letters, sources_are_words
from seqloom.training.tokenizer import (
    adopt_tokenizer,
    corpus_bytes,
    distinct_texts,
    train_tokenizer,
    vocabulary_size,
)
from seqloom.training.vocabulary import add_embeddings

from .base_model import load_base
from .data import RunData
from .directions import add_directions
from .matches import prepare_for_matches
from .new_languages import add_language_codes
from .resume import load_resumed_model
from .text_settings import record_text_settings

logger = logging.getLogger(__name__)

_CHARACTERS_SHOWN = 30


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
            (model, tokenizer), base_folder = load_base(options.from_, metadata, options)
            return Pretrained(model, tokenizer, base_folder)
        if options.tokenizer is not None:
            return Pretrained(tokenizer=adopt_tokenizer(options.tokenizer, _max_length(options)))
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
    metadata: CardMetadata,
    pretrained: Pretrained,
    data: RunData,
    start: Checkpoint | None,
    device: torch.device,
) -> Loaded:
    """Return the model and the tokenizer to train, from the checkpoint `start` if there is one."""
    if start:
        lora_base = pretrained.model if options.lora else None
        model, tokenizer = load_resumed_model(start.folder, lora_base)
    else:
        model, tokenizer = _initial_model(options, pretrained, data, device)
        _extend_vocabulary(options, metadata, model, tokenizer, data, device)
    if missing := open_choice(model, tokenizer, options.source_prefix):
        raise InputError("%s knows many languages. Choose with %s.", options.from_, missing)
    report_direction(model, tokenizer)
    if not start:
        if options.with_memory:
            _add_pointer(options, model)
        record_text_settings(options, model, tokenizer, data)
    return model, tokenizer


def _initial_model(
    options: TrainOptions, pretrained: Pretrained, data: RunData, device: torch.device
) -> Loaded:
    model, tokenizer = pretrained.model, pretrained.tokenizer
    if model is not None and tokenizer is not None:
        _set_fields(options, model, tokenizer)
        return model, tokenizer
    texts = _all_texts(data)
    if tokenizer is None:
        logger.info("Training the tokenizer.")
        tokenizer = on_main_process(lambda: _new_tokenizer(options, data, texts))
    preset = options.preset or choose_preset(corpus_bytes(texts), options.minutes, device.type)
    return fresh_model(preset, tokenizer, options.dropout, options.config), tokenizer


def _new_tokenizer(options: TrainOptions, data: RunData, texts: Dataset) -> PreTrainedTokenizerBase:
    if options.vocab_size:  # a maximum, which must leave room for the tags
        tags = len({direction.target for direction in data.splits}) if len(data.splits) > 1 else 0
        size = options.vocab_size - tags
    elif sources_are_words(data.main.train):
        size = WORD_VOCAB_SIZE
    else:
        size = vocabulary_size(texts, data.monolingual)
    splits_hangul = needs_hangul_letters(data.main.train, _corpora(data))
    return train_tokenizer(texts, size, _max_length(options), splits_hangul)


def _extend_vocabulary(
    options: TrainOptions,
    metadata: CardMetadata,
    model: Any,
    tokenizer: Any,
    data: RunData,
    device: torch.device,
) -> None:
    """Add what the directions need: codes for a base model, and tags for any."""
    has_new_codes = False
    if options.from_ is not None:
        # With one direction, only the languages that the user gave count, and no file's titles.
        given = metadata.source_language, metadata.target_language
        first, *others = data.splits
        languages = [own for own, asked in zip(first, given, strict=True) if asked or others]
        languages += [language for direction in others for language in direction]
        related = options.related_language
        has_new_codes = add_language_codes(model, tokenizer, data, languages, related, device)
    add_directions(model, tokenizer, data, has_new_codes)


def add_characters(pretrained: Pretrained, data: RunData) -> list[int]:
    """Give a base model the characters that it lacks, and return their ids."""
    model, tokenizer = pretrained.model, pretrained.tokenizer
    if model is None:
        return []
    pairs = _all_texts(data)
    texts = (text for side in ("source", "target") for text in iter_texts(pairs[side]))
    if new := add_missing_characters(tokenizer, texts):
        add_embeddings(model, initial_mixtures(new, tokenizer))
        shown = " ".join(filter(str.isprintable, islice(new, _CHARACTERS_SHOWN)))
        more = " ..." * (len(new) > _CHARACTERS_SHOWN)
        logger.info(f"Characters added to the tokenizer: {len(new):,} ({shown}{more}).")
    return list(new.values())


def _corpora(data: RunData) -> list[Dataset]:
    return [*data.training_pairs, data.monolingual] if data.monolingual else data.training_pairs


def _all_texts(data: RunData) -> Dataset:
    corpora = _corpora(data)
    return distinct_texts(corpora) if len(corpora) > 1 else corpora[0]


def _max_length(options: TrainOptions) -> int:
    usual = SeqloomConfig.max_position_embeddings
    return int((options.config or {}).get("max_position_embeddings", usual))


def _set_fields(options: TrainOptions, model: Any, tokenizer: Any) -> None:
    """Give a base model the user's fields. Its rates of dropout were set when it was loaded."""
    config, fields = model.config, options.config or {}
    limit = fields.get("max_position_embeddings", config.max_position_embeddings)
    if limit != config.max_position_embeddings:
        if config.positions == "learned":
            raise InputError(
                "%s can't set max_position_embeddings: %s has learnt an embedding for each of its "
                "%d positions. Leave it out.",
                *(Option("config"), options.from_, config.max_position_embeddings),
            )
        config.max_position_embeddings = tokenizer.model_max_length = limit
    config.match_threshold = fields.get("match_threshold", config.match_threshold)
    config.search_beams = fields.get("search_beams", config.search_beams)


def _add_pointer(options: TrainOptions, model: SeqloomForConditionalGeneration) -> None:
    if options.lora and not model.config.pointer:
        raise InputError(
            "%s adds a new pointer, which %s would leave untrained. Leave one of them out.",
            *(Option("with_memory", True), Option("lora", True)),
        )
    prepare_for_matches(model)
