"""Tells whether a tab-separated file's quotation marks are a spreadsheet's or the texts' own."""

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
_NO_ACCIDENT = 3  # cells


def has_spreadsheet_quoting(path: StrPath, lines: Iterable[str]) -> bool:
    """A spreadsheet leaves no mark outside a quoted cell.

    Lines of dialogue can look like such cells, so there must also be a sign of why it quoted them.
    """
    tabs: Counter[int] = Counter()  # between a row's cells
    plain_tabs: set[int] = set()  # on the lines of rows whose cells seem to hold tabs or breaks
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
    for_commas = with_comma == quoted >= _NO_ACCIDENT and not bare_comma  # as Excel does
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
