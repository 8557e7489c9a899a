"""The interface between the text layer and whatever runs the model. It knows only token ids."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

DEFAULT_BEAMS = 5


@dataclass(frozen=True)
class PlaceholderConstraint:
    """Asks a search to write each of a source's placeholder tokens exactly once."""

    required: tuple[int, ...]
    forbidden: tuple[int, ...]
    ordered: tuple[tuple[int, int], ...]  # an opening tag, and the closing tag that must follow it
    end_token: int


@dataclass(frozen=True)
class SearchOptions:
    beams: int = DEFAULT_BEAMS
    count: int = 1  # hypotheses to return for each source
    scored: bool = False  # whether they need a score
    sample: bool = False
    temperature: float | None = None  # `None` keeps the model's own setting
    top_p: float | None = None
    first_token: int | None = None  # forced; it selects a multilingual model's target language
    constraint: PlaceholderConstraint | None = None  # an engine may ignore it


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]  # from the start token to the end token
    finished: bool = True  # false if the length cap stopped it
    score: float | None = None  # the log-probability per token
    length_penalty: float = 1.0  # the power of the length by which `score` is divided


class Engine(Protocol):
    """Runs a model. Several threads may call one engine at once."""

    def search(
        self, sources: Sequence[list[int]], options: SearchOptions
    ) -> Iterator[tuple[int, list[Hypothesis]]]:
        """Yield each source's index with its hypotheses. Sources may finish in any order."""

    def sampling(self, seed: int | None) -> AbstractContextManager[None]:
        """A context for searches that sample. With a seed, they draw the same tokens each time."""


def batch_bounds(ascending: Sequence[int], budget: int) -> list[int]:
    """Where to cut sorted lengths so that no batch, once padded, holds over `budget` tokens.

    An example that is over the budget by itself gets a batch of its own.
    """
    bounds = [0]
    for index, length in enumerate(ascending):
        if index > bounds[-1] and (index - bounds[-1] + 1) * length > budget:
            bounds.append(index)
    return [*bounds, len(ascending)] if ascending else bounds
