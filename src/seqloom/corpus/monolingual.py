"""Reads text in one language: a file with a sentence or a paragraph on each line."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from datasets import Dataset
from numpy.typing import NDArray

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath, suffix_of
from seqloom.common.languages import language_name
from seqloom.common.text_files import read_windows

from .arrow_ops import as_dataset, as_table, record_batch, take
from .digests import digests, first_rows, iter_texts
from .direction import Direction, is_same_language, language_ending, language_or_name
from .formats.registry import NOT_PLAIN_TEXT, TABLE_SUFFIXES, catalogue_reader
from .skipped import SHOWN, LineSample, describe_left_out

logger = logging.getLogger(__name__)

_SCHEMA = pa.schema({"line": pa.int64(), "target": pa.string()})


def is_plain_text(file: StrPath) -> bool:
    return _other_kind(file) is None


def _other_kind(file: StrPath) -> str | None:
    if suffix_of(file) in {*NOT_PLAIN_TEXT, *TABLE_SUFFIXES} or catalogue_reader(file):
        return f"a {suffix_of(file)} file"
    return "a folder" if Path(file).is_dir() else None


def read_monolingual(file: StrPath, encoding: str | None) -> Dataset:
    """Return the columns `line` and `target`, without blank or repeated lines."""
    if kind := _other_kind(file):
        raise _not_plain(file, f"is {kind}")
    batches, count, with_tab = [], 0, 0
    for window in read_windows(file, encoding):
        texts = [line.strip() for line in window]
        batches.append(record_batch([range(count + 1, count + len(texts) + 1), texts], _SCHEMA))
        count += len(texts)
        with_tab += sum("\t" in text for text in texts)
    text = as_dataset(pa.Table.from_batches(batches, _SCHEMA))
    if count:
        is_blank = np.fromiter((not line for line in iter_texts(text["target"])), bool, count)
        text = _without(text, is_blank, "with no text", file)
    if not text:
        raise InputError(f"{file} has no text. Give a file with a sentence on each line.")
    if 2 * with_tab > len(text):
        raise _not_plain(file, "looks like a table, since most lines have a tab")
    is_repeated = first_rows(digests(iter_texts(text["target"]))) != np.arange(len(text))
    return _without(text, is_repeated, "that an earlier line has too", file)


def report_monolingual(text: Dataset, file: StrPath, direction: Direction) -> None:
    logger.info("%s: %s lines of text in the target language.", file, f"{len(text):,}")
    language = language_or_name(language_ending(file) or direction.target)
    is_source, is_target = (is_same_language(language, side) for side in direction)
    if is_source and not is_target:
        logger.warning(
            "By its ending, %s is in the source language. The model learns to write this text, so "
            "give %s text in %s.",
            *(file, Option("monolingual"), language_name(direction.target)),
        )


def without_validation_texts(text: Dataset, targets: Iterable[str], file: StrPath) -> Dataset:
    leaks = np.isin(digests(iter_texts(text["target"])), digests(targets))
    if leaks.all():
        raise InputError(f"Every line of {file} is a validation target. Give other text.")
    return _without(text, leaks, "that a validation pair has as its target", file)


def _without(text: Dataset, rows: NDArray[np.bool_], reason: str, file: StrPath) -> Dataset:
    table = as_table(text)
    if rows.any():
        lines = LineSample(int(rows.sum()), table["line"].to_numpy()[rows][:SHOWN].tolist())
        logger.info("%s: left out %s.", file, *describe_left_out({reason: lines}))
    return as_dataset(take(table, np.flatnonzero(~rows)))


def _not_plain(file: StrPath, problem: str) -> InputError:
    return InputError(
        f"{file} {problem}, but monolingual text is plain text. Save the text alone in a .txt "
        "file, with a sentence on each line."
    )
