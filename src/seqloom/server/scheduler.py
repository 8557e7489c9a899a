"""Decides when texts are translated. Each model has a queue for short requests and one for long."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice

from seqloom.modeling.text.results import Translation
from seqloom.modeling.text.tokens import BadText
from seqloom.translator import TextError

from .batching import Batcher, Search, size_of
from .limits import Capacity, Limits
from .models import Model
from .sentences import by_lines, joined

_SHORT_REQUEST = 1000  # characters
_LONG_TEXT = 5000  # characters, above which a text's lines take turns with other requests
# With two threads, the engine has a batch to search while the other is read or answered.
_SHORT_THREADS, _SHORT_BATCH_SECONDS = 2, 2.0
# The queues share the engine, so this is how long a short request may have to wait for it.
_LONG_BATCH_SECONDS = 0.5

Progress = Callable[[int, int], object]  # takes the characters that are done, and their total


class Scheduler:
    def __init__(self, models: Iterable[Model], limits: Limits) -> None:
        self._short = {model: Batcher(_SHORT_THREADS, _SHORT_BATCH_SECONDS) for model in models}
        self._long = {model: Batcher(1, _LONG_BATCH_SECONDS) for model in self._short}
        self._requests = Capacity(limits.max_queue, "requests")
        self._characters = Capacity(limits.bulk_characters, "characters in long requests")

    @contextmanager
    def admit(self, texts: list[str]) -> Iterator[None]:
        """Long requests have a limit of their own, so that they can't fill the whole queue."""
        size = sum(map(len, texts)) if is_long(texts) else 0
        with self._requests.reserve(), self._characters.reserve(size):
            yield

    async def translate(
        self,
        search: Search,
        texts: list[str],
        contexts: list[str | None] | None = None,
        on_progress: Progress | None = None,
    ) -> list[Translation]:
        """As `Translator.translate`, with what is in the memory's file now."""
        pair, contexts = search.pair, contexts or [None] * len(texts)
        if pair.memory is not None:
            await pair.memory.refresh()
        if not is_long(texts):
            return await self._short[pair.model].translate(search, texts, contexts)
        cut = await asyncio.to_thread(
            lambda: [by_lines(pair, text) if len(text) > _LONG_TEXT else [text] for text in texts]
        )
        places = [(index, row) for index, lines in enumerate(cut) for row in range(len(lines))]
        try:
            found = await self._in_turns(
                search, [*chain(*cut)], [contexts[index] for index, _ in places], on_progress
            )
        except TextError as error:
            index, row = places[error.index]
            raise TextError(index, _placed(error.cause, cut[index], row)) from None
        remaining = iter(found)
        return [joined(list(islice(remaining, len(lines)))) for lines in cut]

    def close(self) -> None:
        for batcher in (*self._short.values(), *self._long.values()):
            batcher.close()

    async def _in_turns(
        self,
        search: Search,
        texts: list[str],
        contexts: list[str | None],
        on_progress: Progress | None,
    ) -> list[Translation]:
        """Queue one batch at a time, so that long requests take turns.

        Texts of like length go together. The longest go first, since they may be refused.
        """
        batcher = self._long[search.pair.model]
        results: dict[int, Translation] = {}
        waiting = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        done, total = 0, size_of(texts)
        while waiting:
            rows, full = [], done + batcher.batch_characters
            while waiting and done < full:
                rows.append(waiting.pop())
                done += size_of([texts[rows[-1]]])
            try:
                found = await batcher.translate(
                    search, [texts[row] for row in rows], [contexts[row] for row in rows]
                )
            except TextError as error:
                raise TextError(rows[error.index], error.cause) from None
            results.update(zip(rows, found, strict=True))
            if on_progress is not None:
                on_progress(done, total)
        return [results[row] for row in range(len(texts))]


def is_long(texts: list[str]) -> bool:
    return size_of(texts) > _SHORT_REQUEST


def _placed(cause: BadText, lines: list[str], row: int) -> BadText:
    """The error of one of `lines`, as that of the text that they are cut from."""
    if len(lines) == 1:
        return cause
    number = 1 + "".join(lines[:row]).count("\n")
    return BadText(cause.describe(f"in line {number}"))
