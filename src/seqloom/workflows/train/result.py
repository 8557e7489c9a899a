"""What `seqloom.train` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqloom.hub.run_record import RunRecord

from ..samples import Sample


@dataclass(frozen=True)
class TrainResult:
    """With several directions, the scores are the first's, and "directions" has those of each."""

    output: Path
    parameters: int
    steps: int
    scores: dict[str, Any]  # on the validation pairs, as `evaluate` gives them
    samples: list[Sample]  # a few of those pairs, translated
    scores_before: dict[str, Any] | None = None  # the base model's, after a fine-tuning run


def result_from_record(output: Path, record: RunRecord, samples: list[Sample]) -> TrainResult:
    steps, before = record["run"]["steps"], record.get("scores_before")
    return TrainResult(output, record["parameters"], steps, record["scores"], samples, before)
