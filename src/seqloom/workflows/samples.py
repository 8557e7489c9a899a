"""Translates and scores held-out pairs with a loaded model, on the device where it is."""

import math
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from datasets import Dataset

from seqloom.corpus.arrow_ops import lines_of
from seqloom.evaluation.bootstrap import Scorer
from seqloom.evaluation.calibration import fit_confidence, fit_limits
from seqloom.evaluation.metrics import TranslationMetric
from seqloom.memory.memory import Memory
from seqloom.modeling.text.quality.confidence import WARNING_LIMITS, Calibration
from seqloom.modeling.text.results import Translation
from seqloom.translator import Translator

from .numbered_lines import MODEL_FAULTS, translate_lines


@dataclass(frozen=True)
class Sample:
    source: str
    reference: str
    translation: str


def translate_pairs(model: Any, tokenizer: Any, pairs: Dataset, name: str) -> list[Sample]:
    """`pairs` has the columns source, target and line. `name` is for messages."""
    return _samples(pairs, _translated(model, tokenizer, pairs, name, MODEL_FAULTS))


def calibrate(
    model: Any, tokenizer: Any, pairs: Dataset, name: str, memory: Memory | None = None
) -> list[Sample]:
    """Translate `pairs`, and fit the model's warnings and confidence on them, in its config."""
    scorer = Scorer([[reference] for reference in pairs["target"][:]])

    def chrf(results: list[Translation]) -> list[float]:
        return scorer([result.text for result in results]).sentence_scores("chrf")

    # A translation over a limit is searched again. So the limits are fitted on first attempts,
    # and then the translations that exceed them are made again.
    model.config.calibration = {"limits": dict.fromkeys(WARNING_LIMITS, math.inf)}
    results = _translated(model, tokenizer, pairs, name, (), memory)
    limits = fit_limits(results, chrf(results))
    model.config.calibration, warnings = {"limits": limits}, Calibration(limits=limits).warnings
    rows = [
        row for row, each in enumerate(results) if each.warnings or any(map(warnings, each.signs))
    ]
    again = (
        _translated(model, tokenizer, pairs.select(rows), name, MODEL_FAULTS, memory)
        if rows
        else []
    )
    for row, result in zip(rows, again, strict=True):
        results[row] = result
    model.config.calibration = asdict(fit_confidence(results, chrf(results), limits))
    return _samples(pairs, results)


def _translated(
    model: Any,
    tokenizer: Any,
    pairs: Dataset,
    name: str,
    logged: Collection[str],
    memory: Memory | None = None,
) -> list[Translation]:
    translator = Translator.from_model(model, tokenizer, memory=memory)
    lines: list[Any] = lines_of(pairs)
    return translate_lines(translator, pairs["source"][:], name, lines, kinds=logged)


def _samples(pairs: Dataset, results: list[Translation]) -> list[Sample]:
    texts = zip(pairs["source"][:], pairs["target"][:], results, strict=True)
    return [Sample(source, reference, result.text) for source, reference, result in texts]


def score_samples(samples: list[Sample]) -> dict[str, Any]:
    scores: dict[str, Any] = TranslationMetric().compute(
        predictions=[sample.translation for sample in samples],
        references=[sample.reference for sample in samples],
    )
    return scores | {"pairs": len(samples)}
