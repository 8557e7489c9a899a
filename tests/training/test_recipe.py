"""The default hyperparameters that docs/training.md states."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset

from seqloom.training.fresh_model import choose_preset
from seqloom.training.little_data import LittleData
from seqloom.training.recipe import choose_recipe
from seqloom.training.run.options import TrainOptions
from tests.support.helpers import random_model, small_config

CPU = torch.device("cpu")


def options(**given):
    return TrainOptions(files=["pairs.tsv"], output=Path("model"), valid=[], **given)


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
def test_batch_rate_and_dropout_follow_the_job_unless_given(rows, width, given, expected):
    examples = Dataset.from_dict({"input_ids": [[5] * 100] * rows, "labels": [[5]] * rows})
    recipe = choose_recipe(
        examples, SimpleNamespace(config=small_config(d_model=width)), options(**given), CPU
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
def test_fine_tuning_follows_the_origin_and_the_size_of_the_weights(converted_from, lora, expected):
    model = random_model(converted_from=converted_from)
    for parameter in model.parameters():
        parameter.data.fill_(-0.4)
    examples = Dataset.from_dict({"input_ids": [[5] * 100] * 5000, "labels": [[5]] * 5000})
    recipe = choose_recipe(examples, model, options(from_="model", lora=lora), CPU)
    assert (recipe.optimizer, recipe.learning_rate, recipe.batch_tokens) == expected


def test_post_norm_gets_a_longer_warm_up():
    examples = Dataset.from_dict({"input_ids": [[5] * 100] * 5000, "labels": [[5]] * 5000})
    model = SimpleNamespace(config=small_config(d_model=128, norm_placement="post"))
    recipe = choose_recipe(examples, model, options(), CPU)
    assert (recipe.learning_rate, recipe.warmup_factor) == (0.01, 3)


@pytest.mark.parametrize(
    ("rare", "rules", "given", "expected"),
    [
        (14, ["completeness"], {"minutes": 10}, LittleData(0.9, 0.9, max_dropout=0.06)),
        (5, ["completeness"], {}, LittleData(0.5, 0.2, max_dropout=0.22)),
        (5, ["completeness"], {"epochs": 15}, LittleData(0.25, 0.1, max_dropout=0.28)),
        (14, ["completeness"], {"epochs": 4}, LittleData()),
        (14, ["completeness"], {"monolingual": "a"}, LittleData(0.9, 0.9, max_dropout=0.06)),
        (5, ["completeness"], {"monolingual": "a"}, LittleData()),
        (1, ["completeness"], {}, LittleData()),
        (14, [], {}, LittleData()),
        (14, ["completeness"], {"from_": "model"}, LittleData()),
    ],
)
def test_recombination_follows_the_rare_words_and_the_budget(rare, rules, given, expected):
    words = ["x" * (n + 1) for n in range(rare)] + ["common"] * (100 - rare)
    row = {"source": " ".join(words), "input_ids": [5] * 100, "labels": [5]}
    model = SimpleNamespace(config=small_config(text_rules=rules))
    recipe = choose_recipe(Dataset.from_list([row]), model, options(**given), CPU)
    assert recipe.little_data == expected
