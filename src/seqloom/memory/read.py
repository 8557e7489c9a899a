"""Reads a memory from any corpus. The readers are imported only if there is one."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError, Message, Option
from seqloom.common.files import StrPath
from seqloom.common.languages import language_code
from seqloom.corpus.column_names import title_kinds
from seqloom.corpus.columns import Column
from seqloom.corpus.direction import language_or_name
from seqloom.corpus.formats.registry import Corpus, parse_dataset_id

from .memory import Entry, Memory

logger = logging.getLogger(__name__)

JSON_LINES = (".jsonl", ".ndjson")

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
        from seqloom.corpus.read import refuse_pattern

        refuse_pattern(corpus)
        raise InputError(f"The memory {corpus} doesn't exist. Check the path.")
    entries, titles = read_memory_entries(corpus, source, target)
    if not entries:
        logger.warning("The memory is empty, so the model translates everything.")
    return Memory(entries, language_or_name(titles[1]) if target_language(titles) else None)


def read_memory_entries(
    corpus: Corpus, source: Column | None, target: Column | None
) -> tuple[list[Entry], list[str]]:
    """`read_entries`, with errors that name a memory's options. A memory may be empty."""
    from seqloom.corpus.read import EmptyCorpus

    try:
        return read_entries(corpus, source=source, target=target)
    except EmptyCorpus:
        return [], []
    except InputError as error:
        raise InputError("%s", _renamed(error.message)) from error


def read_entries(
    *files: Any, without: StrPath | None = None, **reading: Any
) -> tuple[list[Entry], list[str]]:
    """What `read_pairs` finds with these arguments, and the titles of its two columns, if any.

    Of a folder, the pairs of the file `without` are left out.
    """
    from seqloom.corpus.arrow_ops import contexts_of
    from seqloom.corpus.read import read_table

    titles: list[str] = []
    pairs = read_table(*files, titles=titles, all_contexts=True, **reading)
    entries = list(
        map(Entry, pairs["source"].to_pylist(), pairs["target"].to_pylist(), contexts_of(pairs))
    )
    if without is not None and "file" in pairs.column_names:
        names = pairs["file"].to_pylist()
        own = {name for name in set(names) if Path(name).resolve() == Path(without).resolve()}
        entries = [entry for entry, name in zip(entries, names, strict=True) if name not in own]
    return entries, titles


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
