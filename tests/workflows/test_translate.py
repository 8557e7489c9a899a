import os
from contextlib import contextmanager

import numpy as np
import pytest
import torch

import seqloom
from seqloom.hub.loading import load_checkpoint
from seqloom.modeling.fast.prepare import Preparable
from seqloom.translator import Translator
from seqloom.workflows.numbered_lines import translate_lines


def test_line_n_becomes_line_n_whatever_the_batches(trained, unseen, tmp_path, monkeypatch):
    monkeypatch.setattr("seqloom.modeling.engine_seqloom._CPU_BATCH_TOKENS", 200)
    lines = ["", *(source for source, _ in unseen[:8]), " ", "red\u2028dog\rcat", "cat dog", ""]
    (tmp_path / "in").write_bytes("".join(f"{line}\r\n" for line in lines).encode("utf-8-sig"))
    result = seqloom.translate(trained.output, input=tmp_path / "in", output=tmp_path / "out")
    translator = Translator(trained.output)
    assert result == [translator.translate(line)[0].text for line in lines]
    assert (result[0], result[9], result[-2]) == ("", " ", "Hund Katze")
    assert (tmp_path / "out").read_bytes().decode().split("\n") == [*result, ""]


def test_one_string_is_one_text_and_no_texts_give_none(trained):
    assert seqloom.translate(trained.output, "cat dog") == ["Hund Katze"]
    assert seqloom.translate(trained.output, []) == []
    assert seqloom.translate(trained.output, np.array(["cat dog"] * 2)) == ["Hund Katze"] * 2


def test_a_generated_line_break_makes_no_new_line_and_a_cut_is_reported(trained, caplog):
    model, tokenizer = load_checkpoint(trained.output)
    model.generation_config.sequence_bias = [[[tokenizer.convert_tokens_to_ids("Ċ")], 1000.0]]
    translator = Translator.from_model(model, tokenizer)
    found = translate_lines(translator, ["", "cat dog"], "in.txt", [1, 2], beams=1)
    assert [result.text for result in found] == ["", " "]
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
        assert "input file too" in cli("translate", trained.output, "--input", file)[2]
    assert file.read_text() == "old\n"
    for command in (("translate", trained.output), ("attention", trained.output, "cat")):
        assert "part of the model" in cli(*command, "--output", trained.output / "config.json")[2]


def test_windows_change_no_line_and_no_line_number(trained, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("seqloom.common.text_files._WINDOW_BYTES", 5)
    status, output, _ = cli("translate", trained.output, "--n-best=1", stdin="cat dog\r\n\nbig dog")
    rows = [line.split("\t")[::2] for line in output.splitlines()]
    assert (status, rows) == (0, [["1", "Hund Katze"], ["2", ""], ["3", "Hund groß"]])

    text = "cat dog\n" + "dog " * 2000
    (tmp_path / "in").write_text(text)
    for flags, answered in (([], "Hund Katze\n"), (["--input", tmp_path / "in"], "")):
        status, output, errors = cli("translate", trained.output, *flags, stdin=text)
        assert (status, output) == (1, answered)
        assert "line 2 has" in errors


@pytest.mark.parametrize("search", [{"n_best": 7}, {"n_best": 1, "beams": 1}])
def test_the_n_best_are_ranked_by_their_log_probability_per_token(trained, search):
    (found,) = seqloom.translate(trained.output, "cat sees one dog", precision="fp32", **search)
    scores = [each.score for each in found]
    assert (len(found), found[0].text) == (search["n_best"], "Hund eins sieht Katze")
    assert scores == sorted(set(scores), reverse=True)
    expected = seqloom.score(trained.output, "cat sees one dog", found[0].text, per_token=True)
    assert scores[:1] == pytest.approx(expected, abs=1e-5)


def test_samples_follow_the_seed_and_the_temperature(trained):
    def texts(**settings):
        (found,) = seqloom.translate(trained.output, "cat dog", sample=True, n_best=8, **settings)
        return [each.text for each in found]

    state = torch.get_rng_state()
    assert (
        texts(seed=0, temperature=2) == texts(seed=0, temperature=2) != texts(seed=1, temperature=2)
    )
    assert texts(seed=0, temperature=0.01) == texts(seed=0, top_p=0.01) == ["Hund Katze"] * 8
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_each_precision_translates(trained, cli, precision, monkeypatch):
    used, prepare = [], Preparable.for_inference
    monkeypatch.setattr(
        Preparable, "for_inference", lambda m, p, device: prepare(m, used.append(p) or p, device)
    )
    command = ("translate", trained.output, "--precision", precision)
    result = cli(*command, "--engine", "torch", stdin="cat dog")
    assert (result[:2], used) == ((0, "Hund Katze\n"), [precision])
    _, output, said = cli(*command, "--show-engine", stdin="cat dog")
    assert (output, f", {precision}" in said) == ("Hund Katze\n", True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--precision fp8", "one of auto, fp32, bf16, int8"),
        ("--n-best 0", "from 1 to 256"),
        ("--n-best 3 --beams 2", "as many beams"),
        ("--top-p 0.5", "Add --sample"),
        ("--sample --beams 4", "Leave out --beams"),
        ("--sample --temperature nan", "--temperature must"),
        ("--sample --top-p 0", "--top-p must"),
    ],
)
def test_a_search_that_cannot_be_is_refused(trained, cli, flags, message):
    status, _, errors = cli("translate", trained.output, *flags.split())
    assert status == 1
    assert message in errors


def test_a_score_is_the_models_own_loss_whatever_the_batch(trained, unseen):
    pairs = [*unseen[:5], ("cat dog", "rot rot rot rot rot"), ("cat", "")]
    model, tokenizer = load_checkpoint(trained.output)
    batches = [tokenizer(s, text_target=t, return_tensors="pt") for s, t in pairs]
    expected = [-model(**batch).loss.item() * batch.labels.numel() for batch in batches]
    assert seqloom.score(trained.output, *zip(*pairs, strict=True)) == pytest.approx(
        expected, abs=1e-4
    )
    for sides, message in (
        ((["cat"], []), "1 sources and 0 targets"),
        ((" ", "Hund"), "Source 1 is blank"),
        (("cat", "Hund " * 2000), "Target 1 has"),
    ):
        with pytest.raises(seqloom.InputError, match=message):
            seqloom.score(trained.output, *sides)
