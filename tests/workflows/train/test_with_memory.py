"""A model that reads a translation memory's nearest match."""

import json
import random
import signal
from collections import Counter

import pytest
from transformers import pipeline

import seqloom
from seqloom.training.augment.matches import MatchCollator
from tests.support.helpers import WORDS, names_in, word_pairs, write_pairs
from tests.support.runs import weights

COLOURS = ["red", "green", "blue"]


def families(count, seed):
    """Pairs that differ in a colour. Their last word is arbitrary, so only a match tells it."""
    rng, nouns = random.Random(seed), [word for word in WORDS if word not in COLOURS]
    for _ in range(count):
        words, last = " ".join(rng.choices(nouns, k=4)), rng.choice([*WORDS.values()])
        yield [(f"{colour} {words}", f"{WORDS[colour]} {last}") for colour in COLOURS[:2]]


def test_it_mends_matches_that_were_added_after_training(tmp_path):
    file = write_pairs(tmp_path / "a.tsv", [pair for both in families(700, 0) for pair in both])
    settings = {"steps": 120, "batch_tokens": 400, "dropout": 0.0, "normalize": False}
    model = seqloom.train(file, output=tmp_path / "model", with_memory=True, **settings).output
    translator, new = seqloom.Translator(model), list(families(20, 1))

    def right():
        results = translator.translate([source for _, (source, _) in new])
        return sum(each.text == target for each, (_, (_, target)) in zip(results, new, strict=True))

    assert right() <= 8
    for match, _ in new:
        translator.remember(*match)
    assert right() >= 18
    assert not [name for name in names_in(model) if name.endswith((".tsv", ".tmx", ".jsonl"))]
    (remote,) = pipeline("translation", str(model), trust_remote_code=True)("red cat dog big one")
    assert remote["translation_text"].startswith("rot ")


def test_a_base_model_gets_a_pointer_and_the_run_resumes_exactly(job, tmp_path, after_step):
    job = job | {"with_memory": True, "file": write_pairs(tmp_path / "a.tsv", word_pairs(120))}
    whole = seqloom.train(**job | {"steps": 4}, output=tmp_path / "whole").output
    config = json.loads((whole / "config.json").read_bytes())
    assert (config["pointer"], config["match_threshold"]) == (True, 0.5)
    after_step(2, lambda _: signal.raise_signal(signal.SIGINT))
    job |= {"steps": 4, "output": tmp_path / "parts", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(**job)
    assert weights(seqloom.train(**job).output) == weights(whole)


def test_lora_would_leave_a_new_pointer_untrained(job, tmp_path):
    with pytest.raises(seqloom.InputError, match="new pointer"):
        seqloom.train(**job, output=tmp_path / "model", with_memory=True, lora=True)


def test_augmentation_sees_the_source_alone_and_some_matches_are_hidden():
    def marked(mark):
        return lambda rows: [row | {"input_ids": [mark, *row["input_ids"]]} for row in rows]

    collator = MatchCollator(marked(8), marked(9), 2, [7, 2], 32)
    kinds = Counter()
    for n in range(10, 1010):
        (row,) = collator([{"input_ids": [n, 2, 5, 2], "labels": [6, 2]}])
        assert row["input_ids"].pop(1) == n
        kinds[tuple(row["input_ids"])] += 1
    shares = {(8, 2, 5, 2): 740, (9, 2): 200, (8, 2, 7, 2, 6, 2): 60}
    assert kinds == pytest.approx(shares, abs=30)


@pytest.mark.parametrize("has_matches", [True, False])
def test_train_suggests_it_where_matches_are_common(has_matches, cli, tmp_path):
    pairs = [pair for both in families(40, 0) for pair in both[: 1 + has_matches]]
    file = write_pairs(tmp_path / "a.tsv", pairs[1:])
    valid = write_pairs(tmp_path / "valid.tsv", pairs[:1])
    errors = cli("train", file, "--valid", valid, "--steps=1", "--output", tmp_path / "m")[2]
    assert ("trained with --with-memory" in errors) == has_matches
