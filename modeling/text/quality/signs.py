"""Measures the signs of a bad translation, from a segment's text and its tokens."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..engine import Hypothesis
from ..spans import without_masks
from ..statistics import CorpusStatistics, TokenLexicon
from ..tokens import Tokens
from ..unicode_scripts import split_words, text_length

_RELIABLE = 0.8  # the share of pairs in which a token is translated, for its absence to be named
_SURPRISE_CAP = 12.0  # nats for one token
# In a long text, a shortfall of 15% is a whole clause.
_LONG_TEXT, _LONG_TEXT_SHARE, _CUT_PENALTY = 250, 0.85, 3.0
_UNKNOWN_RATIO_SHARE = 0.7  # in its place, if the languages' usual length ratio is unknown


@dataclass(frozen=True)
class Signs:
    tokens: int  # of the translation
    measures: dict[str, float]  # what the warnings are decided by
    features: dict[str, float]  # what the confidence is computed from
    omitted: list[str]  # source words of which the translation has no usual translation
    copied: list[str]  # source words that stand in the translation as they are
    unknown: list[str]  # source words that the model never saw
    score: float = 0.0  # of the search


def measure_signs(
    source: str, translation: str, source_ids: list[int], hypothesis: Hypothesis, tokens: Tokens
) -> Signs:
    """In `source` and `translation`, the spans are blanked out."""
    statistics, ids = tokens.statistics, hypothesis.ids[1:]
    source, translation = without_masks(source), without_masks(translation)
    words, written = split_words(source), split_words(translation)
    count, in_target = max(1, len(words)), set(ids)

    uncovered = _without_counterpart(source_ids, in_target, statistics.translations)
    omission = _evidence(uncovered)
    unknown = list(filter(statistics.is_unknown, words))
    in_translation = set(written)
    copied = [w for w in words if len(w) > 2 and w in in_translation and not w[0].isupper()]
    expected = max(1.0, statistics.length_ratio * text_length(source))
    shortfall = (expected - text_length(translation)) / math.sqrt(expected)
    shortfall /= statistics.length_deviation
    share = _LONG_TEXT_SHARE if statistics.translations else _UNKNOWN_RATIO_SHARE
    is_cut = expected > _LONG_TEXT and text_length(translation) < share * expected
    repetition = _repetition(words, written)
    omitted = _words_of([token for token, share in uncovered if share >= _RELIABLE], words, tokens)

    measures = {
        "omission": omission / math.sqrt(count + 1),
        "omitted_words": len(omitted),
        "shortfall": shortfall + _CUT_PENALTY * is_cut,
        "excess": -shortfall,
        "repetition": repetition,
        "unknown": len(unknown) / (count + 2),
        "copied": len(copied) / (count + 2),
    }
    if hypothesis.score is None:  # there will be no confidence
        return Signs(len(ids), measures, {}, omitted, copied, unknown)
    invention = _evidence(_without_counterpart(ids, set(source_ids), statistics.origins))
    per_token = hypothesis.score * max(1, len(ids)) ** (hypothesis.length_penalty - 1)
    features = {
        "omission": omission / len(source_ids),
        "unsupported": invention / max(1, len(ids)),
        "reliability": _reliability(source_ids, statistics.translations),
        "target_reliability": _reliability(ids, statistics.origins),
        "surprise": _surprise(source_ids, statistics),
        "unknown": len(unknown) / count,
        "copied": len(copied) / count,
        "similarity": _similarity(source, translation),
        "new_words": sum(map(statistics.is_invented, written)) / (len(written) + 2),
        "invented": sum(map(statistics.is_invented, in_translation - {*words}))
        / max(1, len(written)),
        "shortfall": min(4.0, max(0.0, shortfall)),
        "excess": min(4.0, max(0.0, -shortfall)),
        "repetition": min(1.0, repetition / 3),
        "token_length": min(8.0, text_length(translation) / max(1, len(ids))),
        "length": math.log(min(40, len(source_ids))),
        "log_probability": per_token,
        "certainty": -math.log(0.05 - min(0.0, per_token)),
    }
    return Signs(len(ids), measures, features, omitted, copied, unknown, hypothesis.score)


def mean_features(segments: Sequence[Signs]) -> dict[str, float]:
    """The features of a text. Each segment counts by its tokens."""
    total = sum(each.tokens for each in segments) or 1
    return {
        name: sum(each.tokens * each.features[name] for each in segments) / total
        for name in segments[0].features
    }


def _without_counterpart(
    ids: list[int], others: set[int], lexicon: TokenLexicon
) -> list[tuple[int, float]]:
    listed = filter(lexicon.__contains__, dict.fromkeys(ids))
    return [(id, lexicon[id][1]) for id in listed if others.isdisjoint(lexicon[id][0])]


def _evidence(tokens: Iterable[tuple[int, float]]) -> float:
    """How unlikely it is, in nats, that a true translation lacks all their counterparts."""
    return -sum(math.log(1 - share) for _, share in tokens)


def _reliability(ids: list[int], lexicon: TokenLexicon) -> float:
    """High if the tokens are always translated in the same few ways."""
    return sum(lexicon[id][1] for id in ids if id in lexicon) / max(1, len(ids))


def _surprise(ids: list[int], statistics: CorpusStatistics) -> float:
    counts, total = statistics.token_counts, statistics.token_total
    if not counts:
        return 0.0
    costs = [min(_SURPRISE_CAP, math.log(total / counts.get(id, 0.5))) for id in ids]
    return sum(costs) / len(costs)


def _similarity(source: str, translation: str) -> float:
    """The share of the source's character trigrams that the translation has too."""
    starts = range(min(300, len(source) - 2))
    return sum([source[n : n + 3] in translation for n in starts]) / (len(starts) or 1)


def _repetition(source: list[str], translation: list[str]) -> float:
    """How many more repeated words and phrases the translation has than the source."""

    def repeats(words: list[str]) -> int:
        words = [word.lower() for word in words[:1]] + words[1:]  # "jungen Jungen" are two words
        trigrams = set(zip(words, words[1:], words[2:], strict=False))
        shortest = 2 if len(words) == 2 else 4  # short words repeat in good prose: "die die"
        doubled = sum([len(a) >= shortest for a, b in pairwise(words) if a == b])
        return max(0, len(words) - 2) - len(trigrams) + 3 * doubled

    return (found := repeats(translation)) and max(0, found - 2 * repeats(source))


def _words_of(ids: list[int], words: list[str], tokens: Tokens) -> list[str]:
    """The source words that these tokens make up most of."""
    pieces = [tokens.decode([id]).strip() for id in ids]
    found = (w for w in words for piece in pieces if piece in w and 2 * len(piece) > len(w))
    return list(dict.fromkeys(found))
