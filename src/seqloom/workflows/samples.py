"""Translates and scores held-out pairs with a model that is in memory, as `train` and `demo` do."""

from dataclasses import dataclass
from typing import Any

from datasets import Dataset

from seqloom.common.devices import best_device
from seqloom.evaluation.metrics import TranslationMetric
from seqloom.translator import Translator

from .numbered_lines import translate_lines


@dataclass(frozen=True)
class Sample:
    source: str
    reference: str
    translation: str


def translate_pairs(model: Any, tokenizer: Any, pairs: Dataset, name: str) -> list[Sample]:
    """`pairs` has the columns source, target and line. `name` is for messages."""
    sources, references = pairs["source"][:], pairs["target"][:]
    translator = Translator.from_model(model.to(best_device()), tokenizer)
    translations = [
        each.text for each in translate_lines(translator, sources, name, pairs["line"][:])
    ]
    return [Sample(*texts) for texts in zip(sources, references, translations, strict=True)]


def score_samples(samples: list[Sample]) -> dict[str, Any]:
    scores: dict[str, Any] = TranslationMetric().compute(
        predictions=[sample.translation for sample in samples],
        references=[sample.reference for sample in samples],
    )
    return scores | {"pairs": len(samples)}
