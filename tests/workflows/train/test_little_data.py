"""Runs that recombine their pairs and back-translate."""

import json
import signal

import pytest

import seqloom
from tests.support.helpers import word_pairs, write_pairs
from tests.support.runs import RECOMBINED, rare_word_pairs, weights


def test_such_a_run_resumes_exactly_and_learns_from_the_text(tmp_path, after_step):
    text = tmp_path / "text.txt"
    text.write_text("".join(f"{target}\n" for _, target in word_pairs(30, seed=1)), "utf-8")
    job = RECOMBINED | {"file": write_pairs(tmp_path / "a.tsv", rare_word_pairs()), "resume": True}
    job |= {"monolingual": text, "batch_tokens": 150, "epochs": 24}
    whole = seqloom.train(**job, output=tmp_path / "whole").output
    recipe = json.loads((whole / "training_record.json").read_bytes())["recipe"]
    assert recipe["epoch_steps"] > 1
    assert min(recipe["little_data"][name] for name in ("substitution", "cropping")) > 0
    assert "substitution of aligned words" in (whole / "README.md").read_text("utf-8")

    after_step(7 * recipe["epoch_steps"] + 1, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(**job, output=tmp_path / "parts")
    assert weights(seqloom.train(**job, output=tmp_path / "parts").output) == weights(whole)

    # The same lines give the same tokenizer, but in another order they give other batches.
    text.write_text("".join(text.read_text("utf-8").splitlines(True)[::-1]), "utf-8")
    assert weights(seqloom.train(**job, output=tmp_path / "other").output) != weights(whole)
