"""Searches a folder for catalogues and tables, and accounts for every file in it."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from seqloom.common.errors import InputError
from seqloom.common.files import suffix_of

from .column_names import canonical_title, title_kinds
from .columns import Column, ColumnChoiceError, choose_columns
from .formats.choices import Choices
from .formats.gettext import file_start
from .formats.registry import TABLE_SUFFIXES, catalogue_reader, is_saved_dataset, open_tables
from .language_choice import NoSuchLanguage, as_language
from .pairs import pairs_in, report_columns
from .part import Pair, Part, language_in_path
from .skipped import LeftOut

logger = logging.getLogger(__name__)

_NAMES_SHOWN = 10
_OF_MANY_USES = (".json", ".xml")  # in a project's tree, most of these are settings
# A report of `translate` has the form of a table of pairs, but nobody has approved them.
_REPORT_START = re.compile(rb'\{(?:"file": ".*?", )?"line": \d+, "place": "')


@dataclass
class FileReport:
    """The number of pairs in each file that was read, and the skipped files by reason."""

    pairs: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, list[str]] = field(default_factory=dict)

    def skip(self, reason: str, file: str) -> None:
        self.skipped.setdefault(reason, []).append(file)

    def count(self, file: str, pairs: int) -> None:
        self.pairs[file] = self.pairs.get(file, 0) + pairs

    def extend(self, other: "FileReport") -> None:
        for file, pairs in other.pairs.items():
            self.count(file, pairs)
        for reason, files in other.skipped.items():
            self.skipped.setdefault(reason, []).extend(files)

    def describe_pairs(self) -> list[str]:
        return [f"  {count:>9,} from {file}" for file, count in self.pairs.items()]

    def describe_skipped(self) -> list[str]:
        def described(reason: str, files: list[str]) -> str:
            shown = ", ".join(files[:_NAMES_SHOWN]) + ", ..." * (len(files) > _NAMES_SHOWN)
            return f"{len(files):,} file{'s' * (len(files) > 1)} {reason} ({shown})"

        return [described(reason, files) for reason, files in self.skipped.items()]

    def log(self, name: str) -> None:
        if self.pairs:
            total = sum(self.pairs.values())
            logger.info("%s", "\n".join([f"{name}: {total:,} pairs", *self.describe_pairs()]))
        for files in self.describe_skipped():
            logger.warning("%s: skipped %s.", name, files)


def folder_parts(
    folder: Path,
    source: Column | None,
    target: Column | None,
    encoding: str | None,
    choices: Choices,
    report: FileReport,
) -> list[Part]:
    """Open the files in the order of their paths, which is the same on every system."""
    parts: list[Part] = []
    name = choices.name
    for file in _files(folder, {folder.resolve()}, report):
        suffix = suffix_of(file)
        if suffix == ".pot":
            report.skip("with a template", str(file))
        elif suffix in (".mo", ".gmo") and file.with_suffix(".po").is_file():
            report.skip("compiled from a .po that is there too", str(file))
        elif reader := catalogue_reader(file):
            parts += reader(file, encoding, folder)
        elif suffix in (".json", ".jsonl", ".ndjson") and _REPORT_START.match(file_start(file)):
            report.skip("with a report of `translate`", str(file))
        elif suffix in TABLE_SUFFIXES:
            choices.name = str(file)
            try:
                parts.append(_table_part(file, folder, source, target, encoding, choices))
            except NoSuchLanguage:
                report.skip("for other languages", str(file))
            except InputError:
                if suffix not in _OF_MANY_USES:
                    raise
                report.skip("in which no table of pairs was found", str(file))
        else:
            report.skip("of no known format", str(file))
    choices.name = name
    if not parts:
        skipped = "".join(f" Skipped {files}." for files in report.describe_skipped())
        raise InputError(
            f"{folder} is a folder, but no saved dataset, and has no catalogue or table to read."
            f"{skipped} Name a file in it, or a source file and a target file."
        )
    return parts


def _files(folder: Path, seen: set[Path], report: FileReport) -> Iterator[Path]:
    try:
        paths = sorted(folder.iterdir(), key=lambda path: path.name)
    except OSError as error:
        raise InputError(
            f"Can't read {folder}: {error.strerror}. Check its permissions."
        ) from error
    for path in paths:
        if path.name.startswith((".", "~$")) or path.name == "__MACOSX":  # ~$ is Excel's lock
            report.skip("with a hidden name", str(path))
        elif not (path.is_file() or path.is_dir()):
            report.skip("with a broken link or no contents", str(path))
        elif (real := path.resolve()) in seen:
            report.skip("already found under another name", str(path))
        else:
            seen.add(real)
            if path.is_file():
                yield path
            elif is_saved_dataset(path) or _holds_a_model(path):
                report.skip("with a saved dataset or model", str(path))
            else:
                yield from _files(path, seen, report)


def _holds_a_model(folder: Path) -> bool:
    """A run's output may lie inside its corpus, and must not change the corpus on resuming."""
    return (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


def _table_part(
    file: Path,
    folder: Path,
    source: Column | None,
    target: Column | None,
    encoding: str | None,
    choices: Choices,
) -> Part:
    name, asked = str(file), [str(column) for column in (source, target) if column is not None]
    [table] = open_tables(file, encoding, choices, asked)
    if not (table.rows and table.width):
        if suffix_of(file) in _OF_MANY_USES:
            raise InputError(f"{file} has no table.")
        return Part(name, lambda *_: iter(()), is_table=True)
    try:
        chosen = choose_columns(name, table, source, target)
    except ColumnChoiceError as error:
        lacks_one = "is no column" in error.problem or "are both column" in error.problem
        if not (asked and all(map(as_language, asked)) and lacks_one):
            raise
        if title_kinds(error.row.cells).count("language") > 2:
            raise NoSuchLanguage from error
        chosen = choose_columns(name, table, None, None)  # its languages decide if it is read
    header, *sides = chosen
    titles = [header.cell(side) for side in sides] if header else []
    kinds = title_kinds(titles)
    if suffix_of(file) == ".json" and not all(kinds) and all(map(as_language, asked)):
        raise InputError(f"{file} has no fields that are known to hold pairs.")
    languages = [
        (as_language(title) or canonical_title(title)) if kind == "language" else None
        for title, kind in zip(titles, kinds, strict=True)
    ] or [None, None]

    def read(left_out: LeftOut, all_contexts: bool) -> Iterator[Pair]:
        report_columns(name, table, chosen)
        return pairs_in(name, table, chosen, 0, left_out, all_contexts)

    target_language = languages[1] if any(languages) else language_in_path(file, folder)
    return Part(name, read, languages[0], target_language, titles, is_table=True)
