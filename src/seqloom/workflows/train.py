"""`seqloom train`"""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import PreTrainedTokenizerBase, set_seed

from seqloom.hub.about import About
from seqloom.hub.card import write_card
from seqloom.hub.loading import hub_source, load_checkpoint
from seqloom.hub.record import write_record
from seqloom.hub.writing import new_model_folder
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration
from seqloom.training.batching import column_lengths
from seqloom.training.columns import Column, language_code
from seqloom.training.encoding import encode_pairs
from seqloom.training.fit import fit
from seqloom.training.fresh_model import fresh_model
from seqloom.training.lines import StrPath
from seqloom.training.readers import check_column_choice, read_pairs
from seqloom.training.recipe import DROPOUT, choose_recipe
from seqloom.training.settings import check_settings
from seqloom.training.split import hold_out
from seqloom.training.tokenizer import (
    adopt_tokenizer,
    train_tokenizer,
    vocabulary_size,
)
from seqloom.translator import Sample, Translator

from .evaluate import score, translate_pairs

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainResult:
    output: Path
    parameters: int
    steps: int
    scores: dict[str, Any]  # on the validation pairs, as `evaluate` gives them
    samples: list[Sample]  # a few of those pairs, translated


def train(
    file: StrPath,
    target_file: StrPath | None = None,
    *,
    output: StrPath,
    valid: StrPath | Sequence[StrPath] | None = None,
    source: Column | None = None,
    target: Column | None = None,
    preset: str | None = None,
    from_: StrPath | None = None,
    tokenizer: StrPath | PreTrainedTokenizerBase | None = None,
    vocab_size: int | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    steps: int | None = None,
    batch_tokens: int | None = None,
    learning_rate: float | None = None,
    dropout: float | None = None,
    seed: int = 0,
    task: str | None = None,
    source_language: str | None = None,
    target_language: str | None = None,
    license: str | None = None,
    card_examples: int = 0,
) -> TrainResult:
    """Train a model on pairs of texts, save it in `output`, and score it.

    Args:
        file: Pairs in one table or, with `target_file`, the sources.
        target_file: The targets, line for line.
        output: A new or empty folder, which becomes the checkpoint.
        valid: Validation pairs, as one file or two. By default some are held out.
        source: A table's source column: a name, a language code or a number from 1.
        target: Its target column.
        preset: The model's shape: "tiny" (the default), "small", "base" or "big".
        from_: A model to fine-tune, in place of a preset: a folder or a Hub id.
        tokenizer: Your own, as an object, a folder, a tokenizer.json or a Hub id.
        vocab_size: The most tokens that the trained tokenizer may have.
        minutes: How long to train. Give at most one of `minutes`, `epochs` and `steps`.
        epochs: Passes over the pairs; 30 if there is no other budget.
        steps: Updates.
        batch_tokens: The most tokens a side in one batch.
        learning_rate: The rate at the end of the warm-up.
        dropout: On the embeddings and the residual connections.
        seed: Decides the split, the first weights, the batches and dropout.
        task: For the card: what the model is for, such as "restoring punctuation".
        source_language: For the card: a code or an English name; by default, `source` if it is one.
        target_language: The same for the target.
        license: For the card, such as "apache-2.0".
        card_examples: How many validation pairs to show in the card, with their translations.
    """
    files = [file] if target_file is None else [file, target_file]
    valid_files = [valid] if isinstance(valid, str | os.PathLike) else list(valid or [])
    check_column_choice((source, target), files, valid_files)
    check_settings(locals() | {"valid": valid_files})
    source_language = source_language or language_code(str(source or ""))
    target_language = target_language or language_code(str(target or ""))
    about = About.checked(task, source_language, target_language, license)

    with new_model_folder(Path(output)) as folder:
        set_seed(seed)
        pairs = read_pairs(*files, source=source, target=target)
        if valid_files:
            validation = read_pairs(*valid_files, source=source, target=target)
        else:
            pairs, validation = hold_out(pairs, seed)
        if from_ is None:
            model, tokenizer = _from_scratch(pairs, preset, tokenizer, vocab_size, dropout)
        else:
            model, tokenizer = _pretrained(from_, dropout)

        limit, valid_name = model.config.max_position_embeddings, str((valid_files or files)[0])
        pairs = encode_pairs(pairs, tokenizer, limit, str(file))
        validation = encode_pairs(validation, tokenizer, limit, valid_name)
        recipe = choose_recipe(
            pairs,
            fine_tuning=from_ is not None,
            minutes=minutes,
            epochs=epochs,
            steps=steps,
            batch_tokens=batch_tokens,
            learning_rate=learning_rate,
            seed=seed,
        )
        logger.info(f"Pairs: {len(pairs):,} to train on, {len(validation):,} to validate on.")
        logger.info(
            f"Model: {model.num_parameters():,} parameters, a vocabulary of {len(tokenizer):,}, "
            f"on {recipe.device} in {recipe.precision}."
        )
        run = fit(model, tokenizer, pairs, validation, recipe)

        _cap_output_length(model, pairs, fine_tuned=from_ is not None)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)

    # The model is in its place by now, so that nothing which goes wrong in scoring can lose it.
    translator = Translator(model, tokenizer)
    samples = translate_pairs(translator, validation, valid_name)
    scores = score(samples)
    hub_base = from_ and hub_source(from_)
    record = {
        "about": asdict(about),
        "files": [Path(name).name for name in files],
        "validation_files": [Path(name).name for name in valid_files],
        "pairs": len(pairs),
        "fine_tuned_from": from_ and Path(from_).resolve().name,
        "base_model": hub_base and hub_base[0],
        "parameters": model.num_parameters(),
        "dropout": model.config.dropout,
        "recipe": asdict(recipe),
        "run": asdict(run),
        "scores": scores,
        "beams": translator.beams,
        "examples": [asdict(sample) for sample in _spread(samples, card_examples)],
    }
    write_record(Path(output), record)
    write_card(Path(output), record, Path(output).resolve().name)
    return TrainResult(Path(output), model.num_parameters(), run.steps, scores, _spread(samples, 4))


