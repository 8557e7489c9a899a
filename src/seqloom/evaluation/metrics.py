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

_HAN = regex.compile(r"\p{Han}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_OTHER_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
_SPACED_WORD = regex.compile(r"[\p{L}\p{M}]+")


def fitting_tokenizer(references: Iterable[str]) -> str:
    """sacreBLEU's default splits at spaces, and scores a good translation without them 0."""
    text = "\n".join(references)
    han, kana, other = (len(script.findall(text)) for script in (_HAN, _KANA, _OTHER_UNSPACED))
    spaced = _OTHER_UNSPACED.sub("", _KANA.sub("", _HAN.sub("", text)))
    if han + kana + other <= len(_SPACED_WORD.findall(spaced)):
        return "13a"
    return "zh" if han > 10 * (kana + other) else "char"


def sacrebleu_metrics(
    references: Sequence[Sequence[str]], tokenize: str | None
) -> dict[str, Metric]:
    tokenize = tokenize or fitting_tokenizer(chain.from_iterable(references))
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
        streams = list(zip_longest(*lists))  # None is sacreBLEU's mark for one reference fewer
        scores: dict[str, Any] = {}
        for name, metric in sacrebleu_metrics(lists, tokenize).items():
            scores[name] = metric.corpus_score(predictions, streams).score
            scores[f"{name}_signature"] = str(metric.get_signature())
        return scores
