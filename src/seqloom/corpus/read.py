"""Reads pairs of texts from two aligned files, or from a table in any format."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

import pyarrow as pa
from datasets import Dataset, DatasetDict

from seqloom.common.errors import InputError, Message, Option
from seqloom.common.files import StrPath, suffix_of
from seqloom.common.text_files import MAX_CHARACTERS, read_windows, too_long

from .arrow_ops import as_dataset, record_batch
from .column_names import normalized
from .columns import Column, ColumnChoice, choose_columns, plausible_choices
from .formats.choices import SPLIT_NAMES, Choices
from .formats.choices import Role as Role
from .formats.registry import NOT_PLAIN_TEXT, Corpus, open_tables
from .packed import batched
from .skipped import LeftOut, LineSample, describe_left_out, leave_out, report_left_out
from .table import NotText, Table

logger = logging.getLogger(__name__)

Pair = tuple[int, str, str]  # line number, source, target

_SCHEMA = pa.schema({"line": pa.int64(), "source": pa.string(), "target": pa.string()})


class UnequalFilesError(InputError):
    """A file of sources and a file of targets have different numbers of lines."""

    def __init__(self, files: tuple[StrPath, StrPath], line_counts: tuple[int, int]) -> None:
        super().__init__(files, line_counts)
        self.files, self.line_counts = files, line_counts

    @property
    def message(self) -> Message:
        return Message(
            "%s has %d lines, but %s has %d. Line N of one must translate line N of the other.",
            *(self.files[0], self.line_counts[0], self.files[1], self.line_counts[1]),
        )


def read_pairs(
    file: Corpus,
    target_file: StrPath | None = None,
    *,
    source: Column | None = None,
    target: Column | None = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    role: Role = "train",
    keep_one_sided: bool = False,
    left_out: LeftOut | None = None,
    titles: list[str] | None = None,
) -> Dataset:
    """Read pairs of texts, exactly as they were written.

    Args:
        file: A table (TSV, CSV, JSON Lines, JSON, xlsx, TMX or Parquet; the text forms also as
            gzip), a saved dataset's folder, a dataset's Hub id, or a `Dataset` or `DatasetDict`.
            With `target_file`, a text file of the sources.
        target_file: The targets, line for line.
        source: A table's source column: a name, a language code or a number from 1.
        target: Its target column.
        encoding: Of text files, such as "cp1252" or "utf-16". By default UTF-8, or what a TMX
            file declares.
        subset: A Hub dataset's configuration, or a workbook's sheet.
        split: A dataset's split.
        role: "train", "validation" or "test": the split to look for if `split` names none.
        keep_one_sided: Keep the pairs whose source or target is empty.
        left_out: A dict that is filled with the lines that were left out, by reason. Without
            one, each reason gets a warning.
        titles: A list that is filled with the titles of the two columns, if they have titles.

    Returns:
        A dataset in memory with the columns `line`, `source` and `target`. `line` counts from 1,
        and is the line of a text file, the row of a sheet, or else the number of the record.

    Raises:
        InputError: If the corpus can't be read, is ambiguous, or has no pairs.
    """
    if not isinstance(file, str | os.PathLike | Dataset | DatasetDict):
        raise TypeError(
            f"Pairs come from a file, a Dataset or a DatasetDict, not a {type(file).__name__}. "
            "Dataset.from_pandas and Dataset.from_list make one."
        )
    if role not in SPLIT_NAMES:
        raise ValueError(f"role must be one of {', '.join(SPLIT_NAMES)}, but is {role!r}.")
    counted: LeftOut = {} if left_out is None else left_out
    name = _name_of(file) if target_file is None else f"{_name_of(file)} and {target_file}"
    choices = Choices(name, subset, split, role)
    if target_file is None:
        columns = [str(column) for column in (source, target) if column is not None]
        tables = open_tables(file, encoding, choices, columns)
        pairs = _pairs_of_tables(
            name, tables, source, target, counted, [] if titles is None else titles
        )
    else:
        pairs = _aligned_pairs(file, target_file, encoding)
    found = _collected(_usable(name, pairs, keep_one_sided, counted))
    if not len(found):
        causes = "".join(f" Left out {cause}." for cause in describe_left_out(counted))
        raise InputError(f"There are no pairs in {name}.{causes} Each needs a source and a target.")
    choices.report_unused()
    if left_out is None:
        report_left_out(name, counted)
    return found


def plausible_readings(
    file: Corpus,
    *,
    source: Column | None = None,
    target: Column | None = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    role: Role = "train",
) -> Iterator[Dataset]:
    """Yield a table's pairs for each choice of columns that an earlier release may have made."""
    name, columns = _name_of(file), [str(each) for each in (source, target) if each is not None]
    opened = open_tables(file, encoding, Choices(name, subset, split, role), columns)
    tables = [table for table in opened if table.rows and table.width]

    def pairs(choices: Sequence[ColumnChoice]) -> Iterator[Pair]:
        start = 0
        for table, chosen in zip(tables, choices, strict=True):
            yield from _pairs_in(name, table, chosen, start, {})
            start += table.last_line

    for choices in zip(*(plausible_choices(name, t, source, target) for t in tables), strict=False):
        yield _collected(_usable(name, pairs(choices), False, {}))


