"""Sets up sacreBLEU's BLEU and chrF for the script of the references."""

from collections.abc import Iterable, Sequence
from itertools import chain

import regex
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
