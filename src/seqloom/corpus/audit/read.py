"""Reads the training pairs and the validation pairs of each direction, and audits them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from seqloom.common.errors import InputError, Option

from ..arrow_ops import with_sides_swapped
from ..by_direction import (
    ColumnPair,
    Columns,
    Found,
    column_pairs,
    read_by_direction,
    read_columns,
    with_names,
)
from ..columns import ColumnChoiceError
from ..direction import UNKNOWN, Direction
from ..formats.registry import Corpus, catalogue_reader, is_folder_of_files
from ..language_choice import has_no_languages
from ..read import Reader, Reading, are_opposite
from .report import Audit, audit, corpus_name
from .unequal_files import locating_misalignment

if TYPE_CHECKING:
    from datasets import Dataset

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AuditedPairs:
    training_readings: dict[Direction, Reading]
    validation_readings: dict[Direction, Reading]  # for the directions that the user gave any for
    renamed: dict[str, str]  # the user's name for each language that a corpus names otherwise
    audit: Audit

    @cached_property
    def pairs(self) -> dict[Direction, "Dataset"]:
        return {direction: each.pairs() for direction, each in self.training_readings.items()}

    @cached_property
    def validation(self) -> dict[Direction, "Dataset"]:
        return {direction: each.pairs() for direction, each in self.validation_readings.items()}


def read_audited(
    files: Sequence[Corpus],
    valid_files: Sequence[Corpus] = (),
    add: Sequence[Sequence[Corpus]] = (),
    *,
    source: Columns = None,
    target: Columns = None,
    languages: Direction = UNKNOWN,
    **options: Any,
) -> AuditedPairs:
    """`languages` are those of the first direction, if the user gave any. See `Reader` too."""
    columns, encoding = column_pairs(source, target), options.get("encoding")
    training, renamed = locating_misalignment(
        lambda: read_by_direction([files, *add], columns, languages, **options), encoding
    )
    validation: dict[Direction, Reading] = {}
    if valid_files:
        options |= {"split": None, "role": "validation"}  # a named split is the one to train on
        chooses_files = bool(add or is_folder_of_files(files[0]) or catalogue_reader(files[0]))
        found = locating_misalignment(
            lambda: _read_validation(valid_files, columns, chooses_files, options), encoding
        )
        found = [with_names(each, renamed) for each in found]
        validation = _by_training_direction(found, training, corpus_name(valid_files), columns)

    audits = []
    for direction, reading in training.items():
        suffix = f", {direction}" if len(training) > 1 else ""
        names = corpus_name(files, add) + suffix, corpus_name(valid_files) + suffix
        audits.append(_audit(reading, validation.get(direction), *names))
    return AuditedPairs(
        training, validation, renamed, replace(audits[0], other_directions=audits[1:])
    )


def _read_validation(
    files: Sequence[Corpus], columns: list[ColumnPair], chooses_files: bool, options: dict[str, Any]
) -> list[Found]:
    reader = Reader([files], **options)
    found, errors = read_columns(reader, files, columns)
    if not found:
        error = errors[columns[0]]
        # A language that chooses among catalogues needn't be a column of the validation table.
        is_untitled = isinstance(error, ColumnChoiceError) and has_no_languages(error, *columns[0])
        if not (chooses_files and is_untitled):
            raise error
        found = [Found(UNKNOWN, reader.read(files, None, None))]
    reader.report_unused_options()
    for each in found:
        each.reading.report_other_languages()
    return found


def _by_training_direction(
    found: list[Found], training: dict[Direction, Reading], name: str, columns: list[ColumnPair]
) -> dict[Direction, Reading]:
    first, *others = training
    if not others:
        reading = found[0].reading
        if columns == [(None, None)] and are_opposite(training[first].titles, reading.titles):
            reading = _swapped(reading, name)
        return {first: reading}
    validation: dict[Direction, Reading] = {}
    for each in found:
        if own := each.direction.among(training):
            validation.setdefault(own, each.reading)
        elif own := each.direction.reversed().among(training):
            validation.setdefault(own, _swapped(each.reading, name))
    if not validation:
        raise InputError(
            "%s holds %s, and the training pairs don't. Give %s pairs of %s.",
            *(name, found[0].direction, Option("valid"), first),
        )
    return validation


def _swapped(reading: Reading, name: str) -> Reading:
    if reading.titles:
        logger.info("%s: the source is %s, as in training.", name, reading.titles[1])
    return replace(reading, tables=list(map(with_sides_swapped, reading.tables)))


def _audit(training: Reading, validation: Reading | None, name: str, valid_name: str) -> Audit:
    found = audit(training.table(), name, validation and validation.table(), training.left_out)
    if validation and found.validation:
        notes: Any = {"left_out": validation.left_out, "files": validation.files}
        found = replace(found, validation=replace(found.validation, name=valid_name, **notes))
    return replace(found, files=training.files)
