"""`seqloom train`"""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import PreTrainedTokenizerBase, set_seed

from seqloom.common.devices import best_device
from seqloom.common.errors import InputError
from seqloom.common.text_files import StrPath
from seqloom.corpus.audit.report import corpus_name, read_audited, report_audit
from seqloom.corpus.columns import Column, language_code
from seqloom.corpus.formats.registry import Corpus, corpus_files, public_name
from seqloom.corpus.read import check_column_choice
from seqloom.corpus.split import hold_out
from seqloom.hub.card.metadata import CardMetadata
from seqloom.hub.convert.language_pair import open_choice, report_direction
from seqloom.modeling import SeqloomConfig
from seqloom.training.allocator import keep_few_kernels
from seqloom.training.augment.text_settings import infer_text_settings
from seqloom.training.distributed import join_processes, on_main_process
from seqloom.training.examples import NoneFits, encode_pairs
from seqloom.training.fresh_model import choose_preset, fresh_model
from seqloom.training.recipe import choose_recipe
from seqloom.training.run.checkpoints import Checkpoints
from seqloom.training.run.fingerprint import check_same_run, run_identity
from seqloom.training.run.fit import fit
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.migrations import as_read_then
from seqloom.training.run.options import check_settings
from seqloom.training.tokenizer import (
    adopt_tokenizer,
    corpus_bytes,
    train_tokenizer,
    vocabulary_size,
)

from .base_model import lineage, load_base, score_base
from .finish import TrainResult, finish
from .resuming import finished_run, resumed_model, stored_identity

logger = logging.getLogger(__name__)

_LONGEST = SeqloomConfig.max_position_embeddings
_Given = tuple[Any, PreTrainedTokenizerBase | None]  # a model or None, and a tokenizer


