"""Measures the size, the speed and the scores of the teacher and of the student."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset

from seqloom.evaluation.bootstrap import Scorer
from seqloom.hub.card.write import parameter_count
from seqloom.hub.run_record import weight_files
from seqloom.translator import Translator

from ..samples import Sample
from .translating import translate_or_none

_MOST_PAIRS = 2000
_WARM_UP = 8  # sentences


@dataclass(frozen=True)
class Measurement:
    parameters: int
    megabytes: float  # of the weights, as they are saved
    beams: int
    sentences_a_second: float  # from text to text
    bleu: float
    chrf: float


@dataclass(frozen=True)
class DistillResult:
    output: Path
    teacher: Measurement
    student: Measurement
    pairs: int  # on which both were measured
    has_references: bool  # if not, the teacher's translations served as references
    samples: list[Sample]  # a few of the student's translations


def compared_pairs(validation: Dataset) -> Dataset:
    """Evenly spaced ones, since the pairs may be sorted by length or topic."""
    count = min(len(validation), _MOST_PAIRS)
    return validation.select([n * len(validation) // count for n in range(count)])


def measure(translator: Translator, folder: Path, pairs: Dataset, **search: Any) -> Measurement:
    """A sentence that the model refuses counts as an empty translation."""
    sources, options = pairs["source"][:], search | {"confidence": False}
    translate_or_none(translator, sources[:_WARM_UP], options)
    started = time.perf_counter()
    results = translate_or_none(translator, sources, options)
    seconds = time.perf_counter() - started
    scorer = Scorer([[reference] for reference in pairs["target"][:]])
    scores = scorer([result.text if result else "" for result in results]).scores()
    return Measurement(
        parameters=parameter_count(folder),
        megabytes=sum(file.stat().st_size for file in weight_files(folder)) / 1e6,
        beams=search.get("beams", translator.default_beams),
        sentences_a_second=len(sources) / seconds,
        bleu=scores["bleu"],
        chrf=scores["chrf"],
    )
