"""The rules that choose what a run does against learning a small corpus by heart.

docs/small-languages.md states them.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from datasets import Dataset

from seqloom.corpus.digests import iter_texts
from seqloom.modeling.text.unicode_scripts import split_words

from .dropout_schedule import MAX_DROPOUT

MOST_PAIRS = 20_000  # a larger corpus is not recombined
_MOST_SHARE = 0.9
_SUBSTITUTION_FROM, _CROPPING_FROM = 0.02, 0.03  # shares of rare words
_BESIDE_BACK_TRANSLATION_FROM = 0.08
_FEWEST_EPOCHS, _PLENTY_OF_EPOCHS = 5, 25  # below the first, no pair is learnt by heart


@dataclass(frozen=True)
class LittleData:
    """The part of a recipe for little data. The defaults switch it all off."""

    substitution: float = 0.0  # the share of the pairs in which aligned words are replaced
    cropping: float = 0.0  # the share of the batches that are cut into phrases
    max_dropout: float = MAX_DROPOUT


def rare_word_share(pairs: Dataset, config: Any) -> float:
    """The share of the sources' running words that occur once. As many of a new text's are unseen.

    It is 0 for a corpus that isn't recombined: a large one, or one that isn't translation.
    """
    translates = "completeness" in (config.text_rules or ()) and not config.source_prefix
    if len(pairs) > MOST_PAIRS or not translates or config.match_threshold is not None:
        return 0.0
    counts = Counter(w for text in iter_texts(pairs["source"]) for w in split_words(text.lower()))
    return sum(count == 1 for count in counts.values()) / max(1, counts.total())


def trains_on_phrases(pairs: Dataset, config: Any) -> bool:
    """Such a model is far better on sentences than on paragraphs, whatever its corpus holds."""
    return _cropping_share(rare_word_share(pairs, config)) >= 0.5


def _cropping_share(rare_words: float) -> float:
    return min(_MOST_SHARE, max(0.0, 10 * (rare_words - _CROPPING_FROM)))


def choose_little_data(rare_words: float, epochs: float, back_translates: bool) -> LittleData:
    """`rare_words` is 0 for a corpus that can't be recombined. `epochs` may be an estimate."""
    if back_translates and rare_words < _BESIDE_BACK_TRANSLATION_FROM:
        return LittleData()  # that makes better new pairs, once the model knows the usual words
    time = min(1.0, max(0.0, (epochs - _FEWEST_EPOCHS) / (_PLENTY_OF_EPOCHS - _FEWEST_EPOCHS)))
    substitution = time * min(_MOST_SHARE, 10 * rare_words) * (rare_words >= _SUBSTITUTION_FROM)
    return LittleData(
        substitution=round(substitution, 2),
        cropping=round(time * _cropping_share(rare_words), 2),
        # New pairs do dropout's job, and dropout slows the learning of them.
        max_dropout=round(MAX_DROPOUT * (1 - substitution**2), 2),
    )
