"""A stopped run resumes exactly, and only with the same inputs and options."""

import json
import shutil
import signal
import sys
from types import SimpleNamespace

import pytest

import seqloom
from seqloom import SeqloomTrainer
from seqloom.training.run.folder import RunFolder
from seqloom.training.schedule import Budget
from tests.support.helpers import names_in, small_model_folder, word_pairs, write_pairs
from tests.support.runs import SAVE_EVERY_STEP, resume_command, saved_steps, weights


def test_a_run_stopped_after_every_step_ends_with_the_same_weights(
    job, uninterrupted, tmp_path, cli, after_step
):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    for step in range(1, 15):
        number = (signal.SIGINT, signal.SIGTERM)[step % 2]
        after_step(step, lambda _, number=number: signal.raise_signal(number))
        status, out, err = cli(*resume_command(job, tmp_path))
        assert (status, out) == (128 + number, "")
        assert (
            "starts from the beginning" if step == 1 else f"Resuming from step {step - 1}."
        ) in err
        assert f"saved at step {step}. To continue, run the same command with --resume" in err
    assert saved_steps(tmp_path) == [13, 14]
    assert cli(*resume_command(job, tmp_path))[0] == 0
    assert weights(tmp_path) == weights(uninterrupted)
    assert names_in(tmp_path) == names_in(uninterrupted)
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
    with pytest.raises(seqloom.InputError, match=r"had `lora=True`\." if lora else "had no `lora`"):
        seqloom.train(**job | {"lora": not lora})
    with pytest.raises(seqloom.InputError, match="other languages or another prefix"):
        seqloom.train(**job | {"target_language": "fr"})
    resumed = seqloom.train(**job)
    assert weights(resumed.output) == weights(whole.output)
    assert resumed.scores_before["chrf"] == whole.scores_before["chrf"]


