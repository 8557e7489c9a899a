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

from .metrics import sacrebleu_metrics

Floats = NDArray[np.float64]

RESAMPLES = 1000
SEED = 12345
_BATCH = 500  # a reference's character n-grams take tens of kilobytes


@dataclass(frozen=True)
class Tally:
    """A metric's counts for each sentence, and the score that a sum of them gives."""

    counts: Floats  # (sentences, kinds of count)
    formula: Callable[[Floats], float]

    @cached_property
    def score(self) -> float:
        return self.formula(self.counts.sum(0))

    @cached_property
    def resampled(self) -> Floats:
        """Every tally of one test set gets the same draws, which makes the test a paired one."""
        rng, size = np.random.default_rng(SEED), len(self.counts)
        draws = (np.bincount(rng.choice(size, size), minlength=size) for _ in range(RESAMPLES))
        return np.array([self.formula(times @ self.counts) for times in draws])

    def interval(self) -> list[float]:
        """The middle 95% of the resampled scores."""
        return np.sort(self.resampled)[[RESAMPLES // 40, -1 - RESAMPLES // 40]].tolist()

    def p_value(self, other: "Tally") -> float:
        gaps = np.abs(self.resampled - other.resampled)
        # sacreBLEU has > here, which calls the difference between two equal outputs significant.
        as_large = gaps - gaps.mean() >= abs(self.score - other.score)
        return (int(as_large.sum()) + 1) / (RESAMPLES + 1)


@dataclass(frozen=True)
class Scored:
    translations: Sequence[str]
    tallies: dict[str, Tally]

    def scores(self) -> dict[str, Any]:
        return {name: tally.score for name, tally in self.tallies.items()}

    def intervals(self) -> dict[str, Any]:
        return {f"{name}_interval": tally.interval() for name, tally in self.tallies.items()}

    def p_values(self, other: "Scored") -> dict[str, Any]:
        return {
            f"{n}_p_value": tally.p_value(other.tallies[n]) for n, tally in self.tallies.items()
        }

    def sentence_scores(self, name: str) -> list[float]:
        return [self.tallies[name].formula(counts) for counts in self.tallies[name].counts]


class Scorer:
    def __init__(self, references: Sequence[Sequence[str]], tokenize: str | None = None) -> None:
        """`references` has the same number of texts for each sentence."""
        self.references, self.metrics = references, sacrebleu_metrics(references, tokenize)

    def __call__(self, translations: Sequence[str]) -> Scored:
        tallies = {
            name: Tally(self._counts(metric, translations), partial(_score, metric))
            for name, metric in self.metrics.items()
        }
        matches = [
            (any(text.strip() == each.strip() != "" for each in references), 1)
            for text, references in zip(translations, self.references, strict=True)
        ]
        exact_match = Tally(np.array(matches, float), lambda sums: float(100 * sums[0] / sums[1]))
        return Scored(translations, tallies | {"exact_match": exact_match})

    def signatures(self) -> dict[str, Any]:
        """sacreBLEU knows them once it has scored something."""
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
