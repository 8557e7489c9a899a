"""Runs that earlier releases started resume as they would have there."""

import hashlib
import json
import shutil
import signal

import pytest
from safetensors.torch import load_file
from torch.testing import assert_close

import seqloom
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.migrations import FORMAT, reread_to_match, with_earlier_columns
from tests.support.helpers import ROOT, write_pairs
from tests.support.pair_files import as_table, as_workbook
from tests.support.runs import RECOMBINED, saved_steps


def specimen_of(version):
    return ROOT / "tests" / "checkpoints" / f"unfinished-{version}"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_each_format_resumes_to_the_weights_of_its_uninterrupted_run(
    version, tmp_path, monkeypatch
):
    monkeypatch.setattr("seqloom.training.recipe.training_precision", lambda _: "fp32")
    specimen = specimen_of(version)
    output = shutil.copytree(specimen / "run", tmp_path / "run")
    assert saved_steps(output) == [4]
    job = {"from_": specimen / "base", "batch_tokens": 120, "steps": 8, "lora": version == 3}
    if version >= 6:  # a new model, whose pairs are recombined
        job = RECOMBINED | {"steps": 8}
    seqloom.train(specimen / "pairs.tsv", output=output, resume=True, **job)
    expected = load_file(specimen / "expected.safetensors")
    assert_close(load_file(output / "model.safetensors"), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("titles", [("eng", "deu"), ("text_en", "text_de"), ("en", "de")])
def test_a_run_that_took_a_header_for_a_pair_keeps_it(titles, tmp_path):
    """Earlier readers knew fewer titles, and no repeated header."""
    rows = [titles, ("dog", "Hund"), titles, ("cat", "Katze")]
    file, then = write_pairs(tmp_path / "a.tsv", rows), rows[titles == ("en", "de") :]
    digest = hashlib.sha256(json.dumps(list(zip(*then, strict=True))).encode()).hexdigest()
    now = seqloom.read_pairs(file)

    def resumed(digest, file=file):
        pairs = reread_to_match(digest, now, [file], (None, None))
        return [(pair["source"], pair["target"]) for pair in pairs]

    assert resumed(digest) == then
    assert resumed("of other pairs") == rows[1::2]
    for other in (now, tmp_path, "user/name"):
        assert resumed(digest, other) == rows[1::2]


def test_a_run_that_took_a_small_languages_header_for_a_pair_keeps_it(tmp_path):
    rows = [("English", "Ngaju"), ("mother works", "umay begawi")]
    file = write_pairs(tmp_path / "a.tsv", rows)
    digest = hashlib.sha256(json.dumps(list(zip(*rows, strict=True))).encode()).hexdigest()
    assert seqloom.read_pairs(file)["source"] == ["mother works"]
    assert with_earlier_columns(digest, [file])["source"] == ["English", "mother works"]


def test_a_run_that_merged_two_pairs_at_a_quotation_keeps_them_so(tmp_path):
    file = write_pairs(tmp_path / "a.tsv", [('"Go.', "Geh."), ('Now."', "Jetzt."), ("dog", "Hund")])
    then = [["Go.\tGeh.\nNow.", "dog"], ["Jetzt.", "Hund"]]
    digest = hashlib.sha256(json.dumps(then).encode()).hexdigest()
    pairs = reread_to_match(digest, seqloom.read_pairs(file), [file], (None, None))
    assert [pairs["source"][:], pairs["target"][:]] == then


def test_a_run_keeps_its_old_reading_after_it_saves_in_the_current_format(tmp_path, after_step):
    specimen = specimen_of(2)
    output = shutil.copytree(specimen / "run", tmp_path / "run")
    # The old reader took this title row for a pair.
    text = "eng\tdeu\n" + (specimen / "pairs.tsv").read_text("utf-8")
    (tmp_path / "pairs.tsv").write_text(text, "utf-8")
    rows = [line.split("\t") for line in text.splitlines()]
    run_file = RunFolder(output).checkpoints()[-1] / "seqloom_run.json"
    stored = json.loads(run_file.read_bytes())
    sides = json.dumps(list(zip(*rows, strict=True)))
    stored["identity"]["pairs"] = hashlib.sha256(sides.encode()).hexdigest()
    run_file.write_text(json.dumps(stored))

    job = {"file": tmp_path / "pairs.tsv", "from_": specimen / "base", "output": output}
    job |= {"batch_tokens": 120, "steps": 8, "resume": True}
    after_step(6, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(**job)
    run_file = RunFolder(output).checkpoints()[-1] / "seqloom_run.json"
    assert json.loads(run_file.read_bytes())["format"] == FORMAT
    result = seqloom.train(**job)
    record = json.loads((output / "training_record.json").read_bytes())
    assert record["pairs"] + result.scores["pairs"] == len(rows)
    assert seqloom.train(**job).steps == 8  # and once more, when it is finished


@pytest.mark.parametrize(
    ("version", "name", "titles", "valid"),
    [
        (2, "a.csv", None, False),  # asked about now
        (4, "a.xlsx", None, True),
        (4, "a.csv", ("Term", "Definition", "German"), True),  # read otherwise now
        (4, "a.xlsx", ("Term [en]", "Description [en]", "Term [de]"), False),
    ],
)
def test_a_run_that_took_the_first_two_of_three_columns_keeps_them(
    version, name, titles, valid, tmp_path, caplog
):
    specimen = specimen_of(version)
    output = shutil.copytree(specimen / "run", tmp_path / "run")
    pairs = [line.split("\t") for line in (specimen / "pairs.tsv").read_text("utf-8").splitlines()]
    rows = [titles] * bool(titles) + [(*pair, pair[1][::-1]) for pair in pairs]
    file = tmp_path / name
    file.write_bytes(as_workbook(rows) if name == "a.xlsx" else as_table(rows).encode())
    digest = hashlib.sha256(json.dumps(list(zip(*rows, strict=True))[:2]).encode()).hexdigest()
    run_file = RunFolder(output).checkpoints()[-1] / "seqloom_run.json"
    stored = json.loads(run_file.read_bytes())
    stored["identity"] |= {"pairs": digest, "validation": digest if valid else None}
    run_file.write_text(json.dumps(stored))

    job = {"from_": specimen / "base", "output": output, "batch_tokens": 120, "steps": 8}
    job |= {"resume": True, "valid": file if valid else None}
    with pytest.raises(seqloom.InputError, match="other training pairs"):
        seqloom.train(file, **job, source=1, target=3)
    result = seqloom.train(file, **job)
    assert {(s.source, s.reference) for s in result.samples} <= {tuple(row[:2]) for row in rows}
    assert "continues with the columns and rows that it began with" in caplog.text
