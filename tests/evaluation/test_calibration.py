import math
import random

import pytest

from seqloom.evaluation.calibration import fit_confidence, fit_limits
from seqloom.modeling.text.quality.confidence import DEFAULT_WEIGHTS, WARNING_LIMITS, Calibration
from seqloom.modeling.text.quality.signs import Signs
from seqloom.modeling.text.results import Translation


def result(features, **measures):
    signs = Signs(5, dict.fromkeys(WARNING_LIMITS, 0.0) | measures, features, [], [], [])
    return Translation("text", signs=(signs,))


def test_the_fit_recovers_how_the_quality_was_made():
    rng, results, quality = random.Random(0), [], []
    for _ in range(2000):
        features = {
            "log_probability": -rng.random(),
            "omission": 3 * rng.random(),
            "noise": rng.random(),
        }
        logit = 2 + 2 * features["log_probability"] - features["omission"]
        results.append(result(features))
        quality.append(100 / (1 + math.exp(-logit)) + rng.uniform(-5, 5))
    fitted = fit_confidence(results, quality, {})
    expected = {"bias": 2, "log_probability": 2, "omission": -1, "noise": 0}
    assert fitted.weights == pytest.approx(expected, abs=0.06)
    rated = [fitted.rated(each, scored=True) for each in results]
    assert max(abs(r.confidence - q / 100) for r, q in zip(rated, quality, strict=True)) < 0.07
    assert sum(each.doubtful for each in rated) == pytest.approx(500, abs=10)


def test_a_limit_that_good_translations_exceed_is_raised():
    results = [result({"length": 1.0}, copied=0.6 if n % 2 else 0.9) for n in range(100)]
    fitted = Calibration(limits=fit_limits(results, [90 if n % 2 else 20 for n in range(100)]))
    assert fitted.limits == {"copied": 0.6}
    assert [bool(fitted.warnings(each.signs[0])) for each in results[:2]] == [True, False]


@pytest.mark.parametrize("score", [0, 100])
def test_a_model_that_is_always_right_or_always_wrong_gets_that_confidence(score):
    results = [result({"log_probability": -n / 100}) for n in range(50)]
    confidence = fit_confidence(results, [score] * 50, {}).rated(results[0], scored=True).confidence
    assert confidence == pytest.approx(score / 100, abs=0.02)
    assert fit_confidence(results[:5], [score] * 5, {}).weights == DEFAULT_WEIGHTS
