"""The rules that docs/training.md states."""

from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset
from transformers import TrainerControl, TrainerState

from seqloom.training.fresh_model import choose_preset
from seqloom.training.recipe import choose_recipe
from seqloom.training.schedule import Budget, Plateau, dropout_after
from tests.support.helpers import random_model, small_config

OPEN = dict.fromkeys("steps minutes epochs batch_tokens learning_rate dropout from_ lora".split())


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
    recipe = choose_recipe(
        examples, SimpleNamespace(config=small_config(d_model=width)), OPEN | {"seed": 0} | given
    )
    assert (recipe.batch_tokens, recipe.learning_rate, recipe.rising_dropout) == expected


@pytest.mark.parametrize(
    ("converted_from", "lora", "expected"),
    [
        (None, False, ("muon", 0.001, 2000)),
        (None, True, ("adamw", 0.002, 2000)),
        ("t5", False, ("adamw", 0.0004, 500)),
    ],
)
def test_fine_tuning_follows_the_origin_and_the_size_of_the_weights(
    converted_from, lora, expected, monkeypatch
):
    monkeypatch.setattr("seqloom.training.recipe.best_device", lambda: torch.device("cpu"))
    model = random_model(converted_from=converted_from)
    for parameter in model.parameters():
        parameter.data.fill_(-0.4)
    examples = Dataset.from_dict({"input_ids": [[5] * 100] * 5000, "labels": [[5]] * 5000})
    recipe = choose_recipe(examples, model, OPEN | {"seed": 0, "from_": "model", "lora": lora})
    assert (recipe.optimizer, recipe.learning_rate, recipe.batch_tokens) == expected


def timed_run(monkeypatch, validation=0, save=0):
    """Each step's orders in a run of 6,000 seconds, in which a step takes one."""
    clock, budget, orders = SimpleNamespace(now=0), Budget(None, 6000, 120), []
    clock.monotonic = lambda: clock.now
    monkeypatch.setattr("seqloom.training.schedule.time", clock)
    budget.on_train_begin()
    while budget.progress < 1:
        clock.now += 1
        budget.on_step_end(None, TrainerState(), control := TrainerControl())
        orders.append(control)
        if control.should_evaluate:
            clock.now += validation
            budget.on_evaluate(None, TrainerState(), control)
        if control.should_save:
            clock.now += save
            budget.on_save()
    return orders


def test_a_slow_disk_leaves_the_whole_interval_for_training(monkeypatch):
    saves = [order.should_save for order in timed_run(monkeypatch, save=100)]
    assert [step for step, saved in enumerate(saves, 1) if saved][:3] == [120, 240, 360]


@pytest.mark.parametrize(("cost", "count"), [(2, 10), (250, 4)])
def test_a_timed_run_skips_validations_that_would_eat_its_time(cost, count, monkeypatch):
    validated = [order.should_evaluate for order in timed_run(monkeypatch, validation=cost)]
    assert (sum(validated), validated[-1]) == (count, True)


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
