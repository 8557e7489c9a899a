"""Fine-tuning on a handful of pairs. They are corrections, so the model must learn every one."""

import logging
import os
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset

from seqloom.common.errors import Option
from seqloom.corpus.arrow_ops import as_dataset, as_table, take
from seqloom.corpus.digests import iter_texts
from seqloom.corpus.split import hold_out
from seqloom.modeling.text.segments import Segment, Segmenter
from seqloom.modeling.text.settings import TextSettings
from seqloom.modeling.text.spans import source_of
from seqloom.training.augment.corrections import IS_CORRECTION
from seqloom.training.run.options import TrainOptions

from .data import Splits

logger = logging.getLogger(__name__)

MOST_CORRECTIONS = 100
_EPOCHS_ALONE = 40
_MIXED_STEPS_FOR_EACH, _FEWEST_MIXED_STEPS = 25, 400
_FEWEST_TO_HOLD_OUT = 100  # old pairs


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
    """No correction is held out."""
    logger.info(f"Pairs to learn as corrections: {count}.")
    corrected = {source.strip() for source in pairs[:count]["source"]}
    is_old = np.array([source.strip() not in corrected for source in iter_texts(pairs["source"])])
    if count == len(pairs):
        logger.warning("The model may forget much. Give its old corpus with %s.", Option("add"))
    elif replaced := len(pairs) - count - int(is_old.sum()):
        logger.info(f"Old pairs that a correction replaces: {replaced:,}.")
    table = as_table(pairs)
    new, old = table.slice(0, count), as_dataset(take(table, np.flatnonzero(is_old)))
    if validation is None and len(old) >= _FEWEST_TO_HOLD_OUT:
        old, validation = hold_out(old, options.seed)
    training = pa.concat_tables([new, as_table(old)])
    marked = as_dataset(training.append_column(IS_CORRECTION, [np.arange(len(training)) < count]))
    return Splits(marked, validation or marked)


def as_segments(training: Dataset, count: int, config: Any) -> Dataset:
    """Split each correction as `translate` will, if its target has as many parts as its source."""
    settings = TextSettings.of(config, None, None)
    protects = settings.placeholders != "off"
    segmenter = Segmenter(settings.split_sentences, protects, settings.translatable)

    def segments(text: str) -> list[str]:
        return [source_of(s.parts) for s in segmenter.layout(text) if isinstance(s, Segment)]

    table, rows = as_table(training), []
    for row in table.slice(0, count).to_pylist():
        sources, targets = segments(row["source"]), segments(row["target"])
        parts = zip(sources, targets, strict=True) if len(sources) == len(targets) else ()
        rows += [row | {"source": source, "target": target} for source, target in parts] or [row]
    return as_dataset(
        pa.concat_tables([pa.Table.from_pylist(rows, table.schema), table.slice(count)])
    )


def with_default_budget(options: TrainOptions, count: int, is_mixed: bool) -> TrainOptions:
    """The validation loss can't say when corrections are learnt."""
    if options.minutes or options.epochs or options.steps:
        return options
    if is_mixed:
        return replace(options, steps=max(_FEWEST_MIXED_STEPS, _MIXED_STEPS_FOR_EACH * count))
    return replace(options, epochs=_EPOCHS_ALONE)
