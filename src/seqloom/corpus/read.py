"""Reads pairs of texts from files in any format, and joins them into one dataset."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.common.languages import is_surely_a_language, language_code

from .arrow_ops import arrow_array, as_dataset, record_batch, repeated, with_sides_swapped
from .column_names import canonical_title
from .columns import Column, ColumnChoice, plausible_choices
from .folder import FileReport, folder_parts
from .formats.choices import SPLIT_NAMES, Choices
from .formats.choices import Role as Role
from .formats.registry import (
    Additions,
    Corpus,
    added_corpora,
    catalogue_reader,
    corpus_files,
    is_dataset,
    is_folder_of_files,
    open_tables,
)
from .language_choice import check_catalogue_sides, choose_parts
from .packed import batched
from .pairs import aligned_pairs, pairs_in, pairs_of_tables, usable
from .part import Pair, Part
from .skipped import LeftOut, describe_left_out, merge_left_out, report_left_out

if TYPE_CHECKING:
    from datasets import Dataset

logger = logging.getLogger(__name__)

_SCHEMA = pa.schema({"line": pa.int64(), "source": pa.string(), "target": pa.string()})


class EmptyCorpus(InputError):
    """A corpus has no pairs, and nothing was left out of it."""


def read_pairs(
    file: Corpus,
    target_file: StrPath | None = None,
    *,
    add: Additions = (),
    source: Column | None = None,
    target: Column | None = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    role: Role = "train",
    keep_one_sided: bool = False,
    all_contexts: bool = False,
    left_out: LeftOut | None = None,
    titles: list[str] | None = None,
    file_report: FileReport | None = None,
) -> "Dataset":
    """Read pairs of texts, exactly as they were written.

    Args:
        file: A table (TSV, CSV, JSON Lines, JSON, xlsx, TMX or Parquet; the text forms also as
            gzip), a catalogue (PO, MO or XLIFF), a folder of these, a saved dataset's folder, a
            dataset's Hub id, or a `Dataset` or `DatasetDict`. With `target_file`, a text file of
            the sources.
        target_file: The targets, line for line.
        add: Further corpora, each like `file` or a (source file, target file).
        source: A table's source column: a name, a language code or a number from 1.
        target: Its target column, or the language to read from catalogues.
        encoding: Of text files, such as "cp1252" or "utf-16". By default UTF-8, or what an XML
            file or a catalogue declares.
        subset: A Hub dataset's configuration, or a workbook's sheet.
        split: A dataset's split.
        role: "train", "validation" or "test": the split to look for if `split` names none.
        keep_one_sided: Keep the pairs whose source or target is empty.
        all_contexts: Read contexts as a memory does: also a table's column `context`, and a pair
            for each plural form, whose context names the form if others have the same source.
        left_out: A dict that is filled with the lines that were left out, by reason. Without
            one, each reason gets a warning.
        titles: A list that is filled with the titles of the two columns, if they have titles.
        file_report: Is filled with each file's number of pairs, and with the skipped files.
            Without one, they are logged.

    Returns:
        A dataset in memory with the columns `line`, `source` and `target`. `line` counts from 1,
        and is the line of a text file, the row of a sheet, or else the number of the record.
        There is a column `context` if any pair has one, and a column `file` for a folder or
        with `add`.

    Raises:
        InputError: If the corpus can't be read, is ambiguous, or has no pairs.
    """
    options: Any = {"add": add, "source": source, "target": target, "encoding": encoding}
    options |= {"subset": subset, "split": split, "role": role}
    options |= {"keep_one_sided": keep_one_sided, "all_contexts": all_contexts}
    options |= {"left_out": left_out, "titles": titles, "file_report": file_report}
    return as_dataset(read_table(file, target_file, **options))


def read_table(
    file: Corpus,
    target_file: StrPath | None = None,
    *,
    add: Additions = (),
    source: Column | None = None,
    target: Column | None = None,
    left_out: LeftOut | None = None,
    titles: list[str] | None = None,
    file_report: FileReport | None = None,
    **options: Any,
) -> pa.Table:
    """`read_pairs`, for a caller that needs no `Dataset`. `options` go to `Reader`."""
    _check_type(file)
    corpora = [corpus_files([file, target_file]), *added_corpora(add)]
    reader = Reader(corpora, **options)
    found = Reading()
    for files in corpora:
        found.extend(reader.read(files, source, target, found.titles))
    reader.report_unused_options()
    found.report_other_languages()
    if titles is not None:
        titles[:] = found.titles
    if file_report is None:
        found.files.log(reader.name)
    else:
        file_report.extend(found.files)
    if left_out is None:
        report_left_out(reader.name, found.left_out)
    else:
        merge_left_out(left_out, found.left_out, None)
    return found.table()


@dataclass
class Reading:
    """The pairs of one corpus or of several, and what was noticed while they were read."""

    tables: list[pa.Table] = field(default_factory=list)
    titles_by_file: dict[str, list[str]] = field(default_factory=dict)
    left_out: LeftOut = field(default_factory=dict)
    files: FileReport = field(default_factory=FileReport)

    @property
    def titles(self) -> list[str]:
        """Those of the source and the target, in the first file that has any."""
        return next(filter(None, self.titles_by_file.values()), [])

    def pairs(self) -> "Dataset":
        return as_dataset(self.table())

    def table(self) -> pa.Table:
        return joined_tables(self.tables)

    def extend(self, other: "Reading") -> None:
        self.tables += other.tables
        for file, titles in other.titles_by_file.items():
            self.titles_by_file.setdefault(file, titles)
        merge_left_out(self.left_out, other.left_out, None)
        self.files.extend(other.files)

    def report_other_languages(self) -> None:
        for file, titles in self.titles_by_file.items():
            for ours, usual in zip(titles, self.titles, strict=False):
                are_languages = all(map(is_surely_a_language, (ours, usual)))
                if are_languages and language_code(ours) != language_code(usual):
                    logger.warning("%s has %s where the first corpus has %s.", file, ours, usual)


class Reader:
    """Reads the `corpora` of one command, one at a time. The options are those of `read_pairs`."""

    def __init__(
        self,
        corpora: Sequence[Sequence[Corpus]],
        encoding: str | None = None,
        subset: str | None = None,
        split: str | None = None,
        role: Role = "train",
        keep_one_sided: bool = False,
        all_contexts: bool = False,
    ) -> None:
        _check_type(corpora[0][0])
        if role not in SPLIT_NAMES:
            raise ValueError(f"role must be one of {', '.join(SPLIT_NAMES)}, but is {role!r}.")
        self.name = ", ".join(map(_name_of_files, corpora))
        self._has_many_corpora = len(corpora) > 1
        self._has_many_files = len(corpora) > 1 or is_folder_of_files(corpora[0][0])
        self._choices = Choices(self.name, subset, split, role)
        self._encoding, self._keep_one_sided = encoding, keep_one_sided
        self._all_contexts = all_contexts

    def read(
        self,
        files: Sequence[Corpus],
        source: Column | None,
        target: Column | None,
        usual_titles: Sequence[str] = (),
    ) -> Reading:
        """If no column is asked for, a file with `usual_titles` the other way round is swapped."""
        found, choices = Reading(), self._choices
        choices.name = _name_of_files(files)
        how = (self._encoding, choices, found.files, self._has_many_corpora)
        for part in _parts(files, source, target, *how):
            left_out: LeftOut = {}
            pairs = part.read(left_out, self._all_contexts)
            table = _collected(usable(part.file, pairs, self._keep_one_sided, left_out))
            if source is target is None and are_opposite(usual_titles or found.titles, part.titles):
                logger.info("%s: the source is %s, as in the others.", part.file, part.titles[1])
                part = part.swapped()
            if part.is_swapped:
                table = with_sides_swapped(table)
            merge_left_out(found.left_out, left_out, part.file if self._has_many_files else None)
            if self._has_many_files:
                found.files.count(part.file, len(table))
                table = table.append_column("file", repeated(part.file, len(table)))
            found.tables.append(table)
            found.titles_by_file.setdefault(part.file, part.titles)
        if not any(map(len, found.tables)):
            raise _no_pairs(choices.name, found)
        return found

    def report_unused_options(self) -> None:
        self._choices.name = self.name
        self._choices.report_unused()


def _check_type(file: object) -> None:
    if not (isinstance(file, str | os.PathLike) or is_dataset(file)):
        raise TypeError(
            f"Pairs come from a file, a Dataset or a DatasetDict, not a {type(file).__name__}. "
            "Dataset.from_pandas and Dataset.from_list make one."
        )


def are_opposite(titles: Sequence[str], others: Sequence[str]) -> bool:
    """Whether two corpora have the same two titles or languages, in the opposite order."""
    ours, theirs = (list(map(canonical_title, each)) for each in (titles, others))
    return ours == theirs[::-1] != theirs


def _parts(
    files: Sequence[Corpus],
    source: Column | None,
    target: Column | None,
    encoding: str | None,
    choices: Choices,
    report: FileReport,
    is_one_of_many: bool,
) -> list[Part]:
    """Open one corpus, which is `files[0]` unless it is two aligned files."""
    corpus, name = files[0], choices.name
    if len(files) == 2:
        return [Part(name, lambda *_: aligned_pairs(files[0], files[1], encoding))]
    refuse_pattern(corpus)
    if is_folder_of_files(corpus):
        parts = folder_parts(Path(corpus), source, target, encoding, choices, report)
        return choose_parts(name, parts, source, target, report.skip)
    if reader := catalogue_reader(corpus):
        if not is_one_of_many:
            check_catalogue_sides(name, source, target)
        return choose_parts(name, reader(Path(corpus), encoding, None), source, target, report.skip)
    titles: list[str] = []

    def read(left_out: LeftOut, all_contexts: bool) -> Iterator[Pair]:
        columns = [str(column) for column in (source, target) if column is not None]
        tables = open_tables(corpus, encoding, choices, columns)
        # A language that chooses among another corpus's catalogues needn't be a column here.
        yield from pairs_of_tables(
            name, tables, source, target, left_out, titles, is_one_of_many, all_contexts
        )

    return [Part(name, read, titles=titles)]


def _no_pairs(name: str, found: Reading) -> InputError:
    causes = [f" Left out {cause}." for cause in describe_left_out(found.left_out)]
    causes += [f" Skipped {files}." for files in found.files.describe_skipped()]
    return (InputError if causes else EmptyCorpus)(
        f"There are no pairs in {name}.{''.join(causes)} Each needs a source and a target."
    )


def plausible_readings(
    file: Corpus,
    *,
    source: Column | None = None,
    target: Column | None = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    role: Role = "train",
) -> Iterator["Dataset"]:
    """Yield a table's pairs for each choice of columns that an earlier release may have made."""
    name, columns = _name_of(file), [str(each) for each in (source, target) if each is not None]
    opened = open_tables(file, encoding, Choices(name, subset, split, role), columns)
    tables = [table for table in opened if table.rows and table.width]

    def pairs(choices: Sequence[ColumnChoice]) -> Iterator[Pair]:
        start = 0
        for table, chosen in zip(tables, choices, strict=True):
            yield from pairs_in(name, table, chosen, start, {})
            start += table.last_line

    for choices in zip(*(plausible_choices(name, t, source, target) for t in tables), strict=False):
        yield as_dataset(_collected(usable(name, pairs(choices), False, {})))