def train(
    file: Corpus,
    target_file: StrPath | None = None,
    *,
    output: StrPath,
    valid: Corpus | Sequence[StrPath] | None = None,
    source: Column | None = None,
    target: Column | None = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    preset: str | None = None,
    from_: StrPath | None = None,
    lora: bool = False,
    source_prefix: str | None = None,
    split_sentences: bool | None = None,
    tokenizer: StrPath | PreTrainedTokenizerBase | None = None,
    vocab_size: int | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    steps: int | None = None,
    batch_tokens: int | None = None,
    learning_rate: float | None = None,
    dropout: float | None = None,
    seed: int = 0,
    resume: bool = False,
    checkpoint_seconds: float = 120,
    report_to: str | Sequence[str] = (),
    task: str | None = None,
    source_language: str | None = None,
    target_language: str | None = None,
    license: str | None = None,
    card_examples: int = 0,
) -> TrainResult:
    """Train a model on pairs of texts, save it in `output`, and score it.

    Args:
        file: Pairs in any form that `read_pairs` takes or, with `target_file`, the sources.
        target_file: The targets, line for line.
        output: A new or empty folder, which becomes the model.
        valid: Validation pairs, as one file or two. By default some are held out.
        source: A table's source column: a name, a language code or a number from 1.
        target: Its target column.
        encoding: Of text files; by default UTF-8.
        subset: A dataset's configuration, or a workbook's sheet.
        split: The dataset's split to train on; by default "train".
        preset: The model's shape: "mini", "tiny", "small", "base" or "big". By default it
            follows the corpus and the budget.
        from_: A model to fine-tune, in place of a preset: a folder or a Hub id, of any
            kind that `convert` takes.
        lora: With `from_`: train low-rank adapters in place of all weights, and merge them.
        source_prefix: With `from_`: text to put before each source, now and when translating.
        split_sentences: Whether the model will be given texts sentence by sentence. By default it
            will, if most sources are single sentences.
        tokenizer: Your own, as an object, a folder, a tokenizer.json or a Hub id.
        vocab_size: The most tokens that the trained tokenizer may have.
        minutes: How long to train. Give at most one of `minutes`, `epochs` and `steps`.
            With none, the run lasts while validation improves, and keeps the best model.
        epochs: Passes over the pairs.
        steps: Updates.
        batch_tokens: The most tokens a side in one batch.
        learning_rate: The rate at the end of the warm-up.
        dropout: On the embeddings and the residual connections. By default it rises with the
            epochs.
        seed: Decides the split, the first weights, the batches and dropout.
        resume: Go on with the run in `output`, if there is one. A finished one is left as it is.
        checkpoint_seconds: The longest time between checkpoints.
        report_to: Where `Trainer` also logs, such as "tensorboard" or "wandb".
        task: For the card: what the model is for, such as "restoring punctuation".
        source_language: For the card, and for a stock model of many languages: a code or an
            English name; by default, `source` if it is one.
        target_language: The same for the target.
        license: For the card, such as "apache-2.0"; by default, that of `from_`.
        card_examples: How many validation pairs to show in the card, with their translations.
    """
    files, valid_files = corpus_files([file, target_file]), corpus_files(valid)
    report_to = [report_to] if isinstance(report_to, str) else report_to
    settings = locals() | {"valid": valid_files}
    check_column_choice((source, target), files, valid_files)
    check_settings(settings)
    source_language = source_language or language_code(str(source or ""))
    target_language = target_language or language_code(str(target or ""))
    about = CardMetadata.checked(task, source_language, target_language, license)

    join_processes()
    keep_few_kernels(best_device())  # before a model to fine-tune is scored
    folder = RunFolder(Path(output))
    with folder.claimed(resume):
        reading: Any = {"encoding": encoding, "subset": subset, "split": split}
        pairs, validation, audit = read_audited(
            files, valid_files, source=source, target=target, **reading
        )
        report_audit(audit)
        given: _Given | None
        try:
            given, base_folder = _given_model(from_, tokenizer, about, source_prefix, dropout)
        except InputError:
            if not (folder.is_finished() or (folder.checkpoints() and not lora)):
                raise
            logger.warning(
                f"{from_ or tokenizer} no longer loads. The run has what it needs of it."
            )
            given = base_folder = None
        began = stored_identity(folder) if resume and encoding is None else {}
        pairs = as_read_then(pairs, files, began, "pairs", (source, target))
        if validation is not None:
            validation = as_read_then(
                validation, valid_files, began, "validation", (source, target)
            )
        identity = on_main_process(lambda: run_identity(settings, pairs, validation, given))
        if resume and folder.is_finished():
            return finished_run(folder.path, identity)
        if validation is None:
            pairs, validation = hold_out(pairs, seed)

        set_seed(seed)
        model, own = given or (None, None)
        given = None  # or a resumed run would hold two models
        checkpoints = Checkpoints(folder, identity, checkpoint_seconds)
        if start := checkpoints.latest():
            check_same_run(folder.path, start.identity, identity)
            checkpoints.identity, checkpoints.scores_before = start.identity, start.scores_before
            logger.info(f"Going on from step {start.run.steps:,}.")
            model, tokenizer = resumed_model(start.folder, model if lora else None)
        else:
            if resume:
                logger.info(f"{folder.path} has no checkpoint, so the run starts afresh.")
            tokenizer = _new_tokenizer(pairs, vocab_size) if own is None else own
        if model is None:
            preset = preset or choose_preset(corpus_bytes(pairs), minutes, best_device().type)
            model = fresh_model(preset, tokenizer, dropout)

        if flags := open_choice(model, tokenizer, source_prefix):
            raise InputError("%s knows many languages. Choose with %s.", from_, flags)
        report_direction(model, tokenizer)
        if not start:
            infer_text_settings(model.config, tokenizer, pairs, from_ is None, split_sentences)
        limit, prefix = model.config.max_position_embeddings, model.config.source_prefix
        name = corpus_name(files[:1])
        pairs = encode_pairs(pairs, tokenizer, limit, name, prefix)
        name = corpus_name(valid_files[:1]) or f"{name}, held out to validate on"
        try:
            validation = encode_pairs(validation, tokenizer, limit, name, prefix)
        except NoneFits:
            if valid_files:
                raise
            pairs, validation = hold_out(pairs, seed)
        recipe = (
            start.recipe.on_this_hardware(model) if start else choose_recipe(pairs, model, settings)
        )
        logger.info(f"Pairs: {len(pairs):,} to train on, {len(validation):,} to validate on.")
        logger.info(f"Model: {model.num_parameters():,} parameters, {len(tokenizer):,} tokens.")
        if from_ is not None and not start:
            checkpoints.scores_before = on_main_process(
                partial(score_base, model, tokenizer, validation)
            )
        fit(model, tokenizer, pairs, validation, recipe, checkpoints, report_to)
        model = None  # the finished one is read from its checkpoint
        origin = lineage(from_, base_folder, about) | {
            "files": list(map(public_name, files)),
            "validation_files": list(map(public_name, valid_files)),
        }
        return on_main_process(
            lambda: finish(
                checkpoints, tokenizer, pairs, validation, origin, base_folder, card_examples
            )
        )


def _given_model(
    from_: StrPath | None,
    tokenizer: StrPath | PreTrainedTokenizerBase | None,
    about: CardMetadata,
    prefix: str | None,
    dropout: float | None,
) -> tuple[_Given, Path | None]:
    """As much of a model and a tokenizer as the user brought, and the model's folder."""
    if from_ is None:
        return (None, None if tokenizer is None else adopt_tokenizer(tokenizer, _LONGEST)), None
    return load_base(from_, about, prefix, dropout)


def _new_tokenizer(pairs: Dataset, size: int | None) -> PreTrainedTokenizerBase:
    return on_main_process(lambda: train_tokenizer(pairs, size or vocabulary_size(pairs), _LONGEST))
