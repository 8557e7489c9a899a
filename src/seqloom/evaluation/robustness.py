"""Measures how a model copes with text as people type it."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from seqloom.modeling.text.results import Translation

from .bootstrap import Scorer
from .perturbations import PERTURBATIONS, Trial

MAX_PAIRS = 200

Translate = Callable[[list[str]], list[Translation | None]]  # `None` for a text that is refused


def measure_robustness(
    translate: Translate,
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    tokenize: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield a row for the plain text, and one for each perturbation that changes a source."""
    usable = [row for row, source in enumerate(sources) if source.strip()]
    count = min(MAX_PAIRS, len(usable))
    chosen = [usable[number * len(usable) // count] for number in range(count)]
    if not chosen:
        return
    sources = [sources[row] for row in chosen]
    scorer = Scorer([[text.casefold() for text in references[row]] for row in chosen], tokenize)

    def bleu(texts: Sequence[str]) -> float:
        return scorer([text.casefold() for text in texts]).scores()["bleu"]

    results = translate(list(sources))
    plain = [result.text if result else "" for result in results]
    yield {"input": "plain", "texts": count, "bleu": bleu(plain), "flagged": _flagged(results)}
    for perturbation in PERTURBATIONS:
        rng, rows = random.Random(perturbation.name), dict[int, Trial]()
        seen: set[str] = set()
        for row, source in enumerate(sources):
            trial = perturbation.make(sources, row, rng)
            if trial.text != source and (perturbation.keeps_meaning or trial.text not in seen):
                rows[row] = trial
            seen.add(trial.text)
        if not rows:
            continue
        results = translate([trial.text for trial in rows.values()])
        texts = [result.text if result else "" for result in results]
        found: dict[str, Any] = {"input": perturbation.name, "texts": len(rows)}
        if perturbation.keeps_meaning:
            changed = dict(zip(rows, texts, strict=True))
            found["bleu"] = bleu([changed.get(row, text) for row, text in enumerate(plain)])
        if perturbation.goal:
            wrong = [
                result
                for trial, text, result in zip(rows.values(), texts, results, strict=True)
                if trial.check and not trial.check(text, plain)
            ]
            silent = [result for result in wrong if result and not result.warnings]
            found["goal"], found["met"] = perturbation.goal, 100 - 100 * len(wrong) / len(rows)
            found["silent"] = 100 * len(silent) / len(rows)
        yield found | {"flagged": _flagged(results)}


def _flagged(results: Sequence[Translation | None]) -> float:
    return 100 * sum(result is None or bool(result.warnings) for result in results) / len(results)
