"""Translates many texts: batched by length inside, returned in their own order."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from tqdm import tqdm
from transformers import PreTrainedTokenizerBase

from .configuration.errors import InputError
from .modeling import SeqloomForConditionalGeneration
from .training.batching import batch_bounds
from .training.hardware import best_device
from .training.readers import list_lines

logger = logging.getLogger(__name__)

DEFAULT_BEAMS = 5
MOST_BEAMS = 256
_CPU_BATCH_TOKENS = 3000  # source tokens times beams
_GPU_BATCH_TOKENS = 24_000
_SHORTEST_COUNTED = 12  # each row costs a vocabulary of scores, however short its source
_LINE_BREAKS = re.compile(r"[\r\n]+")


@dataclass(frozen=True)
class Sample:
    source: str
    reference: str
    translation: str


def check_beams(beams: int) -> None:
    if not 1 <= beams <= MOST_BEAMS:
        raise InputError(f"--beams must be from 1 to {MOST_BEAMS}, but is {beams}.")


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
        ids = {
            row: self._encode(text, f"{name}, line {lines[row]}")
            for row, text in enumerate(texts)
            if text.strip()
        }
        translations, unfinished = [""] * len(texts), []
        with tqdm(desc="Translating", total=len(ids), delay=3, leave=False, disable=None) as bar:
            for rows in self._batches(ids):
                for row, output in zip(rows, self._generate([ids[r] for r in rows]), strict=True):
                    text = self.tokenizer.decode(output, skip_special_tokens=True)
                    translations[row] = _LINE_BREAKS.sub(" ", str(text))
                    if not np.isin(output, self.model.generation_config.eos_token_id).any():
                        unfinished.append(lines[row])
                bar.update(len(rows))
        if unfinished:
            logger.warning(
                "%s: %d of the translations reached the model's length cap before they ended (%s).",
                *(name, len(unfinished), list_lines(sorted(unfinished))),
            )
        return translations

    def _encode(self, text: str, place: str) -> list[int]:
        ids: list[int] = self.tokenizer(text, verbose=False)["input_ids"]
        limit = self.model.config.max_position_embeddings
        if len(ids) > limit:
            raise InputError(
                f"{place} has {len(ids)} tokens, over the model's limit of {limit}. "
                "Split it into shorter lines."
            )
        return ids

    def _batches(self, ids: dict[int, list[int]]) -> list[list[int]]:
        rows = sorted(ids, key=lambda row: len(ids[row]))
        lengths = np.array([max(_SHORTEST_COUNTED, len(ids[row])) for row in rows])
        tokens = _CPU_BATCH_TOKENS if self.model.device.type == "cpu" else _GPU_BATCH_TOKENS
        return [
            rows[start:end] for start, end in pairwise(batch_bounds(lengths, tokens // self.beams))
        ]

    def _generate(self, ids: list[list[int]]) -> list[list[int]]:
        batch = self.tokenizer.pad({"input_ids": ids}, return_tensors="pt").to(self.model.device)
        outputs = self.model.generate(
            **batch, num_beams=self.beams, num_return_sequences=1, return_dict_in_generate=False
        )
        without_start: list[list[int]] = outputs[:, 1:].tolist()
        return without_start
