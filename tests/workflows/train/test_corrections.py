"""Fine-tuning on a handful of pairs."""

import json
import signal

import pytest

import seqloom
from seqloom.training.run.options import TrainOptions
from seqloom.workflows.train.corrections import with_default_budget
from tests.support.helpers import small_model_folder, word_pairs, write_pairs
from tests.support.runs import weights

CORRECTIONS = [("big dog", "groß Katze"), ("red cat sees", "Vogel rot")]


def test_a_single_correction_is_learnt_and_the_settings_stay(trained, cli, tmp_path):
    file, model = write_pairs(tmp_path / "a.tsv", CORRECTIONS[:1]), tmp_path / "model"
    status, _, errors = cli("train", file, "--from", trained.output, "--output", model)
    assert (status, "1 of 1 corrections come out as corrected" in errors) == (0, True)
    assert seqloom.translate(model, "big dog") == ["groß Katze"]
    before, after = (
        json.loads((each / "config.json").read_bytes()) for each in (trained.output, model)
    )
    assert before == after
    assert "that it was trained on" in (model / "README.md").read_text("utf-8")


def test_a_corrected_model_keeps_its_languages(tokenizer, tmp_path):
    base = small_model_folder(tmp_path / "a", tokenizer, source_language="en", target_language="de")
    file = write_pairs(tmp_path / "a.tsv", CORRECTIONS)
    model = seqloom.train(file, from_=base, output=tmp_path / "m", steps=1).output
    config = json.loads((model / "config.json").read_bytes())
    assert (config["source_language"], config["target_language"]) == ("en", "de")


def test_the_old_corpus_keeps_the_other_translations(trained, unseen, cli, tmp_path):
    file, model = write_pairs(tmp_path / "a.tsv", CORRECTIONS), tmp_path / "model"
    pairs = {"big dog": "Hund groß"} | dict(word_pairs(400))
    old = write_pairs(tmp_path / "old.tsv", pairs.items())
    flags = "--add", old, "--from", trained.output, "--batch-tokens", 100, "--steps", 200
    errors = cli("train", file, *flags, "--output", model)[2]
    assert f"a correction replaces: {len(pairs.keys() & dict(CORRECTIONS).keys())}." in errors
    sources, targets = zip(*CORRECTIONS, *unseen, strict=True)
    right = [a == b for a, b in zip(seqloom.translate(model, sources), targets, strict=True)]
    assert (right[:2], sum(right) >= len(right) - 3) == ([True, True], True)


def test_a_correction_that_is_not_learnt_is_named(trained, tmp_path, caplog):
    file = write_pairs(tmp_path / "a.tsv", [("red cat", "Katze rot"), CORRECTIONS[0]])
    seqloom.train(file, from_=trained.output, output=tmp_path / "m", steps=1, learning_rate=1e-6)
    assert "1 of 2 corrections come out as corrected. For the others (line 2)" in caplog.text


def test_a_mixed_run_resumes_exactly(job, tmp_path, after_step):
    job = job | {"file": write_pairs(tmp_path / "a.tsv", CORRECTIONS), "add": [job["file"]]}
    job |= {"steps": 12, "resume": True}
    whole = seqloom.train(**job, output=tmp_path / "whole").output
    after_step(2, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(**job, output=tmp_path / "parts")
    assert weights(seqloom.train(**job, output=tmp_path / "parts").output) == weights(whole)


@pytest.mark.parametrize(("count", "steps"), [(2, 400), (20, 500)])
def test_a_mixed_run_has_25_steps_for_each_correction_and_at_least_400(count, steps, tmp_path):
    options = TrainOptions(files=["a.tsv"], output=tmp_path, valid=[], from_="model")
    assert with_default_budget(options, count, is_mixed=True).steps == steps
