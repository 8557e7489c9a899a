"""Translates the lines of a file, with a progress bar and messages that name the line."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm
from transformers import PreTrainedTokenizerBase

from .configuration.errors import InputError
from .hub.loading import Loaded, Name, load_checkpoint
from .modeling import SeqloomForConditionalGeneration
from .modeling.glossary import Glossary
from .modeling.precision import PRECISIONS
from .modeling.reports import reports
from .modeling.text_translation import Plan, TextTranslator
from .modeling.translation import DEFAULT_BEAMS, Translation, encode
from .training.hardware import best_device

logger = logging.getLogger(__name__)

MOST_BEAMS = 256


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
        split_sentences: bool | None = None,
        glossary: Glossary | None = None,
        **generation: Any,
    ) -> None:
        """With `n_best`, each text has that many candidates, and they have scores."""
        placed: Any = model.to(best_device()).eval()
        self.texts = TextTranslator(placed, tokenizer, split_sentences, glossary, one_line=True)
        self.beams = beams
        search = {"num_beams": beams, "num_return_sequences": n_best or 1}
        self.settings: dict[str, Any] = search | generation | {"scored": n_best is not None}

    def __call__(
        self, texts: Sequence[str], name: str, lines: Sequence[int] | None = None
    ) -> list[str]:
        """One translation for each text. `name` and `lines` are for messages."""
        with progress_bar(len(texts)) as bar:
            found = self.candidates(texts, name, lines or range(1, len(texts) + 1), bar)
        return [best.text for best, *_ in found]

    def plans(self, texts: Sequence[str], name: str, lines: Sequence[int]) -> list[Plan]:
        numbered = zip(texts, lines, strict=True)
        try:
            return [self.texts.plan(text, f"{name}, line {line}") for text, line in numbered]
        except ValueError as error:
            raise InputError(str(error)) from error

    def candidates(
        self, texts: Sequence[str], name: str, lines: Sequence[int], bar: "tqdm[Any]"
    ) -> list[list[Translation]]:
        """For each text, the best first."""
        results: list[list[Translation]] = [[] for _ in texts]
        by_line: dict[int, list[Translation]] = defaultdict(list)
        for row, found in self.texts.translate(self.plans(texts, name, lines), **self.settings):
            results[row] = sorted(found, key=self._rank)
            by_line[lines[row]] += found
            bar.update()
        for report in reports(by_line, "line"):
            logger.warning("%s: %s", name, report)
        return results

    def _rank(self, candidate: Translation) -> tuple[bool, float]:
        return bool(candidate.faults) and not self.texts.watches, -candidate.score
