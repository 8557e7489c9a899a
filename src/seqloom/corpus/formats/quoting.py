"""Detects whether the quotation marks in a TSV file are cell quoting or part of the texts."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from seqloom.common.files import StrPath
from seqloom.common.text_files import MAX_CHARACTERS

logger = logging.getLogger(__name__)

QUOTED = r'"(?:[^"]|"")*+"'
_QUOTED_CELL = re.compile(rf"(?<![^\t\n]){QUOTED}(?![^\t\n])")
_LETTER = re.compile(r"[^\W\d]")
_MIN_CELLS = 3  # fewer quoted cells with a comma may be a coincidence


def has_spreadsheet_quoting(path: StrPath, lines: Iterable[str]) -> bool:
    """Whether a spreadsheet quoted the cells of this file.

    If so, no quotation mark is outside a quoted cell. Dialogue can look the same, so there must
    also be a reason for the quoting: a quotation mark, tab, line break or comma in the cells, or
    that all text is quoted.
    """
    tabs: Counter[int] = Counter()  # rows, by the number of tabs between their cells
    plain_tabs: set[int] = set()  # tabs per line, in rows whose cells seem to hold tabs or breaks
    quoted = with_comma = 0
    escaped = bare_text = bare_comma = False
    for row in _joined_within_quotes(lines):
        cells = [cell[1:-1] for cell in _QUOTED_CELL.findall(row)] if '"' in row else []
        rest = _QUOTED_CELL.sub("", row) if cells else row
        if '"' in rest:
            return False
        if "\t" in row:
            tabs[rest.count("\t")] += 1
        if any("\t" in cell or "\n" in cell for cell in cells):
            plain_tabs.update(line.count("\t") for line in row.split("\n") if line.strip())
        quoted, with_comma = quoted + len(cells), with_comma + sum("," in cell for cell in cells)
        escaped = escaped or any('"' in cell for cell in cells)
        bare_text, bare_comma = bare_text or bool(_LETTER.search(rest)), bare_comma or "," in rest
    if not quoted:
        return False
    # A quotation that runs over two pairs leaves each line with its usual tabs.
    holds_breaks = bool(plain_tabs - {usual for usual, _ in tabs.most_common(1)})
    for_commas = with_comma == quoted >= _MIN_CELLS and not bare_comma  # as Excel does
    if escaped or holds_breaks or for_commas or not bare_text:
        return True
    logger.warning(
        "%s: the quotation marks around %d of its cells are kept as text. If a spreadsheet added "
        "them, save it as CSV or xlsx.",
        *(path, quoted),
    )
    return False


def _joined_within_quotes(lines: Iterable[str]) -> Iterator[str]:
    row: list[str] = []
    marks = size = 0
    for line in lines:
        row.append(line)
        marks, size = marks + line.count('"'), size + len(line) + 1
        if marks % 2 == 0 or size > MAX_CHARACTERS:
            yield "\n".join(row)
            row, marks, size = [], 0, 0
    yield "\n".join(row)
