"""Lets torch do the sampling that has a seed, because CTranslate2 can't repeat its draws."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from seqloom.common.errors import InputError, Option
from seqloom.modeling.text.engine import Engine, Hypothesis, SearchOptions

from .portable.model import ExportedModel


class WithSeededSampling:
    """`load_torch` is called when it is first needed. It gives `None` if the model has changed."""

    def __init__(self, model: ExportedModel, load_torch: Callable[[], Engine | None]) -> None:
        self._model, self._load_torch = model, load_torch
        self._loaded: list[Engine | None] = []
        self._loading, self._thread = threading.Lock(), threading.local()

    def search(
        self, sources: Sequence[list[int]], options: SearchOptions
    ) -> Iterator[tuple[int, list[Hypothesis]]]:
        engine = getattr(self._thread, "seeded", None) or self._model.engine
        return engine.search(sources, options)

    @contextmanager
    def sampling(self, seed: int | None) -> Iterator[None]:
        if seed is None:
            yield
            return
        if (torch := self._torch()) is None:
            raise InputError(
                "%s needs the model's files, which have changed. Load it again.", Option("seed")
            )
        self._thread.seeded = torch
        try:
            with torch.sampling(seed):
                yield
        finally:
            self._thread.seeded = None

    def _torch(self) -> Engine | None:
        with self._loading:
            if not self._loaded:
                self._loaded.append(self._load_torch())
            return self._loaded[0]
