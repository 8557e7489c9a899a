"""Fine-tuning on a handful of pairs. They are corrections, so the model must learn every one."""

import logging
import os
import random
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
from datasets import Dataset

from seqloom.common.errors import Option
from seqloom.corpus.arrow_ops import as_dataset, as_table
from seqloom.corpus.digests import iter_texts
from seqloom.corpus.split import hold_out
from seqloom.training.run.options import TrainOptions

from .data import Splits

logger = logging.getLogger(__name__)

MOST_CORRECTIONS = 100
_VIEWS = 40  # how often the model sees each correction, in a run without a budget
_EPOCHS_WHEN_MIXED = 5
_OLD_PAIRS_FOR_EACH, _FEWEST_OLD_PAIRS = 60, 2500  # that a run without a budget mixes in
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
        logger.info("To keep the model's other translations, %s its old corpus.", Option("add"))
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


def with_default_budget(options: TrainOptions, is_mixed: bool) -> TrainOptions:
    """Validation can't say when to stop: it would want the corrections never or for ever."""
    epochs = _EPOCHS_WHEN_MIXED if is_mixed else _VIEWS
    return options if _has_budget(options) else replace(options, epochs=epochs)


def _has_budget(options: TrainOptions) -> bool:
    return bool(options.minutes or options.epochs or options.steps)


def _rows(pairs: Dataset, rows: list[int]) -> Dataset:
    return as_dataset(as_table(pairs).take(rows))
