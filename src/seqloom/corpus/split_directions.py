"""Splits the pairs of several directions, so that none trains on another's validation texts."""

import logging
from collections.abc import Collection, Iterable, Mapping

import numpy as np
from datasets import Dataset
from numpy.typing import NDArray

from seqloom.common.errors import InputError, Option

from .arrow_ops import as_dataset, as_table, take, with_sides_swapped
from .digests import Digests, digests, first_rows, iter_texts
from .direction import Direction
from .read import joined_tables
from .split import MOST_PAIRS, held_rows, validation_size

logger = logging.getLogger(__name__)

ByDirection = dict[Direction, Dataset]
Mask = NDArray[np.bool_]

_ENOUGH_PAIRS = 100  # to validate one of many directions


def split_directions(
    pairs: ByDirection, given: ByDirection, seed: int, both_directions: bool, auxiliary: bool
) -> tuple[ByDirection, ByDirection]:
    """Return the training pairs and the validation pairs. `given` are the user's.

    With `auxiliary`, only the first direction is validated, and it is split as it would be alone.
    """
    main = next(iter(pairs))
    validated = [main] if auxiliary else list(pairs)
    given = {direction: given[direction] for direction in validated if direction in given}
    keys = {direction: _keys(each) for direction, each in pairs.items()}
    held = _flat(_keys(each)[:2] for each in given.values())
    most = max(_ENOUGH_PAIRS, MOST_PAIRS // len(validated))

    training, validation = dict(pairs), dict(given)
    for direction in validated:
        if direction not in given:
            rows = _validation_rows(keys[direction], held, seed, most)
            held = _flat([held, keys[direction][:, rows]])
            validation[direction] = _selected(pairs[direction], rows)
            training[direction] = _selected(pairs[direction], ~rows)
    # A table's row has the same meaning in each column, so the whole row goes.
    held = _flat([held, *(each[2, _touches(each[:2], held)] for each in keys.values())])

    for direction, each in training.items():
        if not (auxiliary and direction == main):
            training[direction] = _without(each, held, given.get(direction), direction)
        if direction in validation and not training[direction]:
            raise InputError(
                "%s: every pair shares a text with a validation pair, so none is left to train on. "
                "Add pairs, or give other ones with %s.",
                *(direction, Option("valid")),
            )
    training = {direction: each for direction, each in training.items() if each}
    if not both_directions:
        return training, validation
    if not auxiliary:
        return with_reverses(training), with_reverses(validation)
    training, reverse = with_reverses(training), main.reversed()
    training[reverse] = _without(training[reverse], held, None, reverse)
    return {direction: each for direction, each in training.items() if each}, validation


def with_reverses(pairs: Mapping[Direction, Dataset]) -> ByDirection:
    """Add each pair the other way round, unless its row was read in that direction too."""
    found = dict(pairs)
    for direction, each in pairs.items():
        reverse, swapped = direction.reversed(), as_dataset(with_sides_swapped(as_table(each)))
        if reverse in pairs:
            is_new = ~np.isin(_identities(swapped), _identities(pairs[reverse]))
            tables = [as_table(pairs[reverse]), as_table(_selected(swapped, is_new))]
            swapped = as_dataset(joined_tables(tables))
        found[reverse] = swapped
    return found


def without_texts(pairs: Dataset, texts: Collection[str]) -> Dataset:
    """Leave out the pairs that have one of `texts` on either side."""
    return _selected(pairs, ~_touches(_keys(pairs)[:2], digests(texts)))


def _validation_rows(keys: Digests, held: Digests, seed: int, most: int) -> Mask:
    """Prefer the rows that another direction has held out, since they can't be trained on."""
    rows, wanted = _touches(keys, held), validation_size(keys.shape[1], most)
    if 2 * rows.sum() < wanted:
        return held_rows(first_rows(keys[0]), seed, most)
    return rows & (rows.cumsum() <= 2 * wanted)


def _without(pairs: Dataset, held: Digests, given: Dataset | None, direction: Direction) -> Dataset:
    keys = _keys(pairs)
    leaks = _touches(keys, held)
    if given is not None:  # this overlap is the user's own choice, and the audit has reported it
        leaks &= ~np.isin(keys[0], _keys(given)[0])
    if leaks.any():
        logger.info(
            f"{direction}: left out {leaks.sum():,} of {len(pairs):,} pairs, which share a text "
            "or a row with a validation pair."
        )
    return _selected(pairs, ~leaks)


def _keys(pairs: Dataset) -> Digests:
    """Hashes of each pair's source, its target and its place, in the shape (3, pairs)."""
    places = as_table(pairs)["line"].to_numpy().astype(np.uint64)
    if "file" in pairs.column_names:
        places += digests(iter_texts(pairs["file"]))
    return np.stack([*(digests(iter_texts(pairs[side])) for side in ("source", "target")), places])


def _identities(pairs: Dataset) -> Digests:
    sources, _, places = _keys(pairs)
    return sources + places


def _flat(parts: Iterable[Digests]) -> Digests:
    return np.concatenate([np.empty(0, np.uint64), *(part.ravel() for part in parts)])


def _touches(keys: Digests, held: Digests) -> Mask:
    return np.asarray(np.isin(keys, held).any(0))


def _selected(pairs: Dataset, rows: Mask) -> Dataset:
    return as_dataset(take(as_table(pairs), np.flatnonzero(rows)))
