"""The `Engine` that searches with CTranslate2."""

import ctypes
import json
import os
import weakref
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import ctranslate2

from seqloom.modeling.text.engine import Hypothesis, SearchOptions, batch_bounds

from .constraint import PlaceholderInserter
from .generation import Generation
from .processor import COMPUTE_TYPES, workers_and_threads

_BATCH_TOKENS = 2000  # source tokens times beams
_MOST_ROWS = 64  # a larger batch is slower, since it outgrows the processor's cache
_SHORTEST_COUNTED = 12  # each row costs a vocabulary of scores, however short its source
_BATCHES_PER_WORKER = 2  # that a call has queued; more would make other threads' calls wait

Ids = tuple[int, ...]


class CTranslate2Engine:
    """Its workers search while the caller's thread handles the results that are ready.

    Padding changes the last bits of attention's sums. In int8 that can change a rounding and then
    a word. Unless it `pads`, an int8 batch has sources of one length, so no result depends on it.
    """

    def __init__(
        self, folder: Path, config: Any, generation: Mapping[str, Any], precision: str
    ) -> None:
        self.folder, self.precision, self.pads = folder, precision, True
        self.workers, self.threads = workers_and_threads(config.d_model, precision)
        self._tokens: list[str] = json.loads((folder / "shared_vocabulary.json").read_bytes())
        self._ids = {token: id for id, token in enumerate(self._tokens)}
        self._generation = Generation(generation, config, self._tokens)
        self._loaded: Any = self._load()
        _ENGINES.add(self)

    def search(
        self, sources: Sequence[list[int]], options: SearchOptions
    ) -> Iterator[tuple[int, list[Hypothesis]]]:
        if not sources:
            return
        rows: dict[Ids, list[int]] = defaultdict(list)
        for row, ids in enumerate(sources):
            rows[tuple(ids)].append(row)
        # A repeated source is searched once, but sampled each time.
        needed = [*map(tuple, sources)] if options.sample else [*rows]
        translator, arguments = self._translator(), self._generation.arguments(options)
        prefix = self._generation.prefix(options)
        inserter = PlaceholderInserter(self._tokens, self._generation, self._scores)

        def start(batch: list[Ids]) -> Iterator[tuple[Ids, Any]]:
            tokens = self._spelled(batch)
            prefixes = [prefix] * len(batch) if prefix else None
            futures = translator.translate_batch(tokens, prefixes, asynchronous=True, **arguments)
            return zip(batch, futures, strict=True)

        waiting = map(start, self._batches(needed, max(options.beams, options.count)))
        running = deque(islice(waiting, _BATCHES_PER_WORKER * self.workers))
        while running:
            finished = [(ids, future.result()) for ids, future in running.popleft()]
            running.extend(islice(waiting, 1))
            for source, result in finished:
                found = self._hypotheses(result, options.count, arguments["length_penalty"])
                if options.constraint:
                    found = inserter.enforce(options.constraint, source, found, len(prefix))
                for row in [rows[source].pop()] if options.sample else rows[source]:
                    yield row, found

    def sampling(self, seed: int | None) -> AbstractContextManager[None]:
        if seed is not None:  # each worker has a generator of its own, which is seeded only once
            raise ValueError("CTranslate2 can't repeat its samples.")
        return nullcontext()

    def _batches(self, sources: list[Ids], width: int) -> list[list[Ids]]:
        """Enough for the workers. The longest come first, so that the workers end together."""
        sources = sorted(sources, key=len)
        pads, batches = self.pads or self.precision != "int8", []
        # Padded batches must not depend on other calls, or a call couldn't be repeated exactly.
        busy = 0 if pads else self._translator().num_active_batches
        most_rows = min(_MOST_ROWS, -(-len(sources) // max(1, self.workers - busy)))
        for group in [sources] if pads else [list(group) for _, group in groupby(sources, len)]:
            counted = [max(_SHORTEST_COUNTED, len(ids)) for ids in group]
            start, budget = 0, _BATCH_TOKENS // width
            while start < len(group):
                size = batch_bounds(counted[start : start + most_rows], budget)[1]
                batches.append(group[start : start + size])
                start += size
        return batches[::-1]

    def _scores(self, source: Sequence[int], targets: list[list[int]]) -> list[float]:
        results = self._translator().score_batch(
            self._spelled([source] * len(targets)),
            self._spelled(targets),
            max_batch_size=_BATCH_TOKENS // 4,
            batch_type="tokens",
            max_input_length=0,
        )
        return [sum(result.log_probs) for result in results]

    def _spelled(self, rows: Sequence[Sequence[int]]) -> list[list[str]]:
        return [[self._tokens[id] for id in ids] for ids in rows]

    def _hypotheses(self, result: Any, count: int, penalty: float) -> list[Hypothesis]:
        generation, scores, found = self._generation, result.scores, []
        for rank, tokens in enumerate(result.hypotheses):
            ids = [generation.start_id, *map(self._ids.__getitem__, tokens)]
            finished = len(tokens) < generation.longest or ids[-1] in generation.end_ids
            found.append(Hypothesis(ids, finished, scores[rank] if scores else None, penalty))
        return found + found[-1:] * (count - len(found))  # a tiny vocabulary may allow fewer

    def _translator(self) -> Any:
        if self._loaded is None:
            self._loaded = self._load()
        return self._loaded

    def _load(self) -> Any:
        """Loading sets the calling thread's number of OpenMP threads, which torch reads too."""
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(
                ctranslate2.Translator,
                str(self.folder),
                compute_type=COMPUTE_TYPES[self.precision],
                inter_threads=self.workers,
                intra_threads=self.threads,
                max_queued_batches=-1,
            ).result()


def _forget_workers() -> None:
    """A forked process has none of its parent's workers, so it must load each model again."""
    for engine in _ENGINES:
        # This is never freed, because joining the missing workers would abort the process.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(engine._loaded))
        engine._loaded = None


_ENGINES = weakref.WeakSet[CTranslate2Engine]()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)
