"""Translates the lines of a file, with a progress bar and messages that name the line."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm
from transformers import PreTrainedTokenizerBase

from .configuration.errors import InputError
from .modeling import SeqloomForConditionalGeneration
from .modeling.translation import DEFAULT_BEAMS, encode, translate_ids
from .training.hardware import best_device
from .training.readers import list_lines

logger = logging.getLogger(__name__)

MOST_BEAMS = 256
_LINE_BREAKS = re.compile(r"[\r\n]+")


@dataclass(frozen=True)
class Sample:
    source: str
    reference: str
    translation: str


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
    ) -> None:
        self.model: Any = model.to(best_device()).eval()
        self.tokenizer = tokenizer
        self.beams = beams

    def __call__(
        self, texts: Sequence[str], name: str, lines: Sequence[int] | None = None
    ) -> list[str]:
        """One line for each text; a blank one stays blank. `name` and `lines` are for messages."""
        lines = lines or range(1, len(texts) + 1)
        prefix, limit = self.model.config.source_prefix, self.model.config.max_position_embeddings
        sources = [
            encode_source(self.tokenizer, text, prefix, limit, f"{name}, line {line}")
            for text, line in zip(texts, lines, strict=True)
        ]
        found = translate_ids(
            self.model, self.tokenizer, sources, num_beams=self.beams, num_return_sequences=1
        )
        translations, unfinished = [""] * len(texts), []
        bar = tqdm(found, "Translating", len(texts), delay=3, leave=False, disable=None)
        for row, (translation,) in bar:
            translations[row] = _LINE_BREAKS.sub(" ", translation.text)
            if not translation.finished:
                unfinished.append(lines[row])
        if unfinished:
            logger.warning(
                "%s: %d of the translations reached the model's length cap before they ended (%s).",
                *(name, len(unfinished), list_lines(sorted(unfinished))),
            )
        return translations
