"""Reads a word list: a dictionary that may give several translations for a word."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import product

import pyarrow as pa
from datasets import Dataset

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import is_tag

from .arrow_ops import as_dataset, as_table
from .audit.report import corpus_name
from .by_direction import ColumnPair, Found, read_columns, refuse_pipe, with_names
from .columns import ColumnChoiceError
from .direction import Direction, direction_of_titles
from .formats.registry import Corpus
from .read import Reader, Reading
from .skipped import report_left_out

logger = logging.getLogger(__name__)

_SEPARATORS = ";；؛|\n"
_ALSO_IN_PHRASES = ",，、،/"
# A separator counts for nothing in a number, in brackets, in a tag or at the end of an entity.
_UNBROKEN = r"(?<=\d)[,/]\d|\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|（[^（）]*）|<[^<>]*>|&#?\w+;"
_GENDER_ENDING = r"(?<=\w{3})/(?:-|(?:in|innen|[aeo]s?)\b)"  # as in "Lehrer/in" and "amigo/a"


def read_word_lists(
    files: Sequence[Corpus],
    directions: Sequence[Direction],
    columns: Sequence[ColumnPair],
    renamed: dict[str, str],
    encoding: str | None,
) -> dict[Direction, Dataset]:
    """Return each direction's words, with a row for each translation.

    A list is read in the corpus's `columns` or languages if it has them, or else in its own two.
    """
    words: dict[Direction, dict[tuple[str, str], int]] = {}
    for file in files:
        name = corpus_name([file])
        for found in _readings(file, directions, columns, encoding):
            report_left_out(name, found.reading.left_out)
            direction, is_reversed = _matched(with_names(found, renamed), directions, name)
            entries = words.setdefault(direction, {})
            before = len(entries)
            for line, word, translation in _entries(found.reading):
                entry = (translation, word) if is_reversed else (word, translation)
                entries.setdefault(entry, line)
            which = f", {direction}" if len(directions) > 1 else ""
            word, translation = next(reversed(entries))
            logger.info(
                "%s%s: %s translations of words, such as %.60r for %.60r.",
                *(name, which, f"{len(entries) - before:,}", translation, word),
            )
    return {direction: _as_pairs(entries) for direction, entries in words.items()}


def split_cell(cell: str, other: str) -> list[str]:
    """List a cell's alternatives. A comma that the `other` cell has too belongs to the phrase."""
    marks = "".join(mark for mark in _ALSO_IN_PHRASES if mark not in other)
    pieces, start = [], 0
    for found in re.finditer(f"{_UNBROKEN}|{_GENDER_ENDING}|([{_SEPARATORS}{marks}])", cell):
        if found[1]:
            pieces.append(cell[start : found.start()])
            start = found.end()
    return [text for piece in [*pieces, cell[start:]] if (text := piece.strip())] or [cell.strip()]


def _readings(
    file: Corpus,
    directions: Sequence[Direction],
    columns: Sequence[ColumnPair],
    encoding: str | None,
) -> list[Found]:
    refuse_pipe(file)
    reader = Reader([[file]], encoding)
    # A number counts the corpus's columns, and says nothing about a list's.
    named = [pair for pair in columns if all(c and not str(c).strip().isdecimal() for c in pair)]
    source, target = directions[0]
    # A small language's name is unknown, so the header may be known by one title alone.
    attempts: list[Sequence[ColumnPair]] = [named, directions, [(source, None)], [(None, target)]]
    for attempt in attempts:
        if found := read_columns(reader, [file], attempt)[0]:
            return found
    try:
        reading = reader.read([file], None, None)
    except ColumnChoiceError as error:
        raise InputError(
            "%s. Keep only the words and their translations, or give those two columns the titles "
            "that %s and %s name.",
            *(error.description, Option("source"), Option("target")),
        ) from error
    return [Found(direction_of_titles(reading.titles), reading)]


def _matched(found: Found, directions: Sequence[Direction], name: str) -> tuple[Direction, bool]:
    """The direction that a list belongs to, and whether the list has it the other way round."""
    if direction := found.direction.among(directions):
        return direction, False
    if direction := found.direction.reversed().among(directions):
        logger.info("%s is read the other way round, to match the corpus.", name)
        return direction, True
    sides = zip(found.direction, directions[0], strict=True)
    if not directions[1:] and all(a == b or not (is_tag(a) and is_tag(b)) for a, b in sides):
        # A name such as "ngaju" can't be compared with a code.
        logger.warning(
            "%s holds %s, and is trained on as %s. If those differ, give it with %s instead.",
            *(name, found.direction, directions[0], Option("add")),
        )
        return directions[0], False
    raise InputError(
        "%s holds %s, but the corpus holds %s. Give a list in the corpus's languages, or give this "
        "one with %s.",
        *(name, found.direction, " and ".join(map(str, directions)), Option("add")),
    )


def _entries(reading: Reading) -> Iterator[tuple[int, str, str]]:
    for batch in as_table(reading.pairs()).to_batches():
        for row in batch.to_pylist():
            words = split_cell(row["source"], row["target"])
            for word, translation in product(words, split_cell(row["target"], row["source"])):
                yield row["line"], word, translation


def _as_pairs(entries: dict[tuple[str, str], int]) -> Dataset:
    sources, targets = zip(*entries, strict=True)
    return as_dataset(pa.table({"line": [*entries.values()], "source": sources, "target": targets}))
