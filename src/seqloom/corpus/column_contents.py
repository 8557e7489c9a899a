"""Tells from a column's cells whether it holds texts, or only ids, tags or credits."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

_IN_AN_ID = re.compile(r"\d|[a-zA-Z][._][a-zA-Z]")
_MOST = 0.8  # real columns have gaps and stray cells
_CREDIT_START = 12  # characters that all of a column's credits or links begin with


def are_ids(cells: Sequence[str]) -> bool:
    """Ids and scores are one word with a digit, and keys are like menu.open or file_name."""
    return _mostly(cells, lambda cell: len(cell.split()) == 1 and bool(_IN_AN_ID.search(cell)))


def are_tags(cells: Sequence[str]) -> bool:
    """Tags, such as a language or a topic, repeat."""
    return len(cells) > 1 and len(set(filter(None, cells))) <= max(1, len(cells) // 20)


def are_phrases(cells: Sequence[str]) -> bool:
    return _mostly(cells, lambda cell: len(cell.split()) > 1)


def are_notes(cells: Sequence[str]) -> bool:
    """Whether these are ids, tags, credits such as Tatoeba's, or remarks on a few of the rows."""
    starts = Counter(cell[:_CREDIT_START] for cell in cells if cell)
    is_sparse = 2 * starts.total() < len(cells)
    are_credits = starts.total() > 1 and len(starts) == 1
    are_links = _mostly(cells, lambda cell: cell.startswith(("http://", "https://")))
    return is_sparse or are_credits or are_links or are_ids(cells) or are_tags(cells)


def _mostly(cells: Sequence[str], holds: Callable[[str], bool]) -> bool:
    filled = list(filter(None, cells))
    return sum(map(holds, filled)) >= _MOST * len(filled)
