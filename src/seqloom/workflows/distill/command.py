"""`seqloom distill`: the public function and its arguments."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.common.search_options import search_options
from seqloom.corpus.columns import Column
from seqloom.corpus.formats.registry import Corpus, corpus_files
from seqloom.training.run.options import TrainOptions

from .comparison import DistillResult
from .steps import run_distillation
from .teacher import TeacherOptions


def distill(
    teacher: StrPath,
    sources: Corpus,
    *,
    output: StrPath,
    pairs: Corpus | Sequence[StrPath] | None = None,
    valid: Corpus | Sequence[StrPath] | None = None,
    source: Column | None = None,
    target: Column | None = None,
    encoding: str | None = None,
    source_language: str | None = None,
    target_language: str | None = None,
    source_prefix: str | None = None,
    beams: int | None = None,
    engine: str = "auto",
    preset: str | None = None,
    config: Mapping[str, Any] | None = None,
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
    license: str | None = None,
) -> DistillResult:
    """Train a small, fast student on a teacher's translations, and compare the two.

    Args:
        teacher: A folder or a Hub id, of any kind of model that `convert` takes.
        sources: Text for the teacher to translate, with a sentence or a paragraph on each line.
            A table, a catalogue or a dataset is taken as `pairs` are.
        output: A new or empty folder, in which the student is saved.
        pairs: Texts with their translations, as one corpus or two files. The student learns the
            teacher's translation that is closest to yours.
        valid: Pairs on which both models are scored. By default some of `pairs` are held out or,
            without any, some of the teacher's translations.
        source: A table's source column: a name, a language code or a number from 1.
        target: Its target column.
        encoding: The encoding of text files; by default UTF-8.
        source_language: For a teacher of many languages: a code or a name.
        target_language: The same. The student learns one direction.
        source_prefix: For a stock teacher: text to put before each source.
        beams: The width of the teacher's search. By default its own, which is usually 5.
        engine: What runs the teacher, and both models when they are compared.
        preset: The student's width and encoder, as in `train`. Its decoder is shallower.
        config: Fields of `SeqloomConfig` for the student, such as {"decoder_layers": 2}.
        vocab_size: The maximum size of a vocabulary that is trained for the student.
        minutes: How long to translate and train. The teacher gets at most half of it. Give at most
            one of `minutes`, `epochs` and `steps`. With none, it lasts while validation improves.
        epochs: The number of the student's passes over the translations.
        steps: The number of its optimiser steps.
        batch_tokens: As in `train`.
        learning_rate: As in `train`.
        dropout: As in `train`.
        seed: Seeds the order of the sources, the split and the training.
        device: Such as "cpu" or "cuda:1". By default a GPU other than Apple's, or the CPU.
        resume: Continue the run in `output`, if there is one. A finished one is left as it is.
        checkpoint_seconds: The longest time between the student's checkpoints.
        license: For the card; by default, the teacher's.
    """
    search_options(beams)
    if len(pair_files := corpus_files(pairs)) > 2:
        raise InputError("%s is one file or two, but has %d.", Option("pairs"), len(pair_files))
    student = TrainOptions(
        files=[sources],
        add=[pair_files] if pair_files else [],
        output=Path(output),
        valid=corpus_files(valid),
        source=source,
        target=target,
        encoding=encoding,
        preset=preset,
        config=config,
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
        license=license,
    )
    languages = source_language, target_language
    return run_distillation(
        TeacherOptions(teacher, *languages, source_prefix, beams, engine, device), student
    )
