"""Reads a memory from any corpus."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError, Message, Option
from seqloom.common.languages import language_code
from seqloom.corpus.column_names import title_kinds
from seqloom.corpus.columns import Column
from seqloom.corpus.contexts import contexts_of
from seqloom.corpus.formats.hub_dataset import parse_dataset_id
from seqloom.corpus.formats.registry import Corpus
from seqloom.corpus.read import read_pairs

from .memory import Entry, Memory

JSON_LINES = (".jsonl", ".ndjson")  # the only kind of memory that `remember` writes contexts to

# The options of `read_pairs`, by the names that they have for a memory.
_OPTIONS = {name: Option(f"memory_{name}") for name in ("source", "target")}


def read_memory(
    corpus: Corpus | Memory | None, source: Column | None = None, target: Column | None = None
) -> Memory:
    """Without a corpus, the memory is empty. One that was read already is returned as it is."""
    if corpus is None or isinstance(corpus, Memory):
        for name, column in (("source", source), ("target", target)):
            if column is not None:
                raise InputError(
                    "%s chooses a part of a memory. Give %s, or leave it out.",
                    *(_OPTIONS[name], Option("memory")),
                )
        return Memory() if corpus is None else corpus
    if isinstance(corpus, str | os.PathLike) and not (
        Path(corpus).exists() or parse_dataset_id(corpus)
    ):
        raise InputError(f"The memory {corpus} doesn't exist. Check the path.")
    entries, titles = read_memory_entries(corpus, source, target)
    return Memory(entries, target_language(titles))


def read_memory_entries(
    corpus: Corpus, source: Column | None, target: Column | None
) -> tuple[list[Entry], list[str]]:
    """`read_entries`, with errors that name a memory's options."""
    try:
        return read_entries(corpus, source=source, target=target)
    except InputError as error:
        raise InputError("%s", _renamed(error.message)) from error


def read_entries(*files: Any, **reading: Any) -> tuple[list[Entry], list[str]]:
    """What `read_pairs` finds with these arguments, and the titles of its two columns, if any."""
    titles: list[str] = []
    pairs = read_pairs(*files, titles=titles, **reading)
    is_a_text = "context" in titles and "context" not in pairs.column_names
    contexts = [""] * len(pairs) if is_a_text else contexts_of(pairs, files[0], reading)
    rows = zip(pairs["source"][:], pairs["target"][:], contexts, strict=True)
    return [Entry(source, target, context or "") for source, target, context in rows], titles


def target_language(titles: list[str]) -> str | None:
    """The language that the second of two columns is named after, if any."""
    return language_code(titles[1]) if titles and title_kinds(titles)[1] == "language" else None


def _renamed(part: object) -> object:
    if isinstance(part, InputError):
        part = part.message
    if isinstance(part, Message):
        return Message(part.template, *map(_renamed, part.arguments))
    if not isinstance(part, Option):
        return part
    if part.name in _OPTIONS:
        return replace(_OPTIONS[part.name], value=part.value)
    return Message("%s of `remember`, which copies it into a new memory", part)
