"""Fits a model's confidence, and the limits of its warnings, on its validation translations."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from seqloom.modeling.text.quality.confidence import (
    DEFAULT_WEIGHTS,
    DOUBTFUL_BELOW,
    WARNING_LIMITS,
    WARNING_PENALTY,
    Calibration,
)
from seqloom.modeling.text.quality.signs import mean_features
from seqloom.modeling.text.results import Translation

Floats = NDArray[np.float64]

MIN_PAIRS = 20
_RIDGE = 10.0  # pulls each standardised weight towards its default
_NEWTON_STEPS = 8
_FALSE_ALARMS = 0.006  # the share of good translations that may exceed each limit
_DOUBTFUL_SHARE = 0.25  # at most this share of text like the validation pairs is doubtful


def fit_limits(translations: Sequence[Translation], chrf: Sequence[float]) -> dict[str, float]:
    """Raise each limit that good translations often exceed, as between languages that share words.

    `chrf` has each translation's score. The better half counts as good.
    """
    results, quality = _rated(translations, chrf)
    if len(results) < MIN_PAIRS:
        return {}
    good = list(compress(results, quality >= np.median(quality)))
    limits = {}
    for name, (_, usual) in WARNING_LIMITS.items():
        values = [max(signs.measures[name] for signs in each.signs) for each in good]
        if (needed := float(np.quantile(values, 1 - _FALSE_ALARMS))) > usual:
            limits[name] = math.ceil(1000 * needed) / 1000
    return limits


def fit_confidence(
    translations: Sequence[Translation], chrf: Sequence[float], limits: dict[str, float]
) -> Calibration:
    """With too few translations, the general weights stay."""
    results, quality = _rated(translations, chrf)
    if len(results) < MIN_PAIRS:
        return Calibration(limits=limits)
    fitted = Calibration(_weights(results, quality), limits)
    confidences = [fitted.rated(each, scored=True).confidence or 0.0 for each in results]
    doubtful_below = min(DOUBTFUL_BELOW, float(np.quantile(confidences, _DOUBTFUL_SHARE)))
    return replace(fitted, doubtful_below=round(doubtful_below, 3))


def _rated(
    translations: Sequence[Translation], chrf: Sequence[float]
) -> tuple[list[Translation], Floats]:
    """Those that the model had a part in, and their scores from 0 to 1."""
    by_model = [bool(each.signs) for each in translations]
    return list(compress(translations, by_model)), np.array(list(compress(chrf, by_model))) / 100


def _weights(translations: Sequence[Translation], quality: Floats) -> dict[str, float]:
    """Logistic regression of the quality on the features, by Newton's method."""
    rows = [mean_features(each.signs) for each in translations]
    names = list(rows[0])
    features = np.array([[row[name] for name in names] for row in rows])
    # A feature that hardly varies here keeps about its default weight.
    mean, scale = features.mean(0), np.maximum(features.std(0), 0.05)
    x = np.column_stack([(features - mean) / scale, np.ones(len(rows))])
    offset = -WARNING_PENALTY * np.array([bool(each.warnings) for each in translations])
    prior = np.append([DEFAULT_WEIGHTS.get(name, 0.0) for name in names] * scale, 0.0)
    ridge, weights = np.append(np.full(len(names), _RIDGE), 0.01), np.zeros(len(prior))
    for _ in range(_NEWTON_STEPS):
        predicted = 0.5 + np.tanh((x @ weights + offset) / 2) / 2
        gradient = x.T @ (predicted - quality) + ridge * (weights - prior)
        hessian = (x.T * (predicted * (1 - predicted))) @ x + np.diag(ridge)
        weights -= np.linalg.solve(hessian, gradient)
    slopes = weights[:-1] / scale
    found = {"bias": weights[-1] - slopes @ mean, **dict(zip(names, slopes, strict=True))}
    return {name: round(float(weight), 4) for name, weight in found.items()}
