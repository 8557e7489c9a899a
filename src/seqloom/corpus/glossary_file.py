"""Reads a glossary: terms and their required translations."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError, Option
from seqloom.common.text_files import StrPath, read_content

from .column_names import title_kinds
from .columns import Column
from .skipped import LeftOut, leave_out, report_left_out

Terms = StrPath | Mapping[str, str]
Entry = tuple[int, str, str]  # its line or number, a term, and the term's translation

# The options of `read_pairs`, by the names that they have for a glossary.
_OPTIONS = {name: Option(f"glossary_{name}") for name in ("source", "target", "subset")}


def read_glossary(
    terms: Terms | None,
    encoding: str | None = None,
    source: Column | None = None,
    target: Column | None = None,
    subset: str | None = None,
) -> dict[str, str] | None:
    """Read a glossary from a dict, a JSON object, or any file of pairs."""
    given = {"source": source, "target": target, "subset": subset}
    choice = {name: value for name, value in given.items() if value is not None}
    if terms is None or isinstance(terms, Mapping):
        _refuse_choice(choice)
        return None if terms is None else dict(terms)
    if not Path(terms).exists():
        raise InputError(f"The glossary {terms} doesn't exist. Check the path.")
    if entries := _json_entries(terms, encoding):
        _refuse_choice(choice)
    return _first_of_each(str(terms), entries or _table_entries(terms, encoding, choice))


def _refuse_choice(choice: dict[str, Any]) -> None:
    if choice:
        raise InputError(
            "%s chooses a part of a table. Give a table as %s, or leave it out.",
            *(_OPTIONS[next(iter(choice))], Option("glossary")),
        )


def _json_entries(file: StrPath, encoding: str | None) -> list[Entry] | None:
    """Read a JSON object of terms. Return `None` for any other file, such as a table in JSON."""
    if Path(file).suffix.lower() != ".json":
        return None
    content = read_content(file, str(file), encoding).removeprefix("\ufeff")
    try:
        found = json.loads(content, object_pairs_hook=tuple)  # a tuple keeps repeated keys
    except (ValueError, RecursionError):
        return None  # `read_pairs` will report the error with its line
    if not isinstance(found, tuple) or _is_table(dict(found)):
        return None
    for term, translation in found:
        if not isinstance(translation, str):
            raise InputError(f"{file}: the term {term!r} must have one text in quotation marks.")
    return [(number, term, translation) for number, (term, translation) in enumerate(found, 1)]


def _is_table(found: dict[str, Any]) -> bool:
    lists = [value for value in found.values() if isinstance(value, list)]
    has_records = any(isinstance(item, tuple | list) for value in lists for item in value[:1])
    has_columns = sum(map(bool, title_kinds(list(found)))) > 1
    return has_records or (has_columns and not any(isinstance(v, str) for v in found.values()))


def _table_entries(file: StrPath, encoding: str | None, choice: dict[str, Any]) -> list[Entry]:
    from .read import read_table  # it imports pyarrow, which only a file needs

    try:
        pairs = read_table(file, encoding=encoding, **choice)
    except InputError as error:
        message = error.message
        renamed = (
            _OPTIONS.get(a.name, a) if isinstance(a, Option) else a for a in message.arguments
        )
        raise InputError(message.template, *renamed) from error
    return [(pair["line"], pair["source"], pair["target"]) for pair in pairs.to_pylist()]


def _first_of_each(name: str, entries: list[Entry]) -> dict[str, str]:
    terms: dict[str, str] = {}
    left_out: LeftOut = {}
    for line, term, translation in entries:
        if terms.setdefault(term.strip(), translation.strip()) != translation.strip():
            leave_out(left_out, "whose term has another translation further up", [line])
    report_left_out(name, left_out)
    return terms
