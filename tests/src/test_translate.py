import json
import os
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import seqloom
from seqloom.hub.loading import load_checkpoint
from seqloom.translator import Translator
from tests.helpers import run


def test_line_n_becomes_line_n_whatever_the_batches(trained, unseen, tmp_path, monkeypatch):
    monkeypatch.setattr("seqloom.modeling.translation._CPU_BATCH_TOKENS", 200)
    lines = ["", *(source for source, _ in unseen[:8]), " ", "red\u2028dog\rcat", "cat dog", ""]
    (tmp_path / "in").write_bytes("".join(f"{line}\r\n" for line in lines).encode("utf-8-sig"))
    result = seqloom.translate(trained.output, input=tmp_path / "in", output=tmp_path / "out")
    translator = Translator(*load_checkpoint(trained.output))
    assert result == [translator([line], "line")[0] for line in lines]
    assert (result[0], result[9], result[-2]) == ("", "", "Hund Katze")
    assert (tmp_path / "out").read_bytes().decode().split("\n") == [*result, ""]


def test_one_string_is_one_text_and_no_texts_give_none(trained):
    assert seqloom.translate(trained.output, "cat dog") == ["Hund Katze"]
    assert seqloom.translate(trained.output, []) == []
    assert seqloom.translate(trained.output, np.array(["cat dog"] * 2)) == ["Hund Katze"] * 2


def test_a_generated_line_break_makes_no_new_line_and_a_cut_is_reported(trained, caplog):
    model, tokenizer = load_checkpoint(trained.output)
    model.generation_config.sequence_bias = [[[tokenizer.convert_tokens_to_ids("Ċ")], 1000.0]]
    assert Translator(model, tokenizer, beams=1)(["", "cat dog"], "in.txt") == ["", " "]
    assert "length cap before they ended (line 2)" in caplog.text


def test_a_long_line_is_refused_and_the_old_output_stays(trained, tmp_path):
    (tmp_path / "in").write_text("cat\n" + "dog " * 2000)
    (tmp_path / "out").write_text("old")
    with pytest.raises(seqloom.InputError, match=r"in, line 2 has \d+ tokens.* 1024"):
        seqloom.translate(trained.output, input=tmp_path / "in", output=tmp_path / "out")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in", "out"]
    assert (tmp_path / "out").read_text() == "old"


def test_the_input_is_never_the_output_and_a_replacement_is_announced(trained, tmp_path, caplog):
    file = tmp_path / "in"
    file.write_text("cat dog\n")
    (tmp_path / "link").symlink_to(file)
    with pytest.raises(seqloom.InputError, match="input file too"):
        seqloom.translate(trained.output, input=file, output=tmp_path / "link")
    seqloom.translate(trained.output, "cat dog", output=tmp_path / "link")
    assert file.read_text() == "Hund Katze\n"
    assert "Replacing" in caplog.text


@contextmanager
def redirected(descriptor, file, mode):
    before = os.dup(descriptor)
    with file.open(mode) as stream:
        os.dup2(stream.fileno(), descriptor)
    try:
        yield
    finally:
        os.dup2(before, descriptor)
        os.close(before)


def test_the_output_replaces_no_standard_stream_and_no_part_of_the_model(trained, tmp_path, cli):
    file = tmp_path / "text"
    file.write_text("old\n")
    with redirected(0, file, "r"):
        assert "input file too" in cli("translate", trained.output, "--output", file)[2]
    with redirected(1, file, "a"):
        for name in ("-", "/dev/stdout"):
            result = cli("translate", trained.output, "--output", name, stdin="cat dog")
            assert result[:2] == (0, "Hund Katze\n")
    assert file.read_text() == "old\n"
    for command in (("translate", trained.output), ("attention", trained.output, "cat")):
        assert "part of the model" in cli(*command, "--output", trained.output / "config.json")[2]


@pytest.mark.parametrize("tokenize", [None, "none"])
def test_evaluate_equals_sacrebleus_own_command(trained, unseen, tmp_path, tokenize):
    pairs = [(s, t + " heute." * (n % 3 == 0)) for n, (s, t) in enumerate(unseen)]
    pairs += [("", "ohne Quelle"), ("cat dog", ""), ("", "")]
    for name, texts in zip(("source", "reference"), zip(*pairs, strict=True), strict=True):
        (tmp_path / name).write_text("".join(f"{text}\n" for text in texts), "utf-8")
    files = (tmp_path / "source", tmp_path / "reference")
    ours = seqloom.evaluate(trained.output, *files, tokenize=tokenize)
    seqloom.translate(trained.output, input=files[0], output=tmp_path / "output")
    flags = ["-i", "output", "-m", "bleu", "chrf", "-w", "8", "-tok", tokenize or "13a"]
    theirs = json.loads(run(sys.executable, "-m", "sacrebleu", "reference", *flags, cwd=tmp_path))
    for name, expected in zip(("bleu", "chrf"), theirs, strict=True):
        assert ours[name] == pytest.approx(expected["score"], abs=1e-7)
        assert ours[f"{name}_signature"] == expected["signature"]
        assert 20 < ours[name] < 99
