"""Takes the pairs out of tables, or out of two aligned files."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path

from seqloom.common.errors import InputError, Message, Option
from seqloom.common.files import StrPath, suffix_of
from seqloom.common.text_files import MAX_CHARACTERS, read_windows, too_long

from .column_names import normalized
from .columns import Column, ColumnChoice, ColumnChoiceError, choose_columns
from .formats.registry import NOT_PLAIN_TEXT, Corpus, catalogue_reader
from .language_choice import has_no_languages
from .part import Pair
from .skipped import LeftOut, LineSample, leave_out
from .table import NotText, Table

logger = logging.getLogger(__name__)

_CONTEXT_TITLES = ("context", "msgctxt")
_SEVERAL_CORPORA = Message(
    "To read several corpora, name their folder, or give each further one with %s (in `train` and "
    "`check`).",
    Option("add"),
)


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


def usable(
    name: str, pairs: Iterable[Pair], keep_one_sided: bool, left_out: LeftOut
) -> Iterator[Pair]:
    for line, source, target, context in pairs:
        if len(source) > MAX_CHARACTERS or len(target) > MAX_CHARACTERS:
            raise too_long(f"{name}, record {line}")
        if isinstance(cell := source, NotText) or isinstance(cell := target, NotText):
            leave_out(left_out, cell.reason, [line])
        elif source.strip() and target.strip():
            yield line, source, target, context
        elif not (source.strip() or target.strip()):
            leave_out(left_out, "with neither a source nor a target", [line])
        elif keep_one_sided:
            yield line, source, target, context
        else:
            leave_out(left_out, "with an empty side", [line])


def aligned_pairs(source_file: Corpus, target_file: Corpus, encoding: str | None) -> Iterator[Pair]:
    files = source_file, target_file
    for file in files:
        if not _is_plain_text(file):
            raise InputError(
                "Two files are a source and a target, so they must be plain text, and %s isn't. %s",
                *(file, _SEVERAL_CORPORA),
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
            yield number, source, target, ""
    tables = [
        file
        for file, length, tabs in zip(files, lengths, with_tab, strict=True)
        if looks_like_table(file, length, tabs)
    ]
    if lengths[0] != lengths[1] and last_texts[0] != last_texts[1]:
        unequal = UnequalFilesError(files, (lengths[0], lengths[1]))
        if len(tables) == 2:
            raise InputError("%s Both look like tables. %s", unequal, _SEVERAL_CORPORA)
        raise unequal
    for file in tables:
        logger.warning(
            "%s looks like a table, but it is one of two files, so each whole line is a text. %s",
            *(file, _SEVERAL_CORPORA),
        )


def looks_like_table(file: StrPath, lines: int, lines_with_tab: int) -> bool:
    return 2 * lines_with_tab > lines or suffix_of(file) in (".csv", ".json", ".jsonl", ".ndjson")


def _is_plain_text(file: object) -> bool:
    if not isinstance(file, str | os.PathLike):
        return False
    return not (suffix_of(file) in NOT_PLAIN_TEXT or Path(file).is_dir() or catalogue_reader(file))


def pairs_of_tables(
    name: str,
    tables: Iterable[Table],
    source: Column | None,
    target: Column | None,
    left_out: LeftOut,
    titles: list[str],
    languages_are_optional: bool,
    all_contexts: bool,
) -> Iterator[Pair]:
    """Yield the pairs of all tables. Line numbers continue, and the first sets the columns."""
    start = 0
    for table in tables:
        if not (table.rows and table.width):
            continue
        try:
            chosen = choose_columns(name, table, source, target)
        except ColumnChoiceError as error:
            if not (languages_are_optional and has_no_languages(error, source, target)):
                raise
            chosen = choose_columns(name, table, None, None)
        header, first, second = chosen
        if header is not None:
            source, target = titles[:] = header.cell(first), header.cell(second)
        if not start:
            report_columns(name, table, chosen)
        yield from pairs_in(name, table, chosen, start, left_out, all_contexts)
        start += table.last_line


def report_columns(name: str, table: Table, chosen: ColumnChoice) -> None:
    header, *sides = chosen
    if header is not None and header.line:
        logger.info("%s: line %d is the header.", name, header.line)
    if header is not None or table.width > 2:
        titles = (f"{i + 1} ({header.cell(i).strip()})" if header else i + 1 for i in sides)
        logger.info("%s: the source is column %s, the target %s.", name, *titles)


def context_column(chosen: ColumnChoice) -> int | None:
    header, *sides = chosen
    titles = enumerate(map(normalized, header.cells if header else ()))
    return next((i for i, title in titles if title in _CONTEXT_TITLES and i not in sides), None)


def pairs_in(
    name: str,
    table: Table,
    chosen: ColumnChoice,
    start: int,
    left_out: LeftOut,
    all_contexts: bool = False,
) -> Iterator[Pair]:
    header, first, second = chosen
    top = header if table.titles is None else None  # a header that is one of the rows
    fewest, most = max(first, second) + 1, max(table.width, top.width if top else 0)
    header_cells = (normalized(top.cell(first)), normalized(top.cell(second))) if top else ()
    usual = {table.cell_counts.most_common(1)[0][0], len(top.cells) if top else 0}
    irregular, contexts = LineSample(), context_column(chosen) if all_contexts else None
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
            context = "" if contexts is None else row.cell(contexts)
            yield (
                line,
                row.cell(first),
                row.cell(second),
                "" if isinstance(context, NotText) else context,
            )
    if irregular.count:
        logger.warning(
            "%s: %d of the rows have an unusual number of cells, and are read from the left (%s). "
            "Check that no text has moved there.",
            *(name, irregular.count, irregular),
        )
