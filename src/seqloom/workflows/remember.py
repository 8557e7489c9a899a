"""`seqloom remember`"""

from dataclasses import dataclass
from pathlib import Path

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath
from seqloom.corpus.columns import Column
from seqloom.corpus.formats.registry import Corpus, corpus_files
from seqloom.corpus.pairs import looks_like_table
from seqloom.corpus.read import check_column_choice
from seqloom.memory.append import append_entries, check_appendable
from seqloom.memory.memory import Entry
from seqloom.memory.read import read_entries


@dataclass(frozen=True)
class Remembered:
    memory: Path
    added: int
    known: int  # pairs that the memory had already, or that the file repeats
    total: int  # pairs in the memory now


def remember(
    memory: StrPath,
    file: Corpus,
    target_file: StrPath | None = None,
    *,
    source: Column | None = None,
    target: Column | None = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    memory_source: Column | None = None,
    memory_target: Column | None = None,
) -> Remembered:
    """Add approved translations to a memory: all of them or none, and from any number of processes.

    Args:
        memory: A .jsonl or .tsv file, which is created if need be, or an existing .tmx file.
        file: Pairs in any form that `read_pairs` takes or, with `target_file`, the sources.
        target_file: The translations, line for line.
        source: The source column of `file`: a name, a language code or a number from 1.
        target: Its target column or language.
        encoding: Of `file` and `target_file`; by default UTF-8.
        subset: A dataset's configuration, or a workbook's sheet.
        split: A dataset's split.
        memory_source: The memory's column or language of sources, if the choice would be a guess.
        memory_target: Its column or language of translations.
    """
    check_appendable(memory)
    files = corpus_files([file, target_file])
    check_column_choice((source, target), files)
    reading = {"encoding": encoding, "subset": subset, "split": split}
    # A memory inside the folder would be read too, and its old pairs could undo the corrections.
    entries, titles = read_entries(*files, without=memory, source=source, target=target, **reading)
    if len(files) == 2:
        _refuse_two_tables(files, entries)
    added, total = append_entries(memory, entries, titles, memory_source, memory_target)
    return Remembered(Path(memory), added, len(entries) - added, total)


def _refuse_two_tables(files: list[Corpus], entries: list[Entry]) -> None:
    """Other commands only warn, but nothing takes a pair out of a memory again."""
    with_tab = (sum("\t" in entry[side].strip() for entry in entries) for side in (0, 1))
    if all(
        looks_like_table(file, len(entries), n) for file, n in zip(files, with_tab, strict=True)
    ):
        raise InputError(
            f"{files[0]} and {files[1]} both look like tables, but two files are a source and a "
            "target. Name their folder, or add them one by one."
        )
