import random

import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from seqloom.evaluation import bootstrap
from seqloom.evaluation.bootstrap import Scorer


def garbled(texts, share, rng):
    return [" ".join("x" if rng.random() < share else w for w in text.split()) for text in texts]


def test_intervals_and_p_values_are_sacrebleus(monkeypatch):
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    monkeypatch.setattr(bootstrap, "_BATCH", 16)
    rng = random.Random(0)
    # An odd count, since numpy draws two indices from each random word.
    texts = [
        " ".join(str(rng.randrange(999)) for _ in range(rng.randint(3, 15))) for _ in range(51)
    ]
    first, second, *references = (garbled(texts, share, rng) for share in (0.2, 0.24, 0.1, 0.1))
    metrics = {"bleu": BLEU(), "chrf": CHRF()}
    _, theirs = PairedTest([("a", first), ("b", second)], metrics, references, "bs")()
    scorer = Scorer(list(zip(*references, strict=True)))
    ours = scorer(second)
    found = ours.scores() | ours.intervals() | ours.p_values(scorer(first))
    for name, (_, expected) in (("bleu", theirs["BLEU"]), ("chrf", theirs["chrF2"])):
        low, high = found[f"{name}_interval"]
        assert found[name] == pytest.approx(expected.score)
        assert (high - low) / 2 == pytest.approx(expected.ci, abs=1e-4)
        assert 0.002 < found[f"{name}_p_value"] == expected.p_value


def test_exact_match_has_the_binomial_interval():
    scored = Scorer([("yes", "sure")] * 400)(["yes ", "sure", "no", "Yes"] * 100)
    assert scored.scores()["exact_match"] == 50
    margin = 1.96 * 100 * (0.5 * 0.5 / 400) ** 0.5
    assert scored.statistics["exact_match"].interval() == pytest.approx(
        [50 - margin, 50 + margin], abs=0.6
    )


def test_an_empty_output_matches_no_missing_reference():
    assert Scorer([("text", "")])([""]).scores()["exact_match"] == 0
