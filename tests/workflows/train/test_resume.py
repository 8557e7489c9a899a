"""A run that is stopped, killed or fails loses nothing."""

import hashlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close
from transformers import AutoModel

import seqloom
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.migrations import as_read_then
from seqloom.training.run.recipe_trainer import RecipeTrainer
from seqloom.training.schedule import Budget
from tests.support.helpers import ROOT, names_in, small_model_folder, word_pairs, write_pairs

OFTEN = {"checkpoint_seconds": 1e-6}


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell's background job starts with it ignored, which `train` respects."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="module")
def job(tokenizer, tmp_path_factory):
    """Two batches an epoch, with dropout."""
    folder = tmp_path_factory.mktemp("job")
    return {
        "file": write_pairs(folder / "pairs.tsv", word_pairs(40)),
        "from_": small_model_folder(folder / "base", tokenizer, dropout=0.2),
        "batch_tokens": 120,
        "steps": 14,
    }


@pytest.fixture(scope="module")
def unbroken(job, tmp_path_factory):
    return seqloom.train(**job, output=tmp_path_factory.mktemp("unbroken")).output


@pytest.fixture
def after_step(monkeypatch):
    """Has something happen once, after a step and before its checkpoint."""
    plans, original = {}, Budget.on_step_end

    def on_step_end(self, args, state, control, **given):
        plans.pop(state.global_step, lambda _: None)(given["model"])
        original(self, args, state, control)

    monkeypatch.setattr(Budget, "on_step_end", on_step_end)
    return plans.__setitem__


@pytest.fixture
def stopped(job, tmp_path, after_step):
    after_step(4, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(**job, output=tmp_path / "m")
    return tmp_path / "m"


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def saved_steps(folder):
    return [int(found.name.split("-")[1]) for found in RunFolder(folder).checkpoints()]


def flags(job, output):
    named = {key: value for key, value in job.items() if key != "file"} | {"output": output}
    pairs = ((f"--{key.rstrip('_').replace('_', '-')}", value) for key, value in named.items())
    return ["train", str(job["file"]), *(str(part) for pair in pairs for part in pair), "--resume"]


def test_a_run_stopped_after_every_step_ends_with_the_same_weights(
    job, unbroken, tmp_path, cli, after_step
):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    for step in range(1, 15):
        number = (signal.SIGINT, signal.SIGTERM)[step % 2]
        after_step(step, lambda _, number=number: signal.raise_signal(number))
        status, out, err = cli(*flags(job, tmp_path))
        assert (status, out) == (128 + number, "")
        assert ("starts afresh" if step == 1 else f"Going on from step {step - 1}.") in err
        assert f"saved at step {step}. To go on, run the same command with --resume" in err
    assert saved_steps(tmp_path) == [13, 14]
    assert cli(*flags(job, tmp_path))[0] == 0
    assert weights(tmp_path) == weights(unbroken)
    assert names_in(tmp_path) == names_in(unbroken)
    assert json.loads((tmp_path / "training_record.json").read_bytes())["run"]["epochs"] > 2
    assert handlers == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]


