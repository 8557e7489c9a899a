"""Fine-tuning on a handful of pairs. They are corrections, so the model must learn every one."""

import logging
import os
import random
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset

from seqloom.common.errors import Option
from seqloom.corpus.arrow_ops import as_dataset, as_table
from seqloom.corpus.digests import iter_texts
from seqloom.corpus.split import hold_out
from seqloom.modeling.text.segments import Segment, Segmenter
from seqloom.modeling.text.settings import TextSettings
from seqloom.modeling.text.spans import source_of
from seqloom.training.run.options import TrainOptions

from .data import Splits

logger = logging.getLogger(__name__)

MOST_CORRECTIONS = 100
_VIEWS = 40  # how often the model sees each correction, in a run without a budget
_EPOCHS_WHEN_MIXED = 2
_OLD_PAIRS_FOR_EACH, _FEWEST_OLD_PAIRS = 150, 5000  # that a run without a budget mixes in
_CORRECTIONS_SHARE = 0.06  # of the pairs, at least


def count_corrections(options: TrainOptions, pairs: Dataset) -> int:
    """How many of the first pairs are corrections. Those after them came with `add`."""
    if options.from_ is None:
        return 0
    count = len(pairs)
    if count > MOST_CORRECTIONS and options.add:
        files = pairs[: MOST_CORRECTIONS + 1]["file"]
        is_folder = any(map(_is_folder, options.files))
        count = count if is_folder else len([*takewhile(files[0].__eq__, files)])
    return count if count <= MOST_CORRECTIONS else 0


def _is_folder(corpus: object) -> bool:
    return isinstance(corpus, str | os.PathLike) and Path(corpus).is_dir()


def split_corrections(
    options: TrainOptions, pairs: Dataset, validation: Dataset | None, count: int
) -> Splits:
    """No correction is held out. Among old pairs, each is repeated so that it carries weight."""
    logger.info(f"Pairs to learn as corrections: {count}.")
    if count == len(pairs):
        logger.warning("The model may forget much. Give its old corpus with %s.", Option("add"))
        return Splits(pairs, validation or pairs)
    corrected = {source.strip() for source in pairs[:count]["source"]}
    is_old = np.array([source.strip() not in corrected for source in iter_texts(pairs["source"])])
    if replaced := len(pairs) - count - int(is_old.sum()):
        logger.info(f"Old pairs that a correction replaces: {replaced:,}.")
    old = np.flatnonzero(is_old)
    if validation is None and len(old):
        numbered = _rows(pairs, old.tolist()).add_column("row", old.tolist())
        training, validation = hold_out(numbered, options.seed)
        old = np.array(training["row"][:])
    rows = old.tolist()
    if not _has_budget(options):
        most = max(_FEWEST_OLD_PAIRS, _OLD_PAIRS_FOR_EACH * count)
        rows = random.Random(options.seed).sample(rows, min(most, len(rows)))
        logger.info(f"Old pairs that are mixed in: {len(rows):,} of {len(old):,}, drawn at random.")
        repeats = _VIEWS // _EPOCHS_WHEN_MIXED
    else:
        repeats = max(1, round(_CORRECTIONS_SHARE * len(rows) / count))
    training = _rows(pairs, sorted([*range(count)] * repeats + rows))
    return Splits(training, validation or training)


def as_segments(training: Dataset, corrections: Any, config: Any) -> Dataset:
    """Split each correction as `translate` will, if its target has as many parts as its source."""
    settings = TextSettings.of(config, None, None)
    segmenter = Segmenter(
        settings.split_sentences, settings.placeholders != "off", settings.translatable
    )

    def segments(text: str) -> list[str]:
        return [source_of(s.parts) for s in segmenter.layout(text) if isinstance(s, Segment)]

    split = {}
    for pair in zip(corrections["source"][:], corrections["target"][:], strict=True):
        sources, targets = map(segments, pair)
        if sources and len(sources) == len(targets):
            split[pair] = list(zip(sources, targets, strict=True))
    pairs = zip(iter_texts(training["source"]), iter_texts(training["target"]), strict=True)
    parts = [(row, *part) for row, pair in enumerate(pairs) for part in split.get(pair, [pair])]
    rows, *sides = zip(*parts, strict=True)
    table = as_table(training).take(list(rows))
    for name, texts in zip(("source", "target"), sides, strict=True):
        column = pa.array(texts, table[name].type)
        table = table.set_column(table.column_names.index(name), name, column)
    return as_dataset(table)


def with_default_budget(options: TrainOptions, is_mixed: bool) -> TrainOptions:
    """Validation can't say when to stop: it would want the corrections never or for ever."""
    epochs = _EPOCHS_WHEN_MIXED if is_mixed else _VIEWS
    return options if _has_budget(options) else replace(options, epochs=epochs)


def _has_budget(options: TrainOptions) -> bool:
    return bool(options.minutes or options.epochs or options.steps)


def _rows(pairs: Dataset, rows: list[int]) -> Dataset:
    return as_dataset(as_table(pairs).take(rows))
