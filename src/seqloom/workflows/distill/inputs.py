"""Reads the texts that the teacher is to translate, and the pairs to validate on."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import language_code, without_subtags
from seqloom.corpus.arrow_ops import as_dataset, as_table, repeated, take
from seqloom.corpus.audit.read import read_audited
from seqloom.corpus.audit.report import corpus_name, report_audit
from seqloom.corpus.digests import Digests, digests, first_rows, iter_texts
from seqloom.corpus.direction import (
    Direction,
    direction_of_files,
    direction_of_titles,
    is_same_language,
)
from seqloom.corpus.formats.registry import Corpus, is_delimited
from seqloom.corpus.monolingual import is_plain_text, read_monolingual
from seqloom.corpus.read import are_opposite, check_column_choice, read_pairs
from seqloom.corpus.split import hold_out
from seqloom.training.references_first import IS_REFERENCE
from seqloom.training.run.options import TrainOptions

from ..train.data import Splits

logger = logging.getLogger(__name__)

_COLUMNS = ["line", "source", "target"]
_FEWEST_TO_HOLD_OUT = 400  # of fewer pairs, under 20 would be held out


@dataclass(frozen=True)
class Inputs:
    texts: Dataset  # each source once; its target is empty unless the user gave one
    validation: Dataset | None
    directions: list[tuple[str, Direction]]  # each corpus's name, and what its titles or names show

    def check_direction(self, teacher: Direction) -> None:
        for name, shown in self.directions:
            is_reversed = shown != teacher == shown.reversed()
            if is_reversed or any(map(_are_other_languages, shown, teacher)):
                raise InputError(
                    "%s: the pairs are %s, but the teacher translates %s. Name the source file "
                    "first, choose a table's columns with %s and %s, or the teacher's languages "
                    "with %s and %s.",
                    *(name, shown, teacher),
                    *map(Option, ("source", "target", "source_language", "target_language")),
                )


def read_inputs(options: TrainOptions) -> Inputs:
    (sources,), corpora, text = options.files, options.add, None
    if isinstance(sources, str | os.PathLike) and _is_text(sources):
        check_column_choice(options.columns()[0], options.valid, *corpora)
        text = _as_sources(read_monolingual(sources, options.encoding))
    else:
        if is_delimited(sources):
            logger.info("%s is read as pairs. Text alone goes in a .txt file.", sources)
        corpora = [[sources], *corpora]
    pairs, validation, directions = _read_pairs(corpora, options)
    if validation is None and pairs is not None and len(pairs) >= _FEWEST_TO_HOLD_OUT:
        pairs, validation = hold_out(pairs, options.seed)
        logger.warning(
            "Both models are scored on %d of the pairs. If the teacher was trained on them, its "
            "score is too high: give others with %s.",
            *(len(validation), Option("valid")),
        )
    # Pairs come first, so that a source that the text has too keeps its target.
    tables = [as_table(each).select(_COLUMNS) for each in (pairs, text) if each is not None]
    return Inputs(_distinct_sources(pa.concat_tables(tables), validation), validation, directions)


def _are_other_languages(first: str, second: str) -> bool:
    """Only known languages count, since a column's title may be any word."""
    are_known = language_code(first) and language_code(second)
    return bool(are_known) and not is_same_language(*map(without_subtags, (first, second)))


def _is_text(file: str | os.PathLike[str]) -> bool:
    """A missing name without a suffix may be a dataset on the Hub."""
    return is_plain_text(file) and (Path(file).exists() or bool(Path(file).suffix))


def _as_sources(text: Dataset) -> Dataset:
    table = as_table(text).rename_columns({"target": "source"})
    return as_dataset(table.append_column("target", repeated("", len(table))))


def _read_pairs(
    corpora: list[list[Corpus]], options: TrainOptions
) -> tuple[Dataset | None, Dataset | None, list[tuple[str, Direction]]]:
    valid, reading = options.valid, options.reading()
    pairs, validation, directions = None, None, []
    titles: list[str] = []  # of the validation pairs
    if corpora:
        found = read_audited(corpora[0], valid, corpora[1:], **reading)
        name = " and ".join(map(corpus_name, corpora))
        if len(found.pairs) > 1:
            listed = " and ".join(map(str, found.pairs))
            raise InputError(f"{name} hold {listed}, but a student learns one. Give one of them.")
        report_audit(found.audit)
        ((direction, pairs),) = found.pairs.items()
        directions.append((name, direction))
        if valid:
            validation = found.validation[direction]
            titles = found.validation_readings[direction].titles
            is_opposite = are_opposite(found.training_readings[direction].titles, titles)
            if is_opposite and options.columns() == [(None, None)]:
                titles = titles[::-1]  # the reader has swapped these columns
    elif valid:
        validation = read_pairs(*valid, **reading, role="validation", titles=titles)
    shown = direction_of_files(valid) if valid[1:] else direction_of_titles(titles)
    return pairs, validation, [*directions, (corpus_name(valid), shown)]


def with_own_pairs(splits: Splits, texts: Dataset, first: bool) -> Splits:
    """Add the user's pairs to the training pairs, except those that either split has already.

    With `first`, they are marked, so that they are learnt before the teacher's.
    """

    def keys(pairs: Dataset) -> Digests:
        sides = (iter_texts(pairs[side]) for side in ("source", "target"))
        return digests(map("\t".join, zip(*sides, strict=True)))

    has_target = pc.utf8_length(as_table(texts)["target"]).to_numpy() > 0
    own = as_dataset(take(as_table(texts), np.flatnonzero(has_target)))
    if not own:
        return splits
    sources, held_out = (digests(iter_texts(each["source"])) for each in (own, splits.validation))
    is_new = ~np.isin(keys(own), keys(splits.train)) & ~np.isin(sources, held_out)
    when = "before" if first else "beside"
    logger.info(f"Your own translations that are learnt {when} the teacher's: {is_new.sum():,}.")
    train = as_table(splits.train)
    added = take(as_table(own), np.flatnonzero(is_new)).cast(train.schema)
    both = pa.concat_tables([train, added])
    if first:
        both = both.append_column(IS_REFERENCE, [np.arange(len(both)) >= len(train)])
    return Splits(as_dataset(both), splits.validation)


def _distinct_sources(table: pa.Table, validation: Dataset | None) -> Dataset:
    keys = digests(iter_texts(as_dataset(table)["source"]))
    is_first = first_rows(keys) == np.arange(len(keys))
    leaks = is_first & np.isin(keys, digests(validation["source"][:] if validation else ()))
    if leaks.sum() == is_first.sum():
        raise InputError("Every source is in %s too. Give other text.", Option("valid"))
    if leaks.any():
        logger.info(f"Sources left out, as validation has them: {leaks.sum():,}.")
    return as_dataset(take(table, np.flatnonzero(is_first & ~leaks)))
