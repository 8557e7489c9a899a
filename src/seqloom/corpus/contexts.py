"""Finds the context of each pair, such as a catalogue's msgctxt or a record's field `context`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from datasets import Dataset

from seqloom.common.files import suffix_of

from .formats.choices import Choices
from .formats.json_table import read_json
from .formats.registry import Corpus


def contexts_of(pairs: Dataset, corpus: Corpus, reading: Mapping[str, Any]) -> list[str]:
    """`pairs` were read from `corpus` with the options `reading`. A missing context is ""."""
    if "context" in pairs.column_names:
        return list(pairs["context"][:])
    by_line = _contexts_of_records(corpus, reading)
    return [by_line.get(line, "") for line in pairs["line"][:]]


def _contexts_of_records(corpus: Corpus, reading: Mapping[str, Any]) -> dict[int, str]:
    """The field `context` of JSON Lines or of a `Dataset`, which `read_pairs` passes over."""
    if isinstance(corpus, Dataset):
        column = corpus["context"][:] if "context" in corpus.column_names else []
        return {line: text for line, text in enumerate(column, 1) if isinstance(text, str)}
    is_file = isinstance(corpus, str | os.PathLike) and Path(corpus).is_file()
    if not (is_file and suffix_of(corpus) in (".jsonl", ".ndjson") and not reading.get("split")):
        return {}
    table = read_json(corpus, reading.get("encoding"), Choices(str(corpus)))
    if "context" not in (titles := table.titles or []):
        return {}
    return {row.line: row.cell(titles.index("context")) for row in table.rows}
