"""Batches that are prepared in other processes, as on an accelerator, change no weight."""

import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

import seqloom
from seqloom.training.augment.real_text import RealTextCollator
from seqloom.training.run.batch_workers import loader_options, worker_count
from seqloom.training.schedule import Budget
from tests.support.helpers import word_pairs, write_pairs
from tests.support.runs import saved_steps, weights

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers")


def test_a_run_with_workers_survives_signals_to_all_and_resumes_bit_for_bit(
    tmp_path, monkeypatch, capfd, request
):
    pairs = [(f"{s.capitalize()}.", f"{t.capitalize()}.") for s, t in word_pairs(120)]
    job = {"file": write_pairs(tmp_path / "pairs.tsv", pairs), "normalize": True, "device": "cpu"}
    job |= {"batch_tokens": 60, "steps": 30, "dropout": 0.2}
    alone = seqloom.train(**job, output=tmp_path / "alone").output

    parent, augment, step_end = os.getpid(), RealTextCollator.__call__, Budget.on_step_end
    signals = {3: "INT", 17: "TERM"}  # in different epochs

    def in_a_worker(self, examples):
        assert os.getpid() != parent
        return augment(self, examples)

    def signal_all(self, args, state, control, **_):
        if name := signals.get(state.global_step):
            workers = multiprocessing.active_children()
            assert len(workers) == 2
            ids = " ".join(str(each.pid) for each in workers)
            subprocess.run(f"kill -{name} {ids} {parent}", shell=True, check=True)
            workers[0].join(0.5)
            assert all(each.is_alive() for each in workers)
        step_end(self, args, state, control)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    monkeypatch.setattr("seqloom.training.run.recipe_trainer.worker_count", lambda *_: 2)
    monkeypatch.setattr(RealTextCollator, "__call__", in_a_worker)
    monkeypatch.setattr(Budget, "on_step_end", signal_all)
    job |= {"output": tmp_path / "m", "resume": True}
    for step in signals:
        with pytest.raises(KeyboardInterrupt, match=f"saved at step {step}"):
            seqloom.train(**job)
        assert saved_steps(tmp_path / "m")[-1] == step
        assert not multiprocessing.active_children()
    assert weights(seqloom.train(**job).output) == weights(alone)
    errors = capfd.readouterr().err
    assert "Traceback" not in errors
    assert "forked" not in errors


def test_a_worker_ends_when_its_parent_terminates_it_or_dies():
    context = loader_options(1)["multiprocessing_context"]
    ready = context.Event()

    def wait():
        ready.set()
        signal.pause()

    (worker := context.Process(target=wait, daemon=True)).start()
    assert ready.wait(60)
    worker.terminate()
    worker.join(60)
    assert worker.exitcode == 0

    def start_and_die():
        context.Process(target=signal.pause).start()
        os._exit(0)

    reading, writing = multiprocessing.Pipe(duplex=False)
    multiprocessing.get_context("fork").Process(target=start_and_die).start()
    writing.close()
    assert reading.poll(60)  # the pipe ends when the orphan has closed its copy
    multiprocessing.active_children()  # reaps its parent


@pytest.mark.parametrize(
    ("device", "platform", "cores", "processes", "epoch_steps", "expected"),
    [
        ("cuda", "linux", 16, 1, 200, 4),
        ("cuda", "linux", 16, 8, 200, 1),
        ("cuda", "linux", 1, 2, 200, 0),
        ("cuda", "linux", 16, 1, 2, 0),
        ("cpu", "linux", 16, 1, 200, 0),
        ("mps", "darwin", 16, 1, 200, 0),
        ("cuda", "win32", 16, 1, 200, 0),
    ],
)
def test_workers_start_only_where_they_pay_and_can_fork(
    device, platform, cores, processes, epoch_steps, expected, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(os, "sched_getaffinity", lambda _: range(cores))
        patch.setenv("LOCAL_WORLD_SIZE", str(processes))
        assert worker_count(device, epoch_steps) == expected
