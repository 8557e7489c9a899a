"""Finds the test pairs for each direction of a model."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import is_surely_a_language
from seqloom.corpus.by_direction import ColumnPair
from seqloom.corpus.columns import Column, ColumnChoiceError
from seqloom.corpus.direction import UNKNOWN, Direction, closest_language, language_or_name
from seqloom.corpus.language_choice import NoSuchLanguage

from .references import References

logger = logging.getLogger(__name__)

# Takes the column of the sources, and those of their references.
Read = Callable[[Column | None, tuple[Column | None, ...]], References]


def tests_of_listed_directions(
    read: Read, columns: Sequence[ColumnPair], asked: Direction, directions: Sequence[Direction]
) -> dict[Direction, References]:
    """For a model that lists its `directions`. `asked` has the languages that the user gave.

    If no column is named, each direction that the corpus holds is tested.
    """
    sides = zip(asked, UNKNOWN, zip(*directions, strict=True), strict=True)
    asked = Direction(*(a if a == u else closest_language(a, own) or a for a, u, own in sides))
    if list(columns) == [(None, None)]:
        return dict(_all_held(read, asked, directions))
    targets = [direction.target for direction in directions]
    tests = _grouped(read, columns, lambda column: closest_language(column, targets))
    found: dict[Direction, References] = {}
    for test in tests:
        # Among several columns, the user's languages name only one that the model doesn't know.
        own = test.direction.completed_by(asked).among(directions) if tests[1:] else None
        direction = own or _among(asked.completed_by(test.direction), directions, test.name)
        if found.setdefault(direction, test) is not test:
            raise InputError(
                "%s: two of the columns would both test %s. Test them one at a time, with %s.",
                *(test.name, direction, Option("target_language")),
            )
    return found


def tests_of_any_directions(
    read: Read, columns: Sequence[ColumnPair], asked: Direction, has_many: bool
) -> dict[Direction, References]:
    """For any other model. With `has_many`, it can be asked for a language, as NLLB can."""

    def language(column: str) -> str | None:
        return language_or_name(column) if has_many and is_surely_a_language(column) else None

    first, *others = _grouped(read, columns, language)
    if not others:
        return {asked: first}
    if not has_many:
        raise InputError("The model has one direction. Give one %s.", Option("source"))
    return {test.direction.completed_by(asked): test for test in (first, *others)}


def _grouped(
    read: Read, columns: Sequence[ColumnPair], language: Callable[[str], str | None]
) -> list[References]:
    """Target columns are references for the same sources, unless their languages differ."""
    groups: dict[tuple[Column | None, str | None], list[Column | None]] = {}
    for source, target in columns:
        groups.setdefault((source, language(str(target))), []).append(target)
    return [read(source, tuple(targets)) for (source, _), targets in groups.items()]


def _all_held(
    read: Read, asked: Direction, directions: Sequence[Direction]
) -> Iterator[tuple[Direction, References]]:
    try:
        test = read(None, (None,))
    except ColumnChoiceError as error:  # a table of many languages
        yield from _by_titles(read, [d for d in directions if d.agrees_with(asked)], error)
        return
    held = test.direction
    if held == UNKNOWN:  # the sources are those of the direction that is asked for
        held = _among(asked, directions, test.name)
    both = [(held, test)]
    if all(len(references) == 1 for references in test.texts):
        sources = [text for (text,) in test.texts]
        texts: list[tuple[str, ...]] = [(text,) for text in test.sources]
        both.append((held.reversed(), replace(test, sources=sources, texts=texts)))
    wanted = [direction for direction in directions if direction.agrees_with(asked)]
    found = [(own, each) for direction, each in both if (own := direction.among(wanted))]
    # Otherwise the user's languages replace those that the corpus shows, as in training.
    yield from found or [(_among(asked.completed_by(held), directions, test.name), test)]


def _by_titles(
    read: Read, directions: Sequence[Direction], error: InputError
) -> list[tuple[Direction, References]]:
    found = []
    for direction in directions:
        with suppress(ColumnChoiceError, NoSuchLanguage):
            found.append((direction, read(direction.source, (direction.target,))))
    if not found:
        raise error
    if lacking := [str(each) for each in directions if each not in dict(found)]:
        logger.warning(
            "%s has no columns for %s, which is not tested. Choose its columns with %s and %s.",
            *(found[0][1].name, " or ".join(lacking), Option("source"), Option("target")),
        )
    return found


def _among(direction: Direction, directions: Sequence[Direction], name: str) -> Direction:
    if found := direction.among(directions):
        return found
    raise InputError(
        "%s would test %s, which the model lacks. Choose with %s and %s among %s.",
        *(name, direction, Option("source_language"), Option("target_language")),
        ", ".join(f"{source} to {target}" for source, target in directions),
    )
