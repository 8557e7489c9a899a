"""Translates and scores held-out pairs with a loaded model, on the device where it is."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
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


@dataclass
class HeldOut:
    """Pairs of one direction, with the columns source, target and line."""

    pairs: Dataset
    name: str  # for messages
    languages: dict[str, Any] = field(default_factory=dict)  # for `Translator.translate`
    memory: Memory | None = None


def translate_pairs(model: Any, tokenizer: Any, pairs: Dataset, name: str) -> list[Sample]:
    """Translate in the model's first or only direction."""
    return translate_held_out(model, tokenizer, HeldOut(pairs, name))


def translate_held_out(model: Any, tokenizer: Any, part: HeldOut) -> list[Sample]:
    return _samples(part.pairs, _translated(model, tokenizer, part, MODEL_FAULTS))


def calibrate(model: Any, tokenizer: Any, parts: Sequence[HeldOut]) -> list[list[Sample]]:
    """Translate `parts`, and fit the model's warnings and confidence on them, in its config."""
    scorer = Scorer([[reference] for part in parts for reference in part.pairs["target"][:]])

    def with_chrf(by_part: list[list[Translation]]) -> tuple[list[Translation], list[float]]:
        results = [result for each in by_part for result in each]
        return results, scorer([result.text for result in results]).sentence_scores("chrf")

    # A translation over a limit is searched again. So the limits are fitted on first attempts,
    # and then the translations that exceed them are made again.
    model.config.calibration = {"limits": dict.fromkeys(WARNING_LIMITS, math.inf)}
    found = [_translated(model, tokenizer, part, ()) for part in parts]
    limits = fit_limits(*with_chrf(found))
    model.config.calibration, warnings = {"limits": limits}, Calibration(limits=limits).warnings
    for part, results in zip(parts, found, strict=True):
        rows = [n for n, t in enumerate(results) if t.warnings or any(map(warnings, t.signs))]
        doubtful = replace(part, pairs=part.pairs.select(rows))
        again = _translated(model, tokenizer, doubtful, MODEL_FAULTS) if rows else []
        for row, result in zip(rows, again, strict=True):
            results[row] = result
    model.config.calibration = asdict(fit_confidence(*with_chrf(found), limits))
    return [_samples(part.pairs, results) for part, results in zip(parts, found, strict=True)]


def _translated(
    model: Any, tokenizer: Any, part: HeldOut, logged: Collection[str]
) -> list[Translation]:
    translator = Translator.from_model(model, tokenizer, memory=part.memory)
    lines: list[Any] = lines_of(part.pairs)
    sources = part.pairs["source"][:]
    return translate_lines(translator, sources, part.name, lines, kinds=logged, **part.languages)


def _samples(pairs: Dataset, results: list[Translation]) -> list[Sample]:
    texts = zip(pairs["source"][:], pairs["target"][:], results, strict=True)
    return [Sample(source, reference, result.text) for source, reference, result in texts]


def score_samples(samples: list[Sample]) -> dict[str, Any]:
    scores: dict[str, Any] = TranslationMetric().compute(
        predictions=[sample.translation for sample in samples],
        references=[sample.reference for sample in samples],
    )
    return scores | {"pairs": len(samples)}
