"""BLEU and chrF, by sacreBLEU, as an `evaluate.Metric` that needs no network."""

from itertools import zip_longest
from typing import Any

import evaluate
from datasets import Features, List, Value

from .sacrebleu_setup import sacrebleu_metrics


class TranslationMetric(evaluate.Metric):  # type: ignore[misc]
    """`compute(predictions=..., references=...)` gives `bleu`, `chrf` and their signatures."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True} | kwargs)

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Corpus BLEU and chrF, from 0 to 100.",
            citation="Post 2018, A Call for Clarity in Reporting BLEU Scores",
            inputs_description="For each prediction a reference, or a list of them; `tokenize` as "
            "in sacreBLEU.",
            features=[
                Features({"predictions": Value("string"), "references": references})
                for references in (Value("string"), List(Value("string")))
            ],
        )

    def _compute(
        self, predictions: list[str], references: list[Any], tokenize: str | None = None
    ) -> dict[str, Any]:
        lists = [[each] if isinstance(each, str) else each for each in references]
        streams = list(zip_longest(*lists))  # sacreBLEU takes None for a missing reference
        scores: dict[str, Any] = {}
        for name, metric in sacrebleu_metrics(lists, tokenize).items():
            scores[name] = metric.corpus_score(predictions, streams).score
            scores[f"{name}_signature"] = str(metric.get_signature())
        return scores
