"""Runs that recombine their pairs, back-translate, or learn single words."""

import json
import signal
import unicodedata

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


@pytest.mark.parametrize(
    ("source", "target", "more", "is_small", "is_decomposed"),
    [
        ("가곡", "k a ɡ o k", None, True, True),
        ("가곡", "k a ɡ o k", "word_list", True, True),
        ("가곡", "k a ɡ o k", "both_directions", True, False),  # it must write whole syllables
        ("가곡", "가곡을", None, True, False),
        ("가곡 한 편", "a song", None, False, False),
        ("idee", "i d eː", None, True, False),
        ("idea", "a thought or a suggestion about what to do", None, False, False),
    ],
)
def test_a_task_on_words_gets_letters(
    source, target, more, is_small, is_decomposed, tmp_path, fitted, monkeypatch
):
    monkeypatch.setattr("seqloom.workflows.train.model.WORD_VOCAB_SIZE", 276)
    rows = [(source + chr(ord(source[-1]) + n), target + chr(ord("a") + n)) for n in range(20)]
    options = {
        "word_list": write_pairs(tmp_path / "w.tsv", [("가", "k a")]),
        "both_directions": True,
    }
    job = {more: options[more]} if more else {}
    tokenizer = fitted(write_pairs(tmp_path / "p.tsv", rows), **job)[1]
    decoded = [tokenizer.decode(tokenizer(text)["input_ids"][:-1]) for text in (source, target)]
    assert (tokenizer.vocab_size == 276) == is_small
    assert decoded == [unicodedata.normalize("NFD" if is_decomposed else "NFC", source), target]