def test_a_run_without_a_budget_stops_and_keeps_its_best_model_even_if_resumed(
    job, tmp_path, after_step, monkeypatch
):
    monkeypatch.setattr("seqloom.training.schedule.MIN_VALIDATION_INTERVAL", 1)
    monkeypatch.setattr("seqloom.training.schedule.WARMUP_STEPS", 1)
    evaluation_loop = SeqloomTrainer.evaluation_loop

    def best_at_step_4(trainer, *args, **kwargs):
        output = evaluation_loop(trainer, *args, **kwargs)
        output.metrics["eval_loss"] += abs(trainer.state.global_step - 4)
        return output

    monkeypatch.setattr(SeqloomTrainer, "evaluation_loop", best_at_step_4)
    job = job | {"steps": None, "batch_tokens": 300}
    job["file"] = write_pairs(tmp_path / "many.tsv", word_pairs(120))  # too many for corrections
    whole = seqloom.train(**job, output=tmp_path / "whole")
    record = json.loads((whole.output / "training_record.json").read_bytes())
    losses = {e["step"]: e["eval_loss"] for e in record["run"]["history"] if "eval_loss" in e}
    best = min(losses, key=losses.get)
    assert record["kept_step"] == best == 4
    assert whole.steps == 1.5 * (best + 4 * record["recipe"]["epoch_steps"])
    assert f"of step {best}, where" in (whole.output / "README.md").read_text("utf-8")

    for step in (best, best + 7, whole.steps - 4):
        after_step(step, lambda _: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            seqloom.train(**job, output=tmp_path / "m", resume=True, **SAVE_EVERY_STEP)
        if step == best:
            best_weights = weights(RunFolder(tmp_path / "m").checkpoints()[-1])
    assert len(saved_steps(tmp_path / "m")) <= 4
    resumed = seqloom.train(**job, output=tmp_path / "m", resume=True)
    assert weights(resumed.output) == weights(whole.output) == best_weights
    again = json.loads((resumed.output / "training_record.json").read_bytes())["run"]["history"]
    assert {e["step"]: e["eval_loss"] for e in again if "eval_loss" in e} == losses


def test_a_timed_run_continues_with_the_time_it_had_left(job, tmp_path, after_step, monkeypatch):
    begun = []  # a step takes ten seconds
    monkeypatch.setattr(Budget, "on_step_begin", lambda *_, **__: begun.append(None))
    clock = SimpleNamespace(monotonic=lambda: 10 * len(begun))
    monkeypatch.setattr("seqloom.training.schedule.time", clock)
    # On a busy machine it would change its number of threads, and so the weights' last bits.
    monkeypatch.setattr("seqloom.training.run.busy_cores._INTERVAL", float("inf"))
    timed, seen = job | {"steps": None, "minutes": 2, "checkpoint_seconds": 30}, []
    uninterrupted = seqloom.train(**timed, output=tmp_path / "uninterrupted")
    after_step(8, lambda _: seen.extend(saved_steps(tmp_path / "m")) or sys.exit())
    with pytest.raises(SystemExit):
        seqloom.train(**timed, output=tmp_path / "m")
    resumed = seqloom.train(**timed, output=tmp_path / "m", resume=True)
    assert (seen, resumed.steps) == ([3, 6], 12)
    assert weights(resumed.output) == weights(uninterrupted.output)


def test_resuming_a_finished_run_touches_nothing(job, uninterrupted, cli):
    def times():
        return {file: file.stat().st_mtime_ns for file in (uninterrupted, *uninterrupted.iterdir())}

    before = times()
    status, out, err = cli(*resume_command(job, uninterrupted))
    assert (status, times()) == (0, before)
    assert "nothing to do" in err
    assert "BLEU" in out
    assert "had --steps 14, not 15" in cli(*resume_command(job | {"steps": 15}, uninterrupted))[2]
    assert "no known run" in cli(*resume_command(job, job["from_"]))[2]


def test_a_different_run_is_refused_and_the_difference_is_named(
    job, stopped, tokenizer, tmp_path, cli
):
    other = write_pairs(tmp_path / "other.tsv", word_pairs(41))
    for change, message in (
        ({"file": other}, "had other training pairs"),
        ({"valid": other}, "had other validation pairs"),
        ({"from_": small_model_folder(tmp_path / "b", tokenizer, seed=1)}, "had another --from"),
        ({"seed": 3, "dropout": 0.1}, "had no --dropout; --seed 0, not 3"),
        ({"batch_tokens": None}, "had --batch-tokens 120."),
        ({"source": 2, "target": 1}, "had other training pairs"),
    ):
        status, _, err = cli(*resume_command(job | change, stopped))
        assert status == 1
        assert message in err
    with pytest.raises(seqloom.InputError, match=r"holds an unfinished run.* with `resume=True`"):
        seqloom.train(**job, output=stopped)
    assert saved_steps(stopped) == [4]


def test_files_may_move_and_the_card_options_may_change(job, stopped, uninterrupted, tmp_path):
    moved = {"file": shutil.copy(job["file"], tmp_path), "output": stopped.rename(tmp_path / "n")}
    result = seqloom.train(**job | moved, resume=True, license="mit")
    assert weights(result.output) == weights(uninterrupted)


def test_a_run_resumes_when_its_base_model_is_gone(job, stopped, uninterrupted, tmp_path, caplog):
    seqloom.train(**job | {"from_": tmp_path / "gone"}, output=stopped, resume=True)
    assert "gone no longer loads" in caplog.text
    assert weights(seqloom.train(**job, output=stopped, resume=True).output) == weights(
        uninterrupted
    )


def test_an_interrupted_demo_leaves_nothing_to_resume(tmp_path, after_step, cli, monkeypatch):
    monkeypatch.setattr("seqloom.workflows.demo.synthetic_pairs", lambda _: word_pairs(340))
    after_step(1, lambda _: signal.raise_signal(signal.SIGTERM))
    status, _, err = cli("demo", "--output", tmp_path)
    assert (status, err.splitlines()[-1], names_in(tmp_path)) == (
        143,
        "seqloom: interrupted.",
        set(),
    )


def test_a_run_on_a_folder_with_an_added_corpus_resumes(job, tmp_path, after_step):
    pairs, folder = word_pairs(40), tmp_path / "corpus"
    folder.mkdir()
    entries = (f'msgctxt "c"\nmsgid "{a}"\nmsgstr "{b}"\n' for a, b in pairs[:20])
    (folder / "de.po").write_text("".join(entries), encoding="utf-8")
    added = write_pairs(tmp_path / "more.tsv", pairs[20:])
    # The output lies inside the corpus, as with `train .`
    run = job | {"file": folder, "add": [added], "steps": 4, "output": folder / "m", "resume": True}
    whole = seqloom.train(**job | {"steps": 4}, output=tmp_path / "whole")
    after_step(2, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(**run)
    with pytest.raises(seqloom.InputError, match="other training pairs"):
        seqloom.train(**run | {"add": []})
    assert weights(seqloom.train(**run).output) == weights(whole.output)
