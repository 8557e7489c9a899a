"""`seqloom train`: the public function and its arguments."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerBase

from seqloom.common.files import StrPath
from seqloom.corpus.by_direction import Columns
from seqloom.corpus.formats.registry import Additions, Corpus, added_corpora, corpus_files
from seqloom.training.run.options import TrainOptions

from .result import TrainResult
from .steps import run_training


def train(
    file: Corpus,
    target_file: StrPath | None = None,
    *,
    output: StrPath,
    add: Additions = (),
    valid: Corpus | Sequence[StrPath] | None = None,
    both_directions: bool = False,
    auxiliary: bool = False,
    word_list: Corpus | Sequence[Corpus] | None = None,
    monolingual: StrPath | None = None,
    source: Columns = None,
    target: Columns = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    preset: str | None = None,
    config: Mapping[str, Any] | None = None,
    from_: StrPath | None = None,
    lora: bool = False,
    with_memory: bool = False,
    source_prefix: str | None = None,
    related_language: str | None = None,
    split_sentences: bool | None = None,
    normalize: bool | None = None,
    tokenizer: StrPath | PreTrainedTokenizerBase | None = None,
    vocab_size: int | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    steps: int | None = None,
    batch_tokens: int | None = None,
    learning_rate: float | None = None,
    dropout: float | None = None,
    seed: int = 0,
    device: str | None = None,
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
        target_file: The targets, one line for each line of `file`.
        output: A new or empty folder, in which the model is saved.
        add: Further corpora to train on, each like `file` or a (source file, target file).
            One in other languages adds a direction.
        valid: Validation pairs, as one file or two. By default some are held out.
        both_directions: Also learn to translate the targets into the sources.
        auxiliary: Make a model of the first direction alone. The others only help it to learn.
        word_list: A table of words and their translations, or several such tables.
        monolingual: A file of text in the target language, to back-translate and train on.
        source: A table's source column: a name, a language code or a number from 1.
        target: Its target column, or the language to read from catalogues. With a list of
            targets or of sources, each source and each target make a direction.
        encoding: The encoding of text files; by default UTF-8.
        subset: A dataset's configuration, or a workbook's sheet.
        split: The dataset's split to train on; by default "train".
        preset: The model's shape: "mini", "tiny", "small", "base" or "big". By default it
            depends on the size of the corpus and on `minutes`.
        config: Fields of `SeqloomConfig` that override the preset's: {"positions": "rotary"}.
        from_: A model to fine-tune, in place of a preset: a folder or a Hub id, of any
            kind that `convert` takes.
        lora: With `from_`: train low-rank adapters in place of all weights, and merge them.
        with_memory: Train the model to read a translation memory's nearest match, and to copy
            from it.
        source_prefix: With `from_`: text to put before each source, now and when translating.
        related_language: With `from_`, for a language that NLLB or M2M100 lacks: the one whose
            code the new code starts from. By default, the one that suits the pairs best.
        split_sentences: Whether the model will be given texts sentence by sentence. By default it
            will, if most sources are single sentences.
        normalize: Whether the model gets the text rules and their augmentation: all or none. By
            default it gets those that suit the corpus.
        tokenizer: Your own tokenizer, as an object, a folder, a tokenizer.json or a Hub id.
        vocab_size: The maximum vocabulary size of the trained tokenizer.
        minutes: How long to train. Give at most one of `minutes`, `epochs` and `steps`.
            With none, the run lasts while validation improves, and keeps the best model.
        epochs: The number of passes over the pairs.
        steps: The number of optimiser steps.
        batch_tokens: The maximum number of source tokens in a batch, and of target tokens.
        learning_rate: The peak learning rate, at the end of the warm-up.
        dropout: The rate on the embeddings and the residual connections. By default it rises
            with the epochs.
        seed: Seeds the split, the initial weights, the batches and dropout.
        device: Such as "cpu", "cuda:1" or "mps". By default a GPU other than Apple's, or the CPU.
        resume: Continue the run in `output`, if there is one. A finished one is left as it is.
        checkpoint_seconds: The longest time between checkpoints.
        report_to: Where `Trainer` also logs, such as "tensorboard" or "wandb".
        task: For the card: what the model is for, such as "restoring punctuation".
        source_language: For the card, and for a stock model of many languages: a code or a
            name; by default, `source` if it is one.
        target_language: The same for the target language.
        license: For the card, such as "apache-2.0"; by default, that of `from_`.
        card_examples: How many validation pairs to show in the card, with their translations.
    """
    options = TrainOptions(
        files=corpus_files([file, target_file]),
        add=added_corpora(add),
        output=Path(output),
        valid=corpus_files(valid),
        both_directions=both_directions,
        auxiliary=auxiliary,
        word_list=word_list,
        monolingual=monolingual,
        source=source,
        target=target,
        encoding=encoding,
        subset=subset,
        split=split,
        preset=preset,
        config=config,
        from_=from_,
        lora=lora,
        with_memory=with_memory,
        source_prefix=source_prefix,
        related_language=related_language,
        split_sentences=split_sentences,
        normalize=normalize,
        tokenizer=tokenizer,
        vocab_size=vocab_size,
        minutes=minutes,
        epochs=epochs,
        steps=steps,
        batch_tokens=batch_tokens,
        learning_rate=learning_rate,
        dropout=dropout,
        seed=seed,
        device=device,
        resume=resume,
        checkpoint_seconds=checkpoint_seconds,
        report_to=(report_to,) if isinstance(report_to, str) else tuple(report_to),
        task=task,
        source_language=source_language,
        target_language=target_language,
        license=license,
        card_examples=card_examples,
    )
    return run_training(options)
