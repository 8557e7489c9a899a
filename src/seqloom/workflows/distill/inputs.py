"""Reads the texts that the teacher is to translate, and the pairs to validate on."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset

from seqloom.common.errors import InputError, Option
from seqloom.corpus.arrow_ops import as_dataset, as_table, repeated, take
from seqloom.corpus.audit.read import read_audited
from seqloom.corpus.audit.report import corpus_name, report_audit
from seqloom.corpus.digests import digests, first_rows, iter_texts
from seqloom.corpus.formats.registry import Corpus
from seqloom.corpus.monolingual import is_plain_text, read_monolingual
from seqloom.corpus.read import read_pairs
from seqloom.corpus.split import hold_out
from seqloom.training.run.options import TrainOptions

logger = logging.getLogger(__name__)

_COLUMNS = ["line", "source", "target"]
_FEWEST_TO_HOLD_OUT = 400  # of fewer pairs, under 20 would be held out


@dataclass(frozen=True)
class Inputs:
    texts: Dataset  # each source once; its target is empty unless the user gave one
    validation: Dataset | None


def read_inputs(options: TrainOptions) -> Inputs:
    (sources,), reading = options.files, options.reading()
    corpora, text = options.add, None
    if isinstance(sources, str | os.PathLike) and _is_text(sources):
        text = _as_sources(read_monolingual(sources, options.encoding))
    else:
        corpora = [[sources], *corpora]
    pairs, validation = _read_pairs(corpora, options.valid, reading)
    if validation is None and pairs is not None and len(pairs) >= _FEWEST_TO_HOLD_OUT:
        pairs, validation = hold_out(pairs, options.seed)
        logger.warning(
            "Both models are scored on %d of the pairs. If the teacher was trained on them, its "
            "score is too high: give others with %s.",
            *(len(validation), Option("valid")),
        )
    # Pairs come first, so that a source that the text has too keeps its target.
    tables = [as_table(each).select(_COLUMNS) for each in (pairs, text) if each is not None]
    return Inputs(_distinct_sources(pa.concat_tables(tables), validation), validation)


def _is_text(file: str | os.PathLike[str]) -> bool:
    """A missing name without a suffix may be a dataset on the Hub."""
    return is_plain_text(file) and (Path(file).exists() or bool(Path(file).suffix))


def _as_sources(text: Dataset) -> Dataset:
    table = as_table(text).rename_columns({"target": "source"})
    return as_dataset(table.append_column("target", repeated("", len(table))))


def _read_pairs(
    corpora: list[list[Corpus]], valid: list[Corpus], reading: dict[str, Any]
) -> tuple[Dataset | None, Dataset | None]:
    if not corpora:
        return None, read_pairs(*valid, **reading, role="validation") if valid else None
    found = read_audited(corpora[0], valid, corpora[1:], **reading)
    if len(found.pairs) > 1:
        name, directions = corpus_name(corpora[0], corpora[1:]), " and ".join(map(str, found.pairs))
        raise InputError(f"{name} hold {directions}, but a student learns one. Give one of them.")
    report_audit(found.audit)
    return next(iter(found.pairs.values())), next(iter(found.validation.values()), None)


def _distinct_sources(table: pa.Table, validation: Dataset | None) -> Dataset:
    keys = digests(iter_texts(as_dataset(table)["source"]))
    is_first = first_rows(keys) == np.arange(len(keys))
    leaks = is_first & np.isin(keys, digests(validation["source"][:] if validation else ()))
    if leaks.sum() == is_first.sum():
        raise InputError("Every source is in %s too. Give other text.", Option("valid"))
    if leaks.any():
        logger.info(f"Sources left out, as validation has them: {leaks.sum():,}.")
    return as_dataset(take(table, np.flatnonzero(is_first & ~leaks)))