@pytest.mark.parametrize("lora", [False, True])
def test_fine_tuning_a_stock_model_resumes_bit_for_bit(
    lora, job, stock_model, tmp_path, after_step
):
    job = job | {"from_": stock_model("marian"), "lora": lora, "target_language": "de", "steps": 6}
    whole = seqloom.train(**job, output=tmp_path / "whole")
    after_step(3, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(**job, output=tmp_path / "m")
    job |= {"output": tmp_path / "m", "resume": True}
    with pytest.raises(seqloom.InputError, match=r"had --lora\." if lora else "had no --lora"):
        seqloom.train(**job | {"lora": not lora})
    with pytest.raises(seqloom.InputError, match="other languages or another prefix"):
        seqloom.train(**job | {"target_language": "fr"})
    resumed = seqloom.train(**job)
    assert weights(resumed.output) == weights(whole.output)
    assert resumed.scores_before["chrf"] == whole.scores_before["chrf"]


def test_a_run_without_a_budget_stops_and_keeps_its_best_model_even_if_resumed(
    job, tmp_path, after_step, monkeypatch
):
    monkeypatch.setattr("seqloom.training.schedule.FEWEST_STEPS_APART", 1)
    monkeypatch.setattr("seqloom.training.schedule.WARM_UP_STEPS", 1)
    # Validating on another language, the loss soon rises.
    other = write_pairs(tmp_path / "other.tsv", [("red cat", "red cat"), ("one dog", "one dog")])
    job = job | {"steps": None, "valid": other, "learning_rate": 0.05}
    whole = seqloom.train(**job, output=tmp_path / "whole")
    record = json.loads((whole.output / "training_record.json").read_bytes())
    losses = {e["step"]: e["eval_loss"] for e in record["run"]["history"] if "eval_loss" in e}
    best = min(losses, key=losses.get)
    assert record["kept_step"] == best
    assert whole.steps == 1.5 * (best + 4 * record["recipe"]["epoch_steps"])
    assert f"of step {best}, where" in (whole.output / "README.md").read_text("utf-8")

    for step in (best, best + 7, whole.steps - 4):
        after_step(step, lambda _: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            seqloom.train(**job, output=tmp_path / "m", resume=True, **OFTEN)
        if step == best:
            best_weights = weights(RunFolder(tmp_path / "m").checkpoints()[-1])
    assert len(saved_steps(tmp_path / "m")) <= 4
    resumed = seqloom.train(**job, output=tmp_path / "m", resume=True)
    assert weights(resumed.output) == weights(whole.output) == best_weights
    again = json.loads((resumed.output / "training_record.json").read_bytes())["run"]["history"]
    assert {e["step"]: e["eval_loss"] for e in again if "eval_loss" in e} == losses


def test_a_kill_during_a_save_changes_no_weight(job, tmp_path):
    fresh = {"file": job["file"], "batch_tokens": 120, "steps": 10}
    command = [sys.executable, "-m", "seqloom", *flags(fresh | OFTEN, tmp_path / "m")]
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    half_written = RunFolder(tmp_path / "m").scratch / "checkpoint-4"
    with subprocess.Popen(command, env=os.environ | threads) as process:
        while process.poll() is None and not half_written.exists():
            time.sleep(0.001)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert saved_steps(tmp_path / "m")
    seqloom.train(**fresh, output=tmp_path / "m", resume=True)
    assert weights(tmp_path / "m") == weights(seqloom.train(**fresh, output=tmp_path / "n").output)


def test_a_timed_run_goes_on_with_the_time_it_had_left(job, tmp_path, after_step, monkeypatch):
    begun = []  # a step takes ten seconds
    monkeypatch.setattr(Budget, "on_step_begin", lambda *_, **__: begun.append(None))
    clock = SimpleNamespace(monotonic=lambda: 10 * len(begun))
    monkeypatch.setattr("seqloom.training.schedule.time", clock)
    timed, seen = job | {"steps": None, "minutes": 2, "checkpoint_seconds": 30}, []
    unbroken = seqloom.train(**timed, output=tmp_path / "unbroken")
    after_step(8, lambda _: seen.extend(saved_steps(tmp_path / "m")) or sys.exit())
    with pytest.raises(SystemExit):
        seqloom.train(**timed, output=tmp_path / "m")
    resumed = seqloom.train(**timed, output=tmp_path / "m", resume=True)
    assert (seen, resumed.steps) == ([3, 6], 12)
    assert weights(resumed.output) == weights(unbroken.output)


def test_resuming_a_finished_run_touches_nothing(job, unbroken, cli):
    def times():
        return {file: file.stat().st_mtime_ns for file in (unbroken, *unbroken.iterdir())}

    before = times()
    status, out, err = cli(*flags(job, unbroken))
    assert (status, times()) == (0, before)
    assert "nothing to do" in err
    assert "BLEU" in out
    assert "had --steps 14, not 15" in cli(*flags(job | {"steps": 15}, unbroken))[2]
    assert "no known run" in cli(*flags(job, job["from_"]))[2]


def test_another_run_is_refused_by_its_difference(job, stopped, tokenizer, tmp_path):
    other = write_pairs(tmp_path / "other.tsv", word_pairs(41))
    for change, message in (
        ({"file": other}, "had other training pairs"),
        ({"valid": other}, "had other validation pairs"),
        ({"from_": small_model_folder(tmp_path / "b", tokenizer, seed=1)}, "had another --from"),
        ({"seed": 3, "dropout": 0.1}, "had no --dropout; --seed 0, not 3"),
        ({"batch_tokens": None}, r"had --batch-tokens 120\."),
        ({"resume": False}, "holds an unfinished run. Go on with seqloom train --resume"),
    ):
        with pytest.raises(seqloom.InputError, match=message):
            seqloom.train(**job | {"resume": True} | change, output=stopped)
    assert saved_steps(stopped) == [4]


def test_files_may_move_and_the_cards_words_may_change(job, stopped, unbroken, tmp_path):
    moved = {"file": shutil.copy(job["file"], tmp_path), "output": stopped.rename(tmp_path / "n")}
    result = seqloom.train(**job | moved, resume=True, license="mit")
    assert weights(result.output) == weights(unbroken)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_each_format_resumes_to_the_weights_it_was_heading_for(version, tmp_path, monkeypatch):
    monkeypatch.setattr("seqloom.training.recipe.training_precision", lambda _: "fp32")
    specimen = ROOT / "tests" / "checkpoints" / f"unfinished-{version}"
    output = shutil.copytree(specimen / "run", tmp_path / "run")
    assert saved_steps(output) == [4]
    job = {"from_": specimen / "base", "batch_tokens": 120, "steps": 8, "lora": version == 3}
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

    def resumed(began, file=file):
        pairs = as_read_then(now, [file], began, "pairs", (None, None))
        return [(pair["source"], pair["target"]) for pair in pairs]

    assert resumed({"pairs": digest}) == then
    assert resumed({"pairs": "of other pairs"}) == rows[1::2]
    for other in (now, tmp_path, "user/name"):
        assert resumed({"pairs": digest}, other) == rows[1::2]


def test_a_run_that_merged_two_pairs_at_a_quotation_keeps_them_so(tmp_path):
    file = write_pairs(tmp_path / "a.tsv", [('"Go.', "Geh."), ('Now."', "Jetzt."), ("dog", "Hund")])
    then = [["Go.\tGeh.\nNow.", "dog"], ["Jetzt.", "Hund"]]
    began = {"pairs": hashlib.sha256(json.dumps(then).encode()).hexdigest()}
    pairs = as_read_then(seqloom.read_pairs(file), [file], began, "pairs", (None, None))
    assert [pairs["source"][:], pairs["target"][:]] == then


def test_a_checkpoint_with_a_file_cut_or_missing_is_named(job, stopped):
    (checkpoint,) = RunFolder(stopped).checkpoints()
    for name in ("seqloom_run.json", "optimizer.pt", "rng_state.pth", "model.safetensors"):
        file = checkpoint / name
        whole = file.read_bytes()
        for damage in (partial(file.write_bytes, whole[:100]), file.unlink):
            damage()
            with pytest.raises(seqloom.InputError, match="checkpoint-4 is damaged"):
                seqloom.train(**job, output=stopped, resume=True)
        file.write_bytes(whole)


def test_a_run_outlives_the_model_it_started_from(job, stopped, unbroken, tmp_path, caplog):
    seqloom.train(**job | {"from_": tmp_path / "gone"}, output=stopped, resume=True)
    assert "gone no longer loads" in caplog.text
    assert weights(seqloom.train(**job, output=stopped, resume=True).output) == weights(unbroken)


def test_an_interrupted_demo_leaves_nothing_to_resume(tmp_path, after_step, cli):
    after_step(1, lambda _: signal.raise_signal(signal.SIGTERM))
    status, _, err = cli("demo", "--output", tmp_path)
    assert (status, err.splitlines()[-1], names_in(tmp_path)) == (
        143,
        "seqloom: interrupted.",
        set(),
    )


@pytest.mark.parametrize("room", [100, 60_000, 100_000])  # for no code, no weights, no optimiser
def test_a_full_disk_keeps_the_last_checkpoint(job, unbroken, tmp_path, monkeypatch, room):
    limits, save = resource.getrlimit(resource.RLIMIT_FSIZE), RecipeTrainer._save_checkpoint

    def save_with_little_room(self, *arguments):
        if self.state.global_step == 3:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            save(self, *arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    with monkeypatch.context() as patch:
        patch.setattr(RecipeTrainer, "_save_checkpoint", save_with_little_room)
        with pytest.raises(seqloom.InputError, match=r"Can't save in .* Make room, .* --resume"):
            seqloom.train(**job, **OFTEN, output=tmp_path)
    assert saved_steps(tmp_path) == [1, 2]
    assert weights(seqloom.train(**job, output=tmp_path, resume=True).output) == weights(unbroken)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda _: torch.empty(2**60, dtype=torch.int8), "Out of memory.* lower --batch-tokens"),
        (lambda model: model.encoder.norm.weight.data.fill_(torch.nan), "lower --learning-rate"),
    ],
)
def test_a_failure_names_the_last_good_checkpoint(job, tmp_path, after_step, mishap, message):
    after_step(4, mishap)  # a step without validation, so no loss shows it
    with pytest.raises(seqloom.InputError, match=f"{message}.*--from .*checkpoint-3 "):
        seqloom.train(**job | OFTEN | {"steps": 100}, output=tmp_path)
    model = AutoModel.from_pretrained(RunFolder(tmp_path).checkpoints()[-1])
    assert all(parameter.isfinite().all() for parameter in model.parameters())