def check_column_choice(columns: Iterable[Column | None], *corpora: Sequence[Corpus]) -> None:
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


def _name_of(file: Corpus) -> str:
    return str(file) if isinstance(file, str | os.PathLike) else "the dataset"


def _collected(pairs: Iterable[Pair]) -> Dataset:
    batches = [record_batch(zip(*batch, strict=True), _SCHEMA) for batch in batched(pairs, 2000)]
    return as_dataset(pa.Table.from_batches(batches, _SCHEMA))


def _usable(
    name: str, pairs: Iterable[Pair], keep_one_sided: bool, left_out: LeftOut
) -> Iterator[Pair]:
    for line, source, target in pairs:
        if len(source) > MAX_CHARACTERS or len(target) > MAX_CHARACTERS:
            raise too_long(f"{name}, record {line}")
        if isinstance(cell := source, NotText) or isinstance(cell := target, NotText):
            leave_out(left_out, cell.reason, [line])
        elif source.strip() and target.strip():
            yield line, source, target
        elif not (source.strip() or target.strip()):
            leave_out(left_out, "with neither a source nor a target", [line])
        elif keep_one_sided:
            yield line, source, target
        else:
            leave_out(left_out, "with an empty side", [line])


def _aligned_pairs(
    source_file: StrPath, target_file: StrPath, encoding: str | None
) -> Iterator[Pair]:
    files = source_file, target_file
    for file in files:
        if not isinstance(file, str | os.PathLike) or suffix_of(file) in NOT_PLAIN_TEXT:
            raise InputError(
                f"Two files must be plain text, and {file} isn't. Give a table on its own."
            )
    lengths, last_texts, with_tab = [0, 0], [0, 0], [0, 0]

    def lines(side: int) -> Iterator[str]:
        for line in chain.from_iterable(read_windows(files[side], encoding)):
            lengths[side] += 1
            with_tab[side] += "\t" in line.strip()
            if line.strip():
                last_texts[side] = lengths[side]
            yield line

    for number, (source, target) in enumerate(zip_longest(lines(0), lines(1), fillvalue=""), 1):
        if number in last_texts:  # otherwise both lines are blank
            yield number, source, target
    if lengths[0] != lengths[1] and last_texts[0] != last_texts[1]:
        raise UnequalFilesError(files, (lengths[0], lengths[1]))
    for file, length, tabs in zip(files, lengths, with_tab, strict=True):
        if 2 * tabs > length or suffix_of(file) in (".csv", ".json", ".jsonl", ".ndjson"):
            logger.warning(
                "%s looks like a table, but it is one of two files, so each whole line is a text.",
                file,
            )


def _pairs_of_tables(
    name: str,
    tables: Iterable[Table],
    source: Column | None,
    target: Column | None,
    left_out: LeftOut,
    titles: list[str],
) -> Iterator[Pair]:
    """Yield the pairs of all tables. Line numbers continue, and the first sets the columns."""
    start = 0
    for table in tables:
        if not (table.rows and table.width):
            continue
        header, first, second = chosen = choose_columns(name, table, source, target)
        if header is not None:
            source, target = titles[:] = header.cell(first), header.cell(second)
        if not start:
            _report_columns(name, table, chosen)
        yield from _pairs_in(name, table, chosen, start, left_out)
        start += table.last_line


def _report_columns(name: str, table: Table, chosen: ColumnChoice) -> None:
    header, *sides = chosen
    if header is not None and header.line:
        logger.info("%s: line %d is the header.", name, header.line)
    if header is not None or table.width > 2:
        titles = (f"{i + 1} ({header.cell(i).strip()})" if header else i + 1 for i in sides)
        logger.info("%s: the source is column %s, the target %s.", name, *titles)


def _pairs_in(
    name: str, table: Table, chosen: ColumnChoice, start: int, left_out: LeftOut
) -> Iterator[Pair]:
    header, first, second = chosen
    top = header if table.titles is None else None  # a header that is one of the rows
    fewest, most = max(first, second) + 1, max(table.width, top.width if top else 0)
    header_cells = (normalized(top.cell(first)), normalized(top.cell(second))) if top else ()
    usual = {table.cell_counts.most_common(1)[0][0], len(top.cells) if top else 0}
    irregular = LineSample()
    for row in table.rows:
        line = start + row.line
        if top and row.line <= top.line:
            if row.line < top.line:
                leave_out(left_out, "above the header", [line])
        elif (
            header_cells
            and normalized(row.cell(first)) == header_cells[0]
            and normalized(row.cell(second)) == header_cells[1]
        ):
            leave_out(left_out, "with the header again", [line])
        # A separator inside a text shifts the later cells, and we can't tell which text has it.
        elif table.delimited and (len(row.cells) < fewest or row.width > most):
            leave_out(left_out, f"without the usual {most} columns", [line])
        else:
            # With more than two columns, the missing or extra cell may belong to a note.
            if table.delimited and most > 2 and len(row.cells) not in usual:
                irregular.add(line)
            yield line, row.cell(first), row.cell(second)
    if irregular.count:
        logger.warning(
            "%s: %d of the rows have an unusual number of cells, and are read from the left (%s). "
            "Check that no text has moved there.",
            *(name, irregular.count, irregular),
        )
