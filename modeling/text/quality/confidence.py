"""Turns the signs of a bad translation into warnings, and into a confidence from 0 to 1."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ..results import Translation, TranslationWarning
from .signs import Signs, mean_features

# For each measure: the kind of warning that it gives, and the value above which it does.
WARNING_LIMITS = {
    "omission": ("omission", 1.3),
    "omitted_words": ("omission", 2.5),
    "shortfall": ("omission", 2.5),
    "excess": ("repetition", 4.5),
    "repetition": ("repetition", 2.5),
    "unknown": ("unfamiliar_input", 0.22),
    "copied": ("untranslated", 0.35),
}
# For a model without a fit of its own. From t5-small's translations of news and captions.
DEFAULT_WEIGHTS = {"bias": 1.1, "log_probability": 2.5, "copied": -1.3}
DOUBTFUL_BELOW = 0.5
WARNING_PENALTY = 0.7  # on the logit. Validation has too few warnings to fit it.


@dataclass(frozen=True)
class Calibration:
    """What `train` fits on the validation pairs, and stores as `config.calibration`."""

    weights: Mapping[str, float] = field(default_factory=DEFAULT_WEIGHTS.copy)
    limits: Mapping[str, float] = field(default_factory=dict)  # those raised above the usual ones
    doubtful_below: float = DOUBTFUL_BELOW

    @classmethod
    def of(cls, config: Any) -> Self:
        return cls(**getattr(config, "calibration", None) or {})

    def rated(self, translation: Translation, scored: bool) -> Translation:
        """Add the untranslated words and, if the search kept its scores, the confidence."""
        words = (word for signs in translation.signs for word in (*signs.omitted, *signs.copied))
        confidence = self._confidence(translation) if scored else None
        is_low = confidence is not None and confidence < self.doubtful_below
        return replace(
            translation,
            confidence=confidence,
            doubtful=is_low or bool(translation.warnings),
            untranslated=tuple(dict.fromkeys(words)),
        )

    def _confidence(self, translation: Translation) -> float:
        """An estimate of the translation's chrF, divided by 100."""
        if not translation.signs:  # the model had no part in it
            return float(not translation.warnings)
        features = mean_features(translation.signs) | {"bias": 1.0}
        logit = sum(weight * features.get(name, 0.0) for name, weight in self.weights.items())
        logit -= WARNING_PENALTY * bool(translation.warnings)
        # Validation has no text in a wrong language, so the weights say nothing about it.
        known = 1 - features["unknown"] if translation.has_warning("unfamiliar_input") else 1
        return known * (0.5 + math.tanh(logit / 2) / 2)

    def warnings(self, signs: Signs) -> list[TranslationWarning]:
        items = {
            "omission": signs.omitted,
            "unfamiliar_input": signs.unknown,
            "untranslated": signs.copied,
        }
        kinds = [
            kind
            for name, (kind, usual) in WARNING_LIMITS.items()
            if signs.measures[name] > self.limits.get(name, usual)
        ]
        return [TranslationWarning.of(kind, items.get(kind, ())) for kind in dict.fromkeys(kinds)]
