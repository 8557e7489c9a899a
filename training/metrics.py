"""BLEU and chrF, by sacreBLEU, as an `evaluate.Metric` that needs no network."""

from typing import Any

import evaluate
import regex
from datasets import Features, Value
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

_HAN = regex.compile(r"\p{Han}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_OTHER_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
_SPACED_WORD = regex.compile(r"[\p{L}\p{M}]+")


def fitting_tokenizer(references: list[str]) -> str:
    """sacreBLEU's default splits at spaces, and scores a good translation without them 0."""
    text = "\n".join(references)
    han, kana, other = (len(script.findall(text)) for script in (_HAN, _KANA, _OTHER_UNSPACED))
    spaced = _OTHER_UNSPACED.sub("", _KANA.sub("", _HAN.sub("", text)))
    if han + kana + other <= len(_SPACED_WORD.findall(spaced)):
        return "13a"
    return "zh" if han > 10 * (kana + other) else "char"


class TranslationMetric(evaluate.Metric):  # type: ignore[misc]
    """`compute(predictions=..., references=...)` gives `bleu`, `chrf` and their signatures."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True} | kwargs)

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Corpus BLEU and chrF, from 0 to 100.",
            citation="Post 2018, A Call for Clarity in Reporting BLEU Scores",
            inputs_description="One reference for each prediction; `tokenize` as in sacreBLEU.",
            features=Features({"predictions": Value("string"), "references": Value("string")}),
        )

    def _compute(
        self, predictions: list[str], references: list[str], tokenize: str | None = None
    ) -> dict[str, Any]:
        # `force` only silences a warning about tokenised text.
        bleu = BLEU(tokenize=tokenize or fitting_tokenizer(references), force=True)
        scores: dict[str, Any] = {}
        for name, metric in (("bleu", bleu), ("chrf", CHRF())):
            scores[name] = metric.corpus_score(predictions, [references]).score
            scores[f"{name}_signature"] = str(metric.get_signature())
        return scores
