"""Reads corpora that may hold several directions, and sorts their pairs by direction."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

from seqloom.common.errors import InputError, Option

from .column_names import matching_columns, title_kinds
from .columns import Column, ColumnChoiceError
from .direction import UNKNOWN, Direction, direction_of_files, direction_of_titles
from .formats.registry import Corpus
from .language_choice import NoSuchLanguage
from .read import Reader, Reading

logger = logging.getLogger(__name__)

Columns: TypeAlias = Column | Sequence[Column] | None
ColumnPair = tuple[Column | None, Column | None]


def listed_columns(columns: Columns) -> list[Column | None]:
    if isinstance(columns, str | int | None):
        return [columns]
    return list(dict.fromkeys(columns)) or [None]


def column_pairs(source: Columns, target: Columns) -> list[ColumnPair]:
    """Each source column with each target column other than itself."""
    pairs = list(product(listed_columns(source), listed_columns(target)))
    return [(s, t) for s, t in pairs if s != t] or pairs


@dataclass(frozen=True)
class Found:
    """What one corpus holds in one direction."""

    direction: Direction
    reading: Reading


def read_by_direction(
    corpora: Sequence[Sequence[Corpus]],
    columns: Sequence[ColumnPair],
    languages: Direction = UNKNOWN,
    **options: Any,
) -> tuple[dict[Direction, Reading], dict[str, str]]:
    """Read each of `columns` from each corpus that has them. `options` go to `Reader`.

    `languages` are the user's own for the first direction, and replace those that its corpus shows.
    The second result maps each replaced language to the user's.
    """
    reader = Reader(corpora, **options)
    found: list[Found] = []
    unread: dict[ColumnPair, InputError] = {}
    read: set[ColumnPair] = set()
    for files in corpora:
        usual_titles = next(filter(None, (each.reading.titles for each in found)), [])
        readings, errors = read_columns(reader, files, columns, usual_titles)
        read |= set(columns) - set(errors) if len(files) == 1 else set()
        unread = errors | unread
        if not readings and not found:
            raise next(iter(errors.values()))
        found += readings or [_in_own_languages(reader, files, next(iter(errors.values())))]
    reader.report_unused_options()
    _check_columns(columns, read, unread, found)
    shown = found[0].direction
    first = languages.completed_by(shown)
    renamed = {old: new for old, new in zip(shown, first, strict=True) if old not in UNKNOWN}
    found = [Found(first, found[0].reading), *(with_names(each, renamed) for each in found[1:])]
    return _grouped(found), renamed


def read_columns(
    reader: Reader,
    files: Sequence[Corpus],
    columns: Sequence[ColumnPair],
    usual_titles: Sequence[str] = (),
) -> tuple[list[Found], dict[ColumnPair, InputError]]:
    """Read those of `columns` that the corpus has. Also return the error for each other."""
    if len(files) == 2:
        return [Found(direction_of_files(files), reader.read(files, None, None))], {}
    is_several = len(columns) > 1
    if is_several:
        refuse_pipe(files[0])
    found: list[Found] = []
    errors: dict[ColumnPair, InputError] = {}
    for pair in columns:
        try:
            reading = reader.read(files, *pair, usual_titles)
        except (ColumnChoiceError, NoSuchLanguage) as error:
            errors[pair] = error
            continue
        # A table whose titles name no language is read whichever languages are asked for.
        if all(reading.titles != each.reading.titles for each in found):
            are_names = is_several and all(_is_asked_for(reading.titles, pair))
            found.append(Found(direction_of_titles(reading.titles, are_names), reading))
    return found, errors


def refuse_pipe(corpus: Corpus) -> None:
    if isinstance(corpus, str | os.PathLike) and Path(corpus).is_fifo():
        raise InputError(f"{corpus} is a pipe, but must be read more than once. Save it as a file.")


def with_names(found: Found, renamed: dict[str, str]) -> Found:
    return Found(Direction(*(renamed.get(side, side) for side in found.direction)), found.reading)


def _is_asked_for(titles: list[str], pair: ColumnPair) -> Iterator[bool]:
    for column in map(str, filter(None, pair)):
        yield column.strip().isdecimal() or bool(matching_columns(titles, column))


def _in_own_languages(reader: Reader, files: Sequence[Corpus], error: InputError) -> Found:
    """Read an added corpus that lacks the columns asked for, if it shows two other languages."""
    if isinstance(error, ColumnChoiceError) and "language" not in title_kinds(error.row.cells):
        raise error
    try:
        reading = reader.read(files, None, None)
    except InputError:
        raise error from None
    direction = direction_of_titles(reading.titles)
    if set(direction) & set(UNKNOWN):
        raise error
    return Found(direction, reading)


def _check_columns(
    columns: Sequence[ColumnPair],
    read: set[ColumnPair],
    unread: dict[ColumnPair, InputError],
    found: list[Found],
) -> None:
    """Refuse a column that no corpus has, and several that can't be told apart."""
    if len(columns) == 1:
        return
    used = {column for pair in read for column in pair}
    for pair, error in unread.items():
        if not used.issuperset(pair):
            raise error
    if len({each.direction for each in found}) == 1 and not found[0].reading.titles:
        raise InputError(
            "With several columns for %s or %s, their titles name the languages. Add a header, and "
            "choose the columns by its titles.",
            *(Option("source"), Option("target")),
        )


def _grouped(found: list[Found]) -> dict[Direction, Reading]:
    """A corpus whose languages are unknown joins the first direction that it may have."""
    groups: list[Found] = []
    for each in found:
        files = each.reading.titles_by_file.keys()
        same = [n for n, group in enumerate(groups) if group.direction == each.direction]
        alike = [
            n
            for n, group in enumerate(groups)
            if group.direction.agrees_with(each.direction)
            and files.isdisjoint(group.reading.titles_by_file)  # or they are columns of one table
        ]
        if not (matches := same or alike):
            groups.append(each)
            continue
        group = groups[matches[0]]
        if each.direction == UNKNOWN != group.direction:
            name = next(iter(files))
            logger.info("%s names no languages, and is taken for %s.", name, group.direction)
        group.reading.extend(each.reading)
        groups[matches[0]] = Found(group.direction.completed_by(each.direction), group.reading)
    for group in groups:
        group.reading.report_other_languages()
    return {group.direction: group.reading for group in groups}
