"""Turns records with named fields into a table."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import TypeVar

from seqloom.common.errors import InputError

from ..table import NotText, Row, Table

T = TypeVar("T")

MAX_FIELDS = 1000
NESTED = "translation."  # as in {"translation": {"en": ..., "de": ...}}
NOT_A_TEXT = NotText.because("with a list or other data in place of a text")


def table_of(name: str, records: Iterable[tuple[int, Mapping[str, str]]]) -> Table:
    """Make a table of numbered records, with a column for each field name."""
    records = iter(records)
    top = list(islice(records, 1000))
    # The fullest record orders the columns. The first might lack its source, and swap the sides.
    fullest = max((list(fields) for _, fields in top), key=len, default=[])
    titles = dict.fromkeys(fullest)

    def rows() -> Iterator[Row]:
        for number, fields in chain(top, records):
            titles.update(dict.fromkeys(fields))
            if len(titles) > MAX_FIELDS:
                raise InputError(
                    f"{name} is over the limit of {MAX_FIELDS:,} different field names. Give each "
                    'pair a record of its own, such as {"source": ..., "target": ...}.'
                )
            yield Row(number, [fields.get(title, "") for title in titles])

    table = Table(rows())
    table.titles = list(titles)
    return table


def unnest_translation(fields: dict[str, T]) -> dict[str, T]:
    """Rename `translation.de` to `de`. Indonesian (`id`) then replaces the record's own `id`."""
    inner = {key.removeprefix(NESTED): fields[key] for key in fields if key.startswith(NESTED)}
    if not inner:
        return fields
    outer = (key for key in fields if not key.startswith(NESTED) and key not in inner)
    return {key: fields[key] for key in outer} | inner
