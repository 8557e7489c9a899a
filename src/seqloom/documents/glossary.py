"""Reads a glossary: terms, and what each must become."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path

from seqloom.configuration.errors import InputError
from seqloom.modeling.glossary import Glossary
from seqloom.training.left_out import LeftOut, leave_out, report_left_out
from seqloom.training.lines import StrPath
from seqloom.training.readers import read_pairs

from .document import read_content

logger = logging.getLogger(__name__)

Terms = StrPath | Mapping[str, str]


def read_glossary(terms: Terms | None, encoding: str | None = None) -> Glossary | None:
    """From a dict, a JSON object, or any file of pairs."""
    if terms is None:
        return None
    if not isinstance(terms, Mapping):
        if not Path(terms).exists():
            raise InputError(f"The glossary {terms} doesn't exist. Check the path.")
        terms = _json_object(terms, encoding) or _pairs(terms, encoding)
    try:
        return Glossary(terms)
    except ValueError as error:
        raise InputError(str(error)) from error


def _json_object(file: StrPath, encoding: str | None) -> dict[str, str] | None:
    if Path(file).suffix.lower() != ".json":
        return None
    content = read_content(file, str(file), encoding).removeprefix("\ufeff")
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        return None  # the reader of pairs says where
    is_flat = isinstance(found, dict) and all(isinstance(v, str) for v in found.values())
    return found if is_flat else None


def _pairs(file: StrPath, encoding: str | None) -> dict[str, str]:
    try:
        pairs = read_pairs(file, encoding=encoding)
    except InputError as error:
        problem, flags, _ = str(error).partition("choose two with --source and --target")
        if not flags:
            raise
        raise InputError(f"{problem}name two of them source and target.") from error
    terms: dict[str, str] = {}
    left_out: LeftOut = {}
    for pair in pairs:
        given = pair["target"].strip()
        if terms.setdefault(pair["source"].strip(), given) != given:
            leave_out(left_out, "whose term has another translation further up", [pair["line"]])
    report_left_out(str(file), left_out)
    return terms
