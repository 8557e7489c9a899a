"""Choosing the device. The accelerators here are mocks, so a step that used one would fail."""

from types import SimpleNamespace

import pytest
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState

import seqloom
from seqloom.common.devices import best_device, choose_device
from seqloom.training.distributed import join_processes
from seqloom.training.run.recipe_trainer import _arguments
from tests.support.helpers import word_pairs, write_pairs


def pretend(monkeypatch, kind):
    monkeypatch.setattr("seqloom.common.devices._accelerator", lambda: torch.device(kind))


@pytest.fixture(params=["train", "fine-tune", "translate", "evaluate", "attention", "demo"])
def command(request, trained, tmp_path, monkeypatch):
    monkeypatch.setattr("seqloom.workflows.demo.synthetic_pairs", lambda _: word_pairs(24))
    monkeypatch.setattr("seqloom.workflows.demo.UNSEEN", 2)
    file, model = write_pairs(tmp_path / "pairs.tsv", word_pairs(8)), trained.output
    train = ["train", file, "--steps", 1, "--output", tmp_path / "m"]
    return {
        "train": train,
        "fine-tune": [*train, "--from", model],
        "translate": ["translate", model],
        "evaluate": ["evaluate", model, file, "--against", model],
        "attention": ["attention", model, "big dog", "--output", tmp_path / "a.html"],
        "demo": ["demo", "--minutes", 0.001],
    }[request.param]


def test_a_command_keeps_to_the_device_that_it_is_given(command, cli, monkeypatch):
    pretend(monkeypatch, "meta")
    status, _, err = cli(*command, "--device", "gpu")
    assert (status, err.count("\n")) == (1, 1)
    assert "--device gpu can't be used here. Give cpu or meta." in err
    status, _, err = cli(*command, "--device", "cpu", stdin="big dog")
    assert status == 0, err


def test_score_keeps_to_the_device_that_it_is_given(trained, monkeypatch):
    expected = seqloom.score(trained.output, "big dog", "Hund groß")
    pretend(monkeypatch, "meta")
    assert seqloom.score(trained.output, "big dog", "Hund groß", device="cpu") == expected


@pytest.mark.parametrize(("found", "default"), [("cuda", "cuda"), ("xpu", "xpu"), ("mps", "cpu")])
def test_apples_gpu_is_offered_but_not_the_default(found, default, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device(found))
    assert best_device().type == default
    with pytest.raises(seqloom.InputError, match=f"Give cpu or {found}"):
        choose_device("gpu")


def test_trainer_and_accelerate_stay_on_the_second_gpu(monkeypatch, tmp_path, request):
    selected = [0]
    monkeypatch.setattr("seqloom.training.distributed.choose_device", torch.device)
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
    monkeypatch.setattr(torch.accelerator, "set_device_index", selected.append)
    monkeypatch.setattr(torch.accelerator, "current_device_index", lambda: selected[-1])
    request.addfinalizer(lambda: AcceleratorState._reset_state(reset_partial_state=True))
    device = join_processes("cuda:1")
    rates = dict.fromkeys(("learning_rate", "weight_decay", "label_smoothing"), 0.1)
    recipe = SimpleNamespace(device="cuda", precision="fp32", steps=1, seed=0, processes=1, **rates)
    assert _arguments(recipe, str(tmp_path), 1, ()).device == Accelerator().device == device
    assert selected == [0, 1, 1]


def test_under_a_launcher_no_process_can_name_its_gpu(monkeypatch):
    pretend(monkeypatch, "cuda")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(seqloom.InputError, match=r"each process takes its own. Give cpu or cuda\."):
        join_processes("cuda:1")