def _spread(samples: list[Sample], count: int) -> list[Sample]:
    """Up to `count` at even distances, for a corpus is often sorted by length or topic."""
    count = min(count, len(samples))
    return [samples[(2 * n + 1) * len(samples) // (2 * count)] for n in range(count)]


def _from_scratch(
    pairs: Dataset,
    preset: str | None,
    own_tokenizer: StrPath | PreTrainedTokenizerBase | None,
    vocab_size: int | None,
    dropout: float | None,
) -> tuple[SeqloomForConditionalGeneration, PreTrainedTokenizerBase]:
    limit = SeqloomConfig.max_position_embeddings
    if own_tokenizer is None:
        tokenizer = train_tokenizer(pairs, vocab_size or vocabulary_size(pairs), limit)
    else:
        tokenizer = adopt_tokenizer(own_tokenizer, limit)
    model = fresh_model(preset or "tiny", tokenizer, DROPOUT if dropout is None else dropout)
    return model, tokenizer


def _pretrained(
    folder: StrPath, dropout: float | None
) -> tuple[SeqloomForConditionalGeneration, PreTrainedTokenizerBase]:
    overrides = {} if dropout is None else {"dropout": dropout}
    return load_checkpoint(folder, dtype=torch.float32, **overrides)


def _cap_output_length(
    model: SeqloomForConditionalGeneration, examples: Dataset, fine_tuned: bool
) -> None:
    """Leave room for twice the longest target, so that a model caught in a loop stops soon."""
    cap = max(64, 2 * int(column_lengths(examples, "labels").max()))
    if fine_tuned:
        cap = max(cap, model.generation_config.max_length or 0)
    model.generation_config.max_length = min(cap, model.config.max_position_embeddings)
