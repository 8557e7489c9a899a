"""Reads a memory from any corpus."""

import os
from pathlib import Path
from typing import Any

from datasets import Dataset

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import language_code
from seqloom.corpus.column_names import title_kinds
from seqloom.corpus.columns import Column
from seqloom.corpus.formats.hub_dataset import parse_dataset_id
from seqloom.corpus.formats.registry import Corpus
from seqloom.corpus.read import read_pairs

from .memory import Entry, Memory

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
    titles: list[str] = []
    pairs = read_memory_pairs(corpus, source=source, target=target, titles=titles)
    return Memory(entries_of(pairs), target_language(titles or [str(source), str(target)]))


def read_memory_pairs(corpus: Corpus, **reading: Any) -> Dataset:
    """`read_pairs`, with errors that name a memory's options."""
    try:
        return read_pairs(corpus, **reading)
    except InputError as error:
        raise as_memory_error(error) from error


def as_memory_error(error: InputError) -> InputError:
    template, arguments = error.message.template, error.message.arguments
    options = [each for each in arguments if isinstance(each, Option)]
    if any(option.name not in _OPTIONS for option in options):
        template += " A memory takes no such option, so copy it into a new one with `remember`."
    renamed = (_OPTIONS.get(a.name, a) if isinstance(a, Option) else a for a in arguments)
    return InputError(template, *renamed)


def entries_of(pairs: Dataset) -> list[Entry]:
    contexts = pairs["context"][:] if "context" in pairs.column_names else [""] * len(pairs)
    rows = zip(pairs["source"][:], pairs["target"][:], contexts, strict=True)
    return [Entry(source, target, context or "") for source, target, context in rows]


def target_language(titles: list[str]) -> str | None:
    """The language that the second of two columns is named after, if any."""
    return language_code(titles[1]) if title_kinds(titles)[1] == "language" else None
