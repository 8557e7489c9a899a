"""BLEU and chrF, by sacreBLEU, as an `evaluate.Metric` that needs no network."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import Any

import evaluate
import regex
from datasets import Features, List, Value
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from seqloom.modeling.text.unicode_scripts import UNSPACED

_HAN = regex.compile(r"\p{Han}")
_OTHER_UNSPACED = regex.compile(rf"(?V1)[[{UNSPACED}]--[\p{{Han}}\p{{Common}}\p{{Inherited}}]]")
_SPACED_WORD = regex.compile(r"[\p{L}\p{M}]+")


def tokenizer_for(references: Iterable[str]) -> str:
    """Choose sacreBLEU's tokenizer by the script of the references.

    Its default splits at spaces, so a good translation in a script without spaces would score 0.
    """
    text, han = _HAN.subn("", "\n".join(references))
    text, other = _OTHER_UNSPACED.subn("", text)
    if han + other <= len(_SPACED_WORD.findall(text)):
        return "13a"
    return "zh" if han > 10 * other else "char"


def sacrebleu_metrics(
    references: Sequence[Sequence[str]], tokenize: str | None
) -> dict[str, Metric]:
    tokenize = tokenize or tokenizer_for(chain.from_iterable(references))
    # `force` only silences a warning about tokenised text.
    return {"bleu": BLEU(tokenize=tokenize, force=True), "chrf": CHRF()}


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
