"""Gives torch the few searches that CTranslate2 can't do."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from seqloom.common.errors import InputError, Option
from seqloom.modeling.text.engine import Engine, Hypothesis, PlaceholderConstraint, SearchOptions

from .portable.model import ExportedModel

Found = Iterator[tuple[int, list[Hypothesis]]]


class WithTorchFallback:
    """torch samples with a seed, and enforces a constraint that no other hypothesis meets.

    `load_torch` is called when it is first needed. It gives `None` if the model has changed.
    """

    def __init__(self, model: ExportedModel, load_torch: Callable[[], Engine | None]) -> None:
        self._model, self._load_torch = model, load_torch
        self._loaded: list[Engine | None] = []
        self._loading, self._thread = threading.Lock(), threading.local()

    def search(self, sources: Sequence[list[int]], options: SearchOptions) -> Found:
        if seeded := getattr(self._thread, "seeded", None):
            return seeded.search(sources, options)
        if options.constraint is None:
            return self._model.engine.search(sources, options)
        return self._constrained(sources, options, options.constraint)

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

    def _constrained(
        self, sources: Sequence[list[int]], options: SearchOptions, rule: PlaceholderConstraint
    ) -> Found:
        unmet = {}
        for row, found in self._model.engine.search(sources, options):
            if any(_meets(rule, hypothesis.ids) for hypothesis in found):
                yield row, found
            else:
                unmet[row] = found
        rows = sorted(unmet)
        if rows and (torch := self._torch()):
            for index, found in torch.search([sources[row] for row in rows], options):
                yield rows[index], found
        else:  # the text layer repairs them, and warns
            yield from unmet.items()

    def _torch(self) -> Engine | None:
        with self._loading:
            if not self._loaded:
                self._loaded.append(self._load_torch())
            return self._loaded[0]


def _meets(rule: PlaceholderConstraint, ids: list[int]) -> bool:
    has_a_word = len(ids) > len(rule.required) + 2  # beside the start token and the end token
    return (
        has_a_word
        and all(ids.count(token) == 1 for token in rule.required)
        and all(ids.index(opening) < ids.index(closing) for opening, closing in rule.ordered)
    )
