"""Reads a glossary: terms, and what each must become."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError
from seqloom.common.text_files import StrPath, read_content

from .column_names import kinds
from .read import read_pairs
from .skipped import LeftOut, leave_out, report_left_out

Terms = StrPath | Mapping[str, str]
Entry = tuple[int, str, str]  # its line or number, a term, and what that must become


def read_glossary(terms: Terms | None, encoding: str | None = None) -> dict[str, str] | None:
    """From a dict, a JSON object, or any file of pairs."""
    if terms is None:
        return None
    if not isinstance(terms, Mapping):
        if not Path(terms).exists():
            raise InputError(f"The glossary {terms} doesn't exist. Check the path.")
        entries = _json_entries(terms, encoding) or _table_entries(terms, encoding)
        terms = _first_of_each(str(terms), entries)
    return dict(terms)


def _json_entries(file: StrPath, encoding: str | None) -> list[Entry] | None:
    """Those of an object of terms. `None` for any other file, also a table in JSON."""
    if Path(file).suffix.lower() != ".json":
        return None
    content = read_content(file, str(file), encoding).removeprefix("\ufeff")
    try:
        found = json.loads(content, object_pairs_hook=tuple)  # which keeps a repeated key
    except (ValueError, RecursionError):
        return None  # the reader of pairs says where
    if not isinstance(found, tuple) or _is_table(dict(found)):
        return None
    for term, given in found:
        if not isinstance(given, str):
            raise InputError(f"{file}: the term {term!r} must have one text in quotation marks.")
    return [(number, term, given) for number, (term, given) in enumerate(found, 1)]


def _is_table(found: dict[str, Any]) -> bool:
    lists = [value for value in found.values() if isinstance(value, list)]
    has_records = any(isinstance(item, tuple | list) for value in lists for item in value[:1])
    has_columns = sum(map(bool, kinds(list(found)))) > 1
    return has_records or (has_columns and not any(isinstance(v, str) for v in found.values()))


def _table_entries(file: StrPath, encoding: str | None) -> list[Entry]:
    try:
        pairs = read_pairs(file, encoding=encoding)
    except InputError as error:
        problem, flags, _ = str(error).partition("choose two with --source and --target")
        if not flags:
            raise
        raise InputError(f"{problem}name two of them source and target.") from error
    return [(pair["line"], pair["source"], pair["target"]) for pair in pairs]


def _first_of_each(name: str, entries: list[Entry]) -> dict[str, str]:
    terms: dict[str, str] = {}
    left_out: LeftOut = {}
    for line, term, given in entries:
        if terms.setdefault(term.strip(), given.strip()) != given.strip():
            leave_out(left_out, "whose term has another translation further up", [line])
    report_left_out(name, left_out)
    return terms
