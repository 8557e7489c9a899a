"""The arguments of `train` reach the run, and bad ones are refused."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import seqloom
from seqloom.cli.messages import with_flags
from seqloom.training.run.fingerprint import check_same_run
from seqloom.training.run.options import TrainOptions


def test_every_argument_reaches_the_option_of_its_name(monkeypatch):
    monkeypatch.setattr("seqloom.workflows.train.command.run_training", dataclasses.asdict)
    monkeypatch.setattr(TrainOptions, "__post_init__", lambda _: None)
    given = {name: name for name in inspect.signature(seqloom.train).parameters}
    options = seqloom.train(**given)
    files = [given.pop("file"), given.pop("target_file")]
    converted = {
        "add": [["add"]],
        "output": Path("output"),
        "valid": ["valid"],
        "report_to": ("report_to",),
    }
    assert options == given | converted | {"files": files}


def test_the_options_have_the_defaults_of_the_function(monkeypatch):
    monkeypatch.setattr("seqloom.workflows.train.command.run_training", lambda options: options)
    defaults = TrainOptions(files=["pairs.tsv"], output=Path("model"), valid=[])
    assert seqloom.train("pairs.tsv", output="model") == defaults


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"minutes": 1, "steps": 1}, "--minutes and --steps"),
        ({"from_": "model", "preset": "tiny"}, "--from and --preset"),
        ({"lora": True}, "--lora is for fine-tuning"),
        ({"minutes": float("nan")}, "--minutes must be .* nan"),
        ({"steps": 0}, "--steps must be .* 0"),
        ({"learning_rate": 1e300}, "--learning-rate must be above 0 and at most 1"),
        ({"seed": -1}, "--seed"),
        ({"preset": "huge"}, "mini, tiny, small, base, big"),
        ({"report_to": "tensorbored"}, "--report-to tensorbored is not .*tensorboard"),
        ({"vocab_size": 100}, "--vocab-size must be from 275"),
        ({"valid": ["a", "b", "c"]}, "one file or two"),
        ({"valid": "missing.tsv"}, "Can't read missing.tsv"),
        ({"tokenizer": "/missing/tokenizer.json"}, "Can't load a tokenizer"),
        ({"target_file": "targets", "source": 2}, "columns of one file"),
    ],
)
def test_a_bad_setting_is_refused_and_leaves_no_folder(file, tmp_path, settings, message):
    with pytest.raises(seqloom.InputError) as refused:
        seqloom.train(file, output=tmp_path / "m", **settings)
    assert re.search(message, with_flags(refused.value))
    assert "--" not in str(refused.value)
    assert not (tmp_path / "m").exists()


def test_with_memory_is_fixed_on_resume_and_absent_from_earlier_runs(tmp_path):
    plain, with_memory = (
        TrainOptions(files=["a.tsv"], output=tmp_path, valid=[], with_memory=on).fixed_on_resume()
        for on in (False, True)
    )
    earlier = {name: value for name, value in plain.items() if name != "with_memory"}
    check_same_run(tmp_path, earlier, plain)
    with pytest.raises(seqloom.InputError, match="had no `with_memory`"):
        check_same_run(tmp_path, earlier, with_memory)
