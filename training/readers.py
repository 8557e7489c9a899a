"""Reads pairs of texts from two aligned files or from one table."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Literal

from datasets import Dataset

from seqloom.configuration.errors import InputError

from .columns import Column, find_layout
from .left_out import LeftOut, leave_out, report_left_out
from .lines import StrPath, read_lines
from .tables import read_table

logger = logging.getLogger(__name__)

Role = Literal["train", "validation", "test"]  # picks a dataset's split, unless one is named
Pair = tuple[int, str, str]  # line number, source, target


def read_pairs(
    file: StrPath,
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
) -> Dataset:
    """A dataset with the columns `line`, `source` and `target`.

    All that it leaves out is counted in `left_out` if that is given, and else warned of.
    """
    counted: LeftOut = {} if left_out is None else left_out
    if target_file is None:
        name, pairs = str(file), _table_pairs(file, source, target, counted)
    else:
        name, pairs = f"{file} and {target_file}", _aligned_pairs(file, target_file)
    pairs = [pair for pair in pairs if pair[1].strip() or pair[2].strip()]
    if not keep_one_sided:
        one_sided = {line for line, *texts in pairs if not all(text.strip() for text in texts)}
        leave_out(counted, "with an empty side", sorted(one_sided))
        pairs = [pair for pair in pairs if pair[0] not in one_sided]
    if left_out is None:
        report_left_out(name, counted)
    if not pairs:
        raise InputError(f"There are no pairs in {name}. Each needs a source and a target.")
    lines, sources, targets = zip(*pairs, strict=True)
    return Dataset.from_dict({"line": lines, "source": sources, "target": targets})


def check_column_choice(columns: Iterable[Column | None], *corpora: Sequence[StrPath]) -> None:
    """Refuse a choice of columns that none of the corpora could follow."""
    if any(column is not None for column in columns) and all(len(c) != 1 for c in corpora):
        raise InputError(
            "--source and --target choose the columns of one file. With two files, leave them "
            "out and name the source file first."
        )


def _aligned_pairs(source_file: StrPath, target_file: StrPath) -> list[Pair]:
    sources, targets = read_lines(source_file), read_lines(target_file)
    if len(sources) != len(targets) and _last_text_line(sources) != _last_text_line(targets):
        raise InputError(
            f"{source_file} has {len(sources)} lines, but {target_file} has {len(targets)}. "
            "Line N of one must translate line N of the other."
        )
    both = zip_longest(sources, targets, fillvalue="")
    return [(number, source, target) for number, (source, target) in enumerate(both, 1)]


def _last_text_line(lines: list[str]) -> int:
    return next((n for n in range(len(lines), 0, -1) if lines[n - 1].strip()), 0)


def _table_pairs(
    file: StrPath, source: Column | None, target: Column | None, left_out: LeftOut
) -> list[Pair]:
    name, rows = str(file), read_table(file)
    widths = Counter(width for row in rows if (width := row.width) > 1)
    if not widths:
        return []
    usual_width = widths.most_common(1)[0][0]
    header, first, second = find_layout(name, rows, usual_width, source, target)
    if header is not None:
        logger.info("%s: line %d is the header.", name, header.line)
        leave_out(left_out, "above the header", [r.line for r in rows if r.line < header.line])
        rows = [row for row in rows if row.line > header.line]
        usual_width = max(usual_width, header.width)
    if max(widths) > 2:
        logger.info("%s: the source is column %d, the target %d.", name, first + 1, second + 1)

    # A separator inside a text pushes the rest of its row to the right, and nothing tells where.
    fitting = range(max(first, second) + 1, usual_width + 1)
    misfits = {r.line for r in rows if len(r.cells) < fitting.start or r.width >= fitting.stop}
    leave_out(left_out, f"without the usual {usual_width} columns", sorted(misfits))
    return [(r.line, r.cells[first], r.cells[second]) for r in rows if r.line not in misfits]
