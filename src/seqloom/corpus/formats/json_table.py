"""Reads JSON Lines and JSON, whose records are objects or arrays."""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import Any

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath, open_file

from ..table import NotText, Row, Table
from .choices import Choices
from .json_stream import MAX_DEPTH, JsonValues, too_deep
from .records import NOT_A_TEXT, table_of, unnest_translation

Values = Iterator[tuple[int, Any]]

_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json(path: StrPath, encoding: str | None, choices: Choices) -> Table:
    name = str(path)
    with open_file(path) as stream:
        values = _unwrapped(iter(JsonValues(stream, name, encoding)), choices)
        first = list(islice(values, 1))
        values = chain(first, values)
        if first and isinstance(first[0][1], list):
            arrays = _all_of(list, values, name)
            return Table(Row(number, [_cell(item) for item in array]) for number, array in arrays)
        objects = _all_of(dict, values, name)
        return table_of(name, ((n, unnest_translation(_flat(o, name, n))) for n, o in objects))


def _unwrapped(values: Values, choices: Choices) -> Values:
    """Find the records of a file that is a single object: under a key, or column by column."""
    first = list(islice(values, 2))
    if len(first) != 1 or not isinstance(whole := first[0][1], dict):
        return chain(first, values)
    match whole:
        case {"columns": list(titles), "data": [list(), *_] as data}:  # pandas' "split"
            rows = _all_of(list, enumerate(data, 1), choices.name)
            return ((n, dict(zip(map(str, titles), row, strict=False))) for n, row in rows)
    columns = list(whole.values())
    parts = [key for key, value in whole.items() if _holds_records(value)]
    if parts and not _is_table(columns):
        return enumerate(whole[choices.split_of(parts)], 1)
    if all(isinstance(column, list) for column in columns):
        if len(lengths := sorted({len(column) for column in columns})) > 1:
            raise InputError(
                f"{choices.name} has lists of {lengths[0]} and of {lengths[-1]} texts. Item N of "
                "one must translate item N of the other."
            )
        return enumerate((dict(zip(whole, row, strict=True)) for row in zip_longest(*columns)), 1)
    if all(isinstance(column, dict) and all(map(str.isdecimal, column)) for column in columns):
        index = dict.fromkeys(chain(*columns))  # pandas' default, {"en": {"0": ...}, ...}
        return enumerate(({key: whole[key].get(row) for key in whole} for row in index), 1)
    return iter(first)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _is_table(columns: list[Any]) -> bool:
    """Whether the values are equally long columns, of which at least two hold no records."""
    return (
        all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns)
        and sum(not _holds_records(column) for column in columns) >= 2
    )


def _all_of(kind: type, values: Values, name: str) -> Values:
    for number, value in values:
        if isinstance(value, kind):
            yield number, value
        elif value is not None:
            wanted = "an object" if kind is dict else "an array"
            raise InputError(
                f"{name}, record {number} is not {wanted}. Write every pair the same way, such as "
                '{"source": ..., "target": ...}.'
            )


def _flat(record: dict[str, Any], name: str, number: int, depth: int = 1) -> dict[str, str]:
    """Flatten a record. Nested fields get names such as "meta.source"."""
    if depth > MAX_DEPTH:
        raise too_deep(f"{name}, record {number}")
    fields = {}
    for key, value in record.items():
        if isinstance(value, dict):
            for inner, cell in _flat(value, name, number, depth + 1).items():
                fields[f"{key}.{inner}"] = cell
        else:
            fields[key] = _cell(value)
    return fields


def _cell(value: Any) -> str:
    if isinstance(value, str):
        is_valid = value.isascii() or not _SURROGATE.search(value)
        return value if is_valid else NotText.because("with half a character, such as \\ud83d")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else NOT_A_TEXT
