"""Chooses the reader for a corpus by its name, and opens it as tables.

The readers that need a large library are imported on first use, to start quickly.
"""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, Union

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath, suffix_of

from ..part import Part
from ..table import Table
from .choices import Choices
from .delimited import read_delimited
from .gettext import MO_MAGIC, file_start, read_mo, read_po
from .json_table import read_json

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict

Corpus: TypeAlias = Union[StrPath, "Dataset", "DatasetDict"]
Additions: TypeAlias = Corpus | Sequence[Corpus | Sequence[Corpus]] | None
# Takes a file, its encoding, and the folder that is being searched.
CatalogueReader: TypeAlias = Callable[[Path, str | None, Path | None], list[Part]]

_REMEDIES = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "Save it as .xlsx or .csv"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z"), "Unpack it first"),
    ".arrow": "Name the saved dataset's folder",
}
NOT_PLAIN_TEXT = {".xlsx", ".xlsm", ".parquet", ".tmx", *_REMEDIES}
_STRUCTURED = {".json", ".jsonl", ".ndjson", ".xml", *NOT_PLAIN_TEXT}
TABLE_SUFFIXES = {".tsv", ".csv", *_STRUCTURED} - set(_REMEDIES)
_DATASET_ID = re.compile(r"(hf://datasets/)?(\w[\w.-]*/\w[\w.-]*)(?:@(.+))?", re.ASCII)
_PO_START = re.compile(rb'msgid\s*"')
_XLIFF_START = re.compile(rb"<xliff\s[^>]*version")


def is_dataset(given: object) -> TypeGuard[Union["Dataset", "DatasetDict"]]:
    """Nothing is one unless its library has been imported."""
    datasets = sys.modules.get("datasets")
    return datasets is not None and isinstance(given, datasets.Dataset | datasets.DatasetDict)


def is_saved_dataset(folder: StrPath) -> bool:
    return any(Path(folder, name).is_file() for name in ("state.json", "dataset_dict.json"))


def corpus_files(given: Corpus | Sequence[Corpus | None] | None) -> list[Corpus]:
    """Turn one corpus, a sequence of files or `None` into a list."""
    if isinstance(given, str | os.PathLike) or is_dataset(given):
        return [given]
    return [file for file in given or [] if file is not None]


def added_corpora(add: Additions) -> list[list[Corpus]]:
    """Turn the option `add` into a list of corpora, each of one file or two."""
    given = [add] if isinstance(add, str | os.PathLike) or is_dataset(add) else add or []
    corpora = [corpus_files(each) for each in given]
    for files in corpora:
        if len(files) not in (1, 2):
            raise InputError(
                "Each %s is one corpus, or a source file and a target file, but one has %d files. "
                "Name their folder, or add each on its own.",
                *(Option("add"), len(files)),
            )
    return corpora


def parse_dataset_id(name: object) -> tuple[str, str | None] | None:
    """Return the repository and the revision, or `None` if `name` looks like a local path."""
    if not isinstance(name, str) or not (match := _DATASET_ID.fullmatch(name)):
        return None
    prefix, repo, revision = match.groups()
    like_a_file = Path(repo).parent.exists() or re.search(r"\.[A-Za-z]\w*$", repo)
    return (repo, revision) if prefix or not like_a_file else None


def public_name(corpus: Corpus) -> str:
    """Name a corpus for the model card, without showing the user's folders."""
    if not isinstance(corpus, str | os.PathLike):
        return "a dataset"
    remote = parse_dataset_id(corpus)
    return remote[0] if remote else Path(corpus).name


def is_delimited(corpus: Corpus) -> TypeGuard[StrPath]:
    is_file = isinstance(corpus, str | os.PathLike) and Path(corpus).is_file()
    return is_file and suffix_of(corpus) not in _STRUCTURED and not catalogue_reader(corpus)


def is_folder_of_files(corpus: Corpus) -> bool:
    is_local = isinstance(corpus, str | os.PathLike) and not parse_dataset_id(corpus)
    return is_local and Path(corpus).is_dir() and not is_saved_dataset(corpus)


def catalogue_reader(corpus: Corpus) -> CatalogueReader | None:
    """Return the reader for a PO, MO or XLIFF file, and `None` for any other corpus."""
    if not (isinstance(corpus, str | os.PathLike) and Path(corpus).is_file()):
        return None
    # Plain text is often named after its language, so train.po and train.mo may be no catalogues.
    match suffix_of(corpus):
        case ".po" | ".pot" if _PO_START.search(file_start(corpus).replace(b"\0", b"")):
            return read_po
        case ".mo" | ".gmo" if file_start(corpus)[:4] in MO_MAGIC:
            return read_mo
        case ".xlf" | ".xliff":
            return _read_xliff
        case ".xml" if _XLIFF_START.search(file_start(corpus)):
            return _read_xliff
    return None


def _read_xliff(file: Path, encoding: str | None, folder: Path | None) -> list[Part]:
    from .xliff import read_xliff

    return read_xliff(file, encoding, folder)


def open_tables(
    corpus: Corpus, encoding: str | None, choices: Choices, columns: Collection[str]
) -> Iterator[Table]:
    """Yield the corpus as one table, or as one for each file of a dataset on the Hub."""
    if is_dataset(corpus):
        from .arrow import read_dataset

        yield read_dataset(corpus, choices)
    elif remote := parse_dataset_id(corpus):
        from .hub_dataset import fetch_split

        for file in fetch_split(*remote, choices):
            yield _read_file(file, encoding, Choices(file), columns)
    elif Path(corpus).is_dir():
        from .arrow import read_saved_dataset

        if not is_saved_dataset(corpus):
            raise InputError(f"{corpus} is a folder, but no saved dataset. Name a file in it.")
        yield read_saved_dataset(corpus, choices)
    else:
        yield _read_file(corpus, encoding, choices, columns)


def _read_file(
    path: StrPath, encoding: str | None, choices: Choices, columns: Collection[str]
) -> Table:
    match suffix_of(path):
        case ".json" | ".jsonl" | ".ndjson":
            return read_json(path, encoding, choices)
        case ".xlsx" | ".xlsm":
            from .xlsx import read_workbook

            return read_workbook(path, choices)
        case ".tmx" | ".xml":
            from .tmx import read_tmx

            return read_tmx(path, encoding, columns)
        case ".parquet":
            from .arrow import read_parquet

            return read_parquet(path)
        case suffix if suffix in _REMEDIES:
            raise InputError(f"Can't read {path}, which is a {suffix} file. {_REMEDIES[suffix]}.")
        case _:
            return read_delimited(path, encoding)
