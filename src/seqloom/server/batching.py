"""Lets concurrent requests share the calls of a `Translator`."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from seqloom.modeling.text.results import Translation

from .pairs import Pair

_MIN_CHARACTERS, _MAX_CHARACTERS = 1000, 50_000  # in a batch
# After a batch, the next waits for its clients to ask again: at most so long, and so much of the
# time that the batch took.
_MAX_WAIT_SECONDS, _MAX_WAIT_SHARE = 0.025, 0.25


class Search(NamedTuple):
    """What all the texts of a batch have in common."""

    pair: Pair
    beams: int | None = None
    n_best: int | None = None


@dataclass(eq=False)
class _Job:
    search: Search
    texts: list[str]
    contexts: list[str | None]
    result: asyncio.Future[list[Translation]]


Outcome = list[Translation] | Exception


class Batcher:
    """A queue, and threads that translate what has gathered in it. Only the event loop uses it.

    A batch is sized to take about `seconds`, by the speed of the last.
    """

    def __init__(self, threads: int, seconds: float) -> None:
        self.batch_characters = _MIN_CHARACTERS
        self._threads, self._seconds = threads, seconds
        self._executor = ThreadPoolExecutor(threads, "seqloom-batch")
        self._waiting: list[_Job] = []
        self._running: list[list[_Job]] = []
        self._expected = 0  # jobs for which the next batch waits
        self._timer: asyncio.TimerHandle | None = None  # which ends that wait

    def translate(
        self, search: Search, texts: list[str], contexts: list[str | None]
    ) -> asyncio.Future[list[Translation]]:
        job = _Job(search, texts, contexts, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._start_batches()
        return job.result

    def close(self) -> None:
        self._executor.shutdown()

    def _start_batches(self) -> None:
        while len(self._running) < self._threads and len(self._waiting) >= max(1, self._expected):
            if batch := self._next_batch():
                self._running.append(batch)
                done = asyncio.get_running_loop().run_in_executor(self._executor, _outcomes, batch)
                done.add_done_callback(partial(self._finish, batch, time.monotonic()))

    def _next_batch(self) -> list[_Job]:
        """The oldest job, and as many of the same search as fit."""
        batch: list[_Job] = []
        left, room = [], self.batch_characters
        for job in self._waiting:
            if job.result.cancelled():
                continue
            if not batch or (room > 0 and job.search == batch[0].search):
                batch.append(job)
                room -= size_of(job.texts)
            else:
                left.append(job)
        self._waiting = left
        return batch

    def _finish(self, batch: list[_Job], start: float, done: asyncio.Future[list[Outcome]]) -> None:
        for job, outcome in zip(batch, done.result(), strict=True):
            if job.result.cancelled():
                continue
            if isinstance(outcome, Exception):
                job.result.set_exception(outcome)
            else:
                job.result.set_result(outcome)
        seconds = max(1e-6, time.monotonic() - start)
        characters = sum(size_of(job.texts) for job in batch)
        # The memory may have answered the whole batch, so one fast batch proves little.
        fitting = min(int(characters * self._seconds / seconds), 2 * self.batch_characters)
        self.batch_characters = max(_MIN_CHARACTERS, min(fitting, _MAX_CHARACTERS))
        # Without the wait, the first client to come back would get a batch to itself.
        clients = len(self._waiting) + sum(map(len, self._running))
        fit = self.batch_characters * len(batch) // max(1, characters)
        self._running.remove(batch)
        self._expect(min(clients // self._threads, fit), seconds * _MAX_WAIT_SHARE)

    def _expect(self, jobs: int, seconds: float = 0.0) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._expected, self._timer = jobs, None
        if jobs > 1:
            wait = min(seconds, _MAX_WAIT_SECONDS)
            self._timer = asyncio.get_running_loop().call_later(wait, self._expect, 0)
        self._start_batches()


def size_of(texts: list[str]) -> int:
    """In characters. Each text counts one more, since even an empty one is some work."""
    return sum(map(len, texts)) + len(texts)


def _outcomes(batch: list[_Job]) -> list[Outcome]:
    """If a batch fails, its halves are tried apart, so that an error reaches only its own job."""
    pair, beams, n_best = batch[0].search
    try:
        translator = pair.translator
        if pair.memory is not None:
            translator = translator.with_memory(pair.memory.entries)
        results = translator.translate(
            [text for job in batch for text in job.texts],
            contexts=[context for job in batch for context in job.contexts],
            source_language=pair.languages.get("source_language"),
            target_language=pair.languages.get("target_language"),
            beams=beams,
            n_best=n_best,
        )
    except Exception as error:
        half = len(batch) // 2
        return _outcomes(batch[:half]) + _outcomes(batch[half:]) if half else [error]
    remaining = iter(results)
    return [list(islice(remaining, len(job.texts))) for job in batch]
