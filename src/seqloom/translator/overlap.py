"""Keeps an engine's workers busy while the texts of a large call are planned."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from typing import TypeVar

from .planner import Job, TextError

Result = TypeVar("Result")

FEWEST_TEXTS = 256  # fewer are planned too quickly to gain
_EARLY_SHARE, _MOST_EARLY = 8, 256  # their search lasts about as long as planning the others


def overlapped(
    texts: Sequence[str],
    plan: Callable[[Sequence[int]], list[Job]],
    search: Callable[[list[Job]], Iterator[Result]],
) -> Generator[Result, None, None]:
    """A second thread searches the longest texts while this one plans and searches the others.

    Most repeated searches are for long texts, so those run beside the others' first one too.
    """
    count, rows = min(len(texts) // _EARLY_SHARE, _MOST_EARLY), range(len(texts))
    limit = sorted(map(len, texts))[-count - 1]
    try:
        jobs = plan([row for row in rows if len(texts[row]) > limit])
    except TextError as error:
        plan(range(error.index))  # the first bad text is the one to name
        raise
    stopped = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            early = pool.submit(lambda: [*takewhile(lambda _: not stopped.is_set(), search(jobs))])
            yield from search(plan([row for row in rows if len(texts[row]) <= limit]))
            yield from early.result()
        finally:
            stopped.set()
