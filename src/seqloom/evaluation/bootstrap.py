"""Scores with confidence intervals and a paired test, by bootstrap resampling (Koehn 2004).

The draws and formulas are those of `sacrebleu --confidence` and `--paired-bs`. That command holds
all resamples at once, 80 KB a sentence, so here they are drawn one at a time, from the sentence
statistics that sacreBLEU keeps for the purpose.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric

from .sacrebleu_setup import sacrebleu_metrics

Floats = NDArray[np.float64]

RESAMPLES = 1000
SEED = 12345
_BATCH = 500  # a reference's character n-grams take tens of kilobytes


@dataclass(frozen=True)
class SentenceStatistics:
    """A metric's counts for each sentence, and the formula that turns their sum into a score."""

    counts: Floats  # (sentences, kinds of count)
    formula: Callable[[Floats], float]

    @cached_property
    def score(self) -> float:
        return self.formula(self.counts.sum(0))

    @cached_property
    def resampled(self) -> Floats:
        """The score of each resample. The seed is fixed, which makes `p_value` a paired test."""
        rng, size = np.random.default_rng(SEED), len(self.counts)
        draws = (np.bincount(rng.choice(size, size), minlength=size) for _ in range(RESAMPLES))
        return np.array([self.formula(times @ self.counts) for times in draws])

    def interval(self) -> list[float]:
        """Return the middle 95% of the resampled scores."""
        return np.sort(self.resampled)[[RESAMPLES // 40, -1 - RESAMPLES // 40]].tolist()

    def p_value(self, other: "SentenceStatistics") -> float:
        gaps = np.abs(self.resampled - other.resampled)
        # sacreBLEU has > here, which calls the difference between two equal outputs significant.
        as_large = gaps - gaps.mean() >= abs(self.score - other.score)
        return (int(as_large.sum()) + 1) / (RESAMPLES + 1)


@dataclass(frozen=True)
class Scored:
    """One system's translations, with their statistics for each metric."""

    translations: Sequence[str]
    statistics: dict[str, SentenceStatistics]

    def scores(self) -> dict[str, Any]:
        return {name: each.score for name, each in self.statistics.items()}

    def intervals(self) -> dict[str, Any]:
        return {f"{name}_interval": each.interval() for name, each in self.statistics.items()}

    def p_values(self, other: "Scored") -> dict[str, Any]:
        return {
            f"{n}_p_value": each.p_value(other.statistics[n]) for n, each in self.statistics.items()
        }

    def sentence_scores(self, name: str) -> list[float]:
        return [self.statistics[name].formula(counts) for counts in self.statistics[name].counts]


class Scorer:
    """Scores any number of systems against the same references."""

    def __init__(self, references: Sequence[Sequence[str]], tokenize: str | None = None) -> None:
        """`references` has the same number of texts for each sentence."""
        self.references, self.metrics = references, sacrebleu_metrics(references, tokenize)

    def __call__(self, translations: Sequence[str]) -> Scored:
        statistics = {
            name: SentenceStatistics(self._counts(metric, translations), partial(_score, metric))
            for name, metric in self.metrics.items()
        }
        matches = [
            (any(text.strip() == each.strip() != "" for each in references), 1)
            for text, references in zip(translations, self.references, strict=True)
        ]
        exact_match = SentenceStatistics(
            np.array(matches, float), lambda sums: float(100 * sums[0] / sums[1])
        )
        return Scored(translations, statistics | {"exact_match": exact_match})

    def signatures(self) -> dict[str, Any]:
        """Return sacreBLEU's signatures. They exist only after something has been scored."""
        return {f"{name}_signature": str(m.get_signature()) for name, m in self.metrics.items()}

    def _counts(self, metric: Metric, translations: Sequence[str]) -> Floats:
        parts = []
        for start in range(0, len(translations), _BATCH):
            batch = slice(start, start + _BATCH)
            streams = list(zip(*self.references[batch], strict=True))
            parts.append(np.array(metric._extract_corpus_statistics(translations[batch], streams)))
        return np.concatenate(parts, dtype=float)


def _score(metric: Metric, sums: Floats) -> float:
    return float(metric._compute_score_from_stats(sums.astype(int).tolist()).score)
