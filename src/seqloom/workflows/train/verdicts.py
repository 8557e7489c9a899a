"""Says when a trained model is worse than a baseline, or has not learnt a correction."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from seqloom.common.errors import Option
from seqloom.corpus.arrow_ops import lines_of
from seqloom.corpus.skipped import list_lines
from seqloom.evaluation.bootstrap import Scorer, SentenceStatistics

from ..samples import HeldOut, Sample, translate_held_out

logger = logging.getLogger(__name__)

# The resamples of a few sentences hardly differ, so the test would call any gap significant.
MIN_PAIRS = 20
_SIGNIFICANT = 0.05
# In a checkpoint's `scores_before`: chrF's counts for each sentence. Earlier releases stored none.
_COUNTS = "chrf_counts"


def copying_scores(samples: list[Sample]) -> dict[str, Any]:
    return _scorer(samples)([sample.source for sample in samples]).scores()


def with_counts(scores: dict[str, Any], samples: list[Sample]) -> dict[str, Any]:
    """Add what the paired test needs to the base model's scores."""
    return scores | {_COUNTS: _chrf(samples).counts.astype(int).tolist()}


def without_counts(scores: dict[str, Any] | None) -> dict[str, Any] | None:
    return scores and {name: value for name, value in scores.items() if name != _COUNTS}


def report_below_copying(
    scores: dict[str, Any], has_base: bool, subject: str = "The model"
) -> None:
    """`has_base` says that the model was fine-tuned or distilled from another."""
    ours, copying, pairs = scores["chrf"], scores["copying"]["chrf"], scores["pairs"]
    if ours >= copying:
        return
    problem = f"{subject} scores below copying the source: chrF {ours:.1f} against {copying:.1f}"
    if pairs < MIN_PAIRS:
        problem += f", though on only {_counted(pairs)}"
    if has_base:
        logger.warning("%s. Train longer, or on more pairs.", problem)
    else:
        remedy = "Train longer or on more pairs, or fine-tune a pretrained model with"
        logger.warning("%s. %s %s.", problem, remedy, Option("from_"))


def report_corrections(model: Any, tokenizer: Any, corrections: HeldOut) -> None:
    samples = translate_held_out(model, tokenizer, corrections)
    lines = lines_of(corrections.pairs)
    wrong = [
        n
        for n, s in zip(lines, samples, strict=True)
        if s.translation.strip() != s.reference.strip()
    ]
    result = f"{len(samples) - len(wrong)} of {len(samples)} corrections come out as corrected"
    if wrong:
        logger.warning(
            "%s. For the others (%s), use a translation memory.", result, list_lines(wrong)
        )
    else:
        logger.info(f"{result}.")


def report_below_base(samples: list[Sample], before: dict[str, Any]) -> None:
    ours = _chrf(samples)
    if ours.score >= before["chrf"]:
        return
    change = f"from {before['chrf']:.1f} to {ours.score:.1f}"
    if len(samples) >= MIN_PAIRS and _is_significant(ours, before):
        logger.warning(
            "Fine-tuning lowered chrF, %s. Try more pairs, or a lower %s.",
            *(change, Option("learning_rate")),
        )
    else:
        logger.info(
            "chrF went %s, which on %s may be chance. To tell, give more with %s.",
            *(change, _counted(len(samples)), Option("valid")),
        )


def _is_significant(ours: SentenceStatistics, before: dict[str, Any]) -> bool:
    if _COUNTS not in before:
        return bool(ours.interval()[1] < before["chrf"])
    return ours.p_value(replace(ours, counts=np.array(before[_COUNTS], float))) < _SIGNIFICANT


def _chrf(samples: list[Sample]) -> SentenceStatistics:
    return _scorer(samples)([sample.translation for sample in samples]).statistics["chrf"]


def _scorer(samples: list[Sample]) -> Scorer:
    return Scorer([[sample.reference] for sample in samples])


def _counted(pairs: int) -> str:
    return f"{pairs:,} validation {'pair' if pairs == 1 else 'pairs'}"
