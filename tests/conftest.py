# ruff: noqa: E402
import os
import tempfile

from tests.support.stand_in_hub import StandInHub

# Before any Hugging Face import: no test may reach the network, or the user's token and cache.
HUB, HOME = StandInHub(), tempfile.TemporaryDirectory()
for name in [name for name in os.environ if name.startswith(("HF_", "HUGGING", "SEQLOOM_"))]:
    del os.environ[name]
os.environ |= {
    "HF_HUB_OFFLINE": "1",
    "HF_ENDPOINT": HUB.url,
    "HF_HOME": HOME.name,
    "HF_HUB_DISABLE_XET": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "SEQLOOM_CACHE": f"{HOME.name}/seqloom",
    "no_proxy": "127.0.0.1",
}

import gc
import io
import logging
import sys
from functools import cache

import pytest
from datasets import Dataset
from huggingface_hub import constants

import seqloom
from benchmarks.support.random_models import save_random_model
from seqloom.cli import main
from seqloom.training.schedule import Budget
from seqloom.training.tokenizer import train_tokenizer
from tests.support.helpers import word_pairs, write_pairs


@pytest.fixture(autouse=True, scope="module")
def quick_garbage_collection():
    """Training starts with a full collection, which is slow if it visits all imported modules."""
    gc.freeze()


@pytest.fixture(scope="session")
def tokenizer():
    sources, targets = zip(*word_pairs(200), strict=True)
    return train_tokenizer(Dataset.from_dict({"source": sources, "target": targets}), 400, 32)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The result of `train` on the first 2,000 toy pairs."""
    folder = tmp_path_factory.mktemp("trained")
    file = write_pairs(folder / "pairs.tsv", word_pairs(2000))
    return seqloom.train(file, output=folder / "model", steps=250, batch_tokens=300, dropout=0.0)


@pytest.fixture(scope="session")
def stock_model(tmp_path_factory):
    """Gives the folder of a small random model of a stock family."""
    root, texts = tmp_path_factory.mktemp("stock"), [t for pair in word_pairs(200) for t in pair]
    return cache(lambda family: save_random_model(family, root / family, texts))


@pytest.fixture(scope="session")
def unseen():
    return word_pairs(2060)[2000:]


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command, and returns its status, its output and its errors."""
    monkeypatch.setattr(logging.getLogger("seqloom"), "handlers", [])

    def cli(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return cli


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """An empty stand-in for the Hub, with a user logged in and nothing cached."""
    HUB.reset()
    for name, value in (("HF_HUB_OFFLINE", False), ("HF_HUB_CACHE", str(tmp_path / "hub-cache"))):
        monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv(name, value or "0")
    monkeypatch.setenv("HF_TOKEN", HUB.TOKEN)
    return HUB


@pytest.fixture
def after_step(monkeypatch):
    """`after_step(n, action)` calls `action(model)` once, after step n and before its save."""
    actions, original = {}, Budget.on_step_end

    def on_step_end(self, args, state, control, **kwargs):
        actions.pop(state.global_step, lambda _: None)(kwargs["model"])
        original(self, args, state, control)

    monkeypatch.setattr(Budget, "on_step_end", on_step_end)
    return actions.__setitem__