def check_column_choice(columns: Iterable[object], *corpora: Sequence[Corpus]) -> None:
    """Refuse a choice of columns if no corpus is a single table."""
    if any(column is not None for column in columns) and all(len(c) != 1 for c in corpora):
        raise InputError(
            "%s and %s choose the columns of one file. With two files, leave them out and name "
            "the source file first.",
            *(Option("source"), Option("target")),
        )


def refuse_many_files(files: Sequence[Corpus]) -> None:
    """Refuse more files than a source file and a target file, as a shell's `*.po` gives."""
    if len(files) > 2:
        raise InputError(
            "%d files were given (%s, %s, ...), but a corpus is one file, or a source file and a "
            "target file. Name their folder, or give each further corpus with %s.",
            *(len(files), _name_of(files[0]), _name_of(files[1]), Option("add")),
        )


def refuse_pattern(corpus: Corpus) -> None:
    """Refuse a `*.po` that no shell has expanded, as in quotation marks or on Windows."""
    is_pattern = isinstance(corpus, str | os.PathLike) and {*"*?"} & {*str(corpus)}
    if is_pattern and not Path(str(corpus)).exists():
        raise InputError(
            f"There is no file {corpus}, and patterns aren't expanded. Name one file, or the "
            "folder that holds them."
        )


