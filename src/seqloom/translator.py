"""Translates the lines of a file, with a progress bar and messages that name the line."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm
from transformers import PreTrainedTokenizerBase

from .configuration.errors import InputError
from .hub.loading import Loaded, Name, load_checkpoint
from .modeling import SeqloomForConditionalGeneration
from .modeling.precision import PRECISIONS
from .modeling.translation import DEFAULT_BEAMS, encode, translate_ids
from .training.hardware import best_device
from .training.left_out import list_lines

logger = logging.getLogger(__name__)

MOST_BEAMS = 256
_LINE_BREAKS = re.compile(r"[\r\n]+")


@dataclass(frozen=True)
class Sample:
    source: str
    reference: str
    translation: str


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float


def load_prepared(name: Name, precision: str) -> Loaded:
    if precision not in PRECISIONS:
        choices = ", ".join(PRECISIONS)
        raise InputError(f"--precision must be one of {choices}, but is {precision!r}.")
    model: Any
    model, tokenizer = load_checkpoint(name)
    return model.to(best_device()).for_inference(precision), tokenizer


def progress_bar(total: int | None) -> "tqdm[Any]":
    """None for a stream of unknown length, whose answers may be going to the same terminal."""
    hidden = True if total is None else None
    return tqdm(desc="Translating", total=total, delay=3, leave=False, disable=hidden)


def check_beams(beams: int) -> None:
    if not 1 <= beams <= MOST_BEAMS:
        raise InputError(f"--beams must be from 1 to {MOST_BEAMS}, but is {beams}.")


def encode_source(
    tokenizer: PreTrainedTokenizerBase, text: str, prefix: str, limit: int, place: str
) -> list[int]:
    try:
        return encode(tokenizer, text, prefix, limit, place)
    except ValueError as error:
        raise InputError(str(error)) from error


class Translator:
    def __init__(
        self,
        model: SeqloomForConditionalGeneration,
        tokenizer: PreTrainedTokenizerBase,
        beams: int = DEFAULT_BEAMS,
        n_best: int | None = None,
        **generation: Any,
    ) -> None:
        """With `n_best`, each text has that many candidates, and they have scores."""
        self.model: Any = model.to(best_device()).eval()
        self.tokenizer = tokenizer
        self.beams = beams
        search = {"num_beams": beams, "num_return_sequences": n_best or 1}
        self.settings: dict[str, Any] = search | generation | {"scored": n_best is not None}

    def __call__(
        self, texts: Sequence[str], name: str, lines: Sequence[int] | None = None
    ) -> list[str]:
        """One line for each text; a blank one stays blank. `name` and `lines` are for messages."""
        with progress_bar(len(texts)) as bar:
            found = self.candidates(texts, name, lines or range(1, len(texts) + 1), bar)
        return [best.text for best, *_ in found]

    def encode(self, texts: Sequence[str], name: str, lines: Sequence[int]) -> list[list[int]]:
        prefix, limit = self.model.config.source_prefix, self.model.config.max_position_embeddings
        return [
            encode_source(self.tokenizer, text, prefix, limit, f"{name}, line {line}")
            for text, line in zip(texts, lines, strict=True)
        ]

    def candidates(
        self, texts: Sequence[str], name: str, lines: Sequence[int], bar: "tqdm[Any]"
    ) -> list[list[Candidate]]:
        sources, unfinished = self.encode(texts, name, lines), []
        results: list[list[Candidate]] = [[] for _ in texts]
        for row, found in translate_ids(self.model, self.tokenizer, sources, **self.settings):
            candidates = (Candidate(_LINE_BREAKS.sub(" ", each.text), each.score) for each in found)
            results[row] = sorted(candidates, key=lambda candidate: -candidate.score)
            if not all(each.finished for each in found):
                unfinished.append(lines[row])
            bar.update()
        if unfinished:
            logger.warning(
                "%s: %d of the translations reached the model's length cap before they ended (%s).",
                *(name, len(unfinished), list_lines(sorted(unfinished))),
            )
        return results
