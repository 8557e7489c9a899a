import time
from types import SimpleNamespace

import pytest
import torch

import seqloom
from seqloom.training.run import busy_cores
from seqloom.training.run.busy_cores import BusyCores, Usage, read_usage
from tests.support.helpers import word_pairs, write_pairs


@pytest.fixture
def threads(monkeypatch):
    """The numbers of threads that were set, after the first 4."""
    counts = [4]
    monkeypatch.setattr(torch, "get_num_threads", lambda: counts[-1])
    monkeypatch.setattr(torch, "set_num_threads", counts.append)
    return counts


def run_with(loads, may_adapt, monkeypatch, cores=4):
    monkeypatch.setattr(busy_cores, "read_usage", lambda: Usage(0, cores, 0))
    watcher = BusyCores(may_adapt)
    with watcher.restoring_threads():
        for second in range(1, len(loads) + 1):
            watcher.update(Usage(second, cores, sum(loads[:second])))


def test_a_timed_run_uses_the_free_cores_and_takes_the_others_back(threads, monkeypatch, caplog):
    run_with([0, 0.3, 0.7, 1, 2.1, 4, 0, 1], True, monkeypatch)
    assert (threads, caplog.text) == ([4, 3, 2, 1, 4, 3, 4], "")


def test_spare_cores_take_the_other_programs(threads, monkeypatch, caplog):
    run_with([3] * 60, True, monkeypatch, cores=8)
    assert (threads, caplog.text) == ([4], "")


@pytest.mark.parametrize(
    ("may_adapt", "counts", "remedy"),
    [(True, [4, 3, 4], "train for longer"), (False, [4], "OMP_NUM_THREADS=3")],
)
def test_a_starved_run_says_so_once(may_adapt, counts, remedy, threads, monkeypatch, caplog):
    run_with([1] * 60, may_adapt, monkeypatch)
    assert (threads, caplog.text.count(remedy)) == (counts, 1)


@pytest.mark.parametrize(("priority", "counted"), [(0, 3), (10, 7)])
def test_work_at_a_low_priority_counts_only_for_a_run_at_one(priority, counted, monkeypatch):
    times = [SimpleNamespace(user=2, system=1, nice=4)]
    monkeypatch.setattr(busy_cores.psutil, "cpu_times", lambda percpu: times)
    monkeypatch.setattr(busy_cores.psutil.Process, "nice", lambda _: priority)
    monkeypatch.setattr(time, "process_time", lambda: 0)
    assert read_usage().by_others == counted


def test_our_own_work_is_not_taken_for_another_programs(monkeypatch):
    times = busy_cores.psutil.cpu_times(percpu=True)
    monkeypatch.setattr(busy_cores.psutil, "cpu_times", lambda percpu: times)
    monkeypatch.setattr(time, "process_time", iter([2.0, 5.0]).__next__)
    assert read_usage().by_others - read_usage().by_others == pytest.approx(3)


@pytest.mark.parametrize(
    ("budget", "counts"), [({"minutes": 0.01}, [4, 1, 4]), ({"steps": 3}, [4])]
)
def test_only_a_timed_run_changes_its_threads(budget, counts, threads, monkeypatch, tmp_path):
    monkeypatch.setattr(busy_cores, "_INTERVAL", 0)
    monkeypatch.setattr(busy_cores, "read_usage", lambda: Usage(t := time.monotonic(), 4, 3 * t))
    file = write_pairs(tmp_path / "pairs.tsv", word_pairs(40))
    seqloom.train(file, output=tmp_path / "model", device="cpu", **budget)
    assert threads == counts
