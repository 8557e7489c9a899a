"""The rules that docs/training.md states."""

import pytest
import torch
from datasets import Dataset

from seqloom.training.fresh_model import choose_preset
from seqloom.training.plateau import Plateau
from seqloom.training.recipe import choose_recipe
from seqloom.training.rising_dropout import dropout_after

OPEN = dict.fromkeys("steps minutes epochs batch_tokens learning_rate dropout from_".split())


@pytest.mark.parametrize(
    ("size", "minutes", "device", "preset"),
    [
        (4e5, 600, "cuda", "mini"),
        (4e6, 10, "cpu", "mini"),
        (4e6, None, "cpu", "tiny"),
        (4e8, None, "cpu", "tiny"),
        (4e7, 600, "cpu", "small"),
        (4e7, None, "cuda", "small"),
        (4e8, None, "cuda", "base"),
    ],
)
def test_the_preset_follows_the_corpus_and_the_time(size, minutes, device, preset):
    assert choose_preset(size, minutes, device) == preset


@pytest.mark.parametrize(
    ("rows", "width", "given", "expected"),
    [
        (50, 128, {}, (500, 0.005, True)),
        (5000, 128, {}, (2000, 0.01, True)),
        (5000, 512, {"minutes": 10}, (2000, 0.0025, True)),
        (5000, 128, {"minutes": 1}, (700, 0.0059, True)),
        (50, 128, {"batch_tokens": 9000, "dropout": 0.0}, (9000, 0.01, False)),
        (50, 128, {"learning_rate": 0.3}, (500, 0.3, True)),
        (50, 128, {"from_": "model"}, (500, 0.001, False)),
    ],
)
def test_batch_rate_and_dropout_follow_the_job_unless_given(
    rows, width, given, expected, monkeypatch
):
    monkeypatch.setattr("seqloom.training.recipe.best_device", lambda: torch.device("cpu"))
    examples = Dataset.from_dict({"input_ids": [[5] * 100] * rows, "labels": [[5]] * rows})
    recipe = choose_recipe(examples, width, OPEN | {"seed": 0} | given)
    assert (recipe.batch_tokens, recipe.learning_rate, recipe.rising_dropout) == expected


def test_dropout_rises_with_the_root_of_the_epochs():
    rates = [dropout_after(epochs) for epochs in (0, 1, 4, 9, 25, 49, 1000)]
    assert rates == [0, 0.04, 0.08, 0.12, 0.2, 0.28, 0.3]


def test_the_rate_falls_to_zero_after_four_validations_without_gain():
    plateau = Plateau(epoch_steps=100, save_interval=120)
    for step, loss in zip(range(100, 900, 100), (5, 4, 4.5, 3, 3.1, 2.999, 3.2, 3), strict=True):
        assert plateau.steps is None
        assert plateau.rate_factor(step) == 1
        plateau.validated(step, loss)
    plateau.validated(900, 1.0)
    assert plateau.steps == 1200
    rates = [plateau.rate_factor(step) for step in range(800, 1200)]
    assert rates == pytest.approx([(399.5 - step) / 400 for step in range(400)])