def _name_of(file: Corpus) -> str:
    return str(file) if isinstance(file, str | os.PathLike) else "the dataset"


def _name_of_files(files: Sequence[Corpus]) -> str:
    return " and ".join(map(_name_of, files))


def _collected(pairs: Iterable[Pair]) -> pa.Table:
    """Make a table, with a column of contexts if any pair has one."""
    batches, has_context = [], False
    contexts: list[pa.Array] = []
    for batch in batched(pairs, 2000):
        *columns, context = zip(*batch, strict=True)
        batches.append(record_batch(columns, _SCHEMA))
        has_context |= any(context)
        contexts += (
            [arrow_array(context, pa.string())] if any(context) else repeated("", len(batch)).chunks
        )
    table = pa.Table.from_batches(batches, _SCHEMA)
    return table.append_column("context", pa.chunked_array(contexts)) if has_context else table


def joined_tables(tables: Sequence[pa.Table]) -> pa.Table:
    """Join tables of pairs, of which only some may have contexts."""
    present = {name for table in tables for name in table.column_names}
    names = [name for name in (*_SCHEMA.names, "context", "file") if name in present]

    def complete(table: pa.Table) -> pa.Table:
        if "context" in present and "context" not in table.column_names:
            table = table.append_column("context", repeated("", len(table)))
        return table.select(names)

    return pa.concat_tables(map(complete, tables))
