"""The calls and the models for which `generate()` must use transformers' own loop."""

import pytest
import torch
from torch.testing import assert_close
from transformers import GenerationMixin, StoppingCriteriaList

from seqloom import SeqloomForConditionalGeneration
from tests.support.fast_loop import fast_generate, generate_both_ways
from tests.support.helpers import pad, random_model, random_rows


@pytest.fixture
def batch():
    return dict(zip(("input_ids", "attention_mask"), pad(random_rows(0, 6)), strict=True))


@pytest.mark.parametrize(
    "settings",
    [
        {"use_cache": False},
        {"max_time": 1000.0},
        {"stopping_criteria": StoppingCriteriaList([lambda ids, _: ids[:, -1] == 20])},
        {"num_beams": 2, "do_sample": True},
        {"num_beams": 33},
        {"output_hidden_states": True},
    ],
    ids=lambda settings: "-".join(settings),
)
def test_an_unsupported_setting_takes_the_stock_loop(model, batch, settings):
    ours, stock, _ = generate_both_ways(model, fast=False, **batch, **settings, max_length=6)
    assert_close(ours, stock)


def test_synced_processes_take_the_stock_loop(model, batch, monkeypatch):
    monkeypatch.setattr(
        GenerationMixin, "_has_unfinished_sequences", lambda _, done, *a, **k: not done
    )
    ours, stock, _ = generate_both_ways(model, fast=False, **batch, synced_gpus=True, max_length=6)
    assert_close(ours, stock)


@pytest.mark.parametrize(("name", "beams"), [("_sample", 1), ("_beam_search", 2)])
def test_a_release_with_other_private_hooks_takes_its_own_loop(
    model, batch, monkeypatch, name, beams
):
    def changed(self, input_ids, new_argument=None, **model_kwargs):
        return "the release's own"

    monkeypatch.setattr(GenerationMixin, name, changed)
    assert model.generate(**batch, num_beams=beams) == "the release's own"


class Negated(torch.nn.Linear):
    def forward(self, x):
        return -super().forward(x)


class OtherEncoder(SeqloomForConditionalGeneration):
    def get_encoder(self, modality=None):
        return random_model(seed=2).encoder


class Subclass(SeqloomForConditionalGeneration):
    def forward(self, *args, attention_mask=None, **kwargs):
        output = super().forward(*args, attention_mask=attention_mask, **kwargs)
        output.logits = -output.logits
        return output


@pytest.mark.parametrize(
    "alter",
    [
        lambda model: model.decoder.layers[0].register_forward_hook(lambda *call: -call[2]),
        lambda model: setattr(model.lm_head, "__class__", Negated),
        lambda model: setattr(model.decoder.layers[1], "forward", lambda x, *_: -x),
        lambda model: setattr(model, "__class__", Subclass),
        lambda model: setattr(model, "__class__", OtherEncoder),
        lambda model: setattr(model.decoder.layers[0], "feed_forward", torch.nn.Identity().eval()),
        lambda model: model.decoder.layers.pop(2),
    ],
    ids=["hook", "module", "forward", "subclass", "encoder", "identity", "pruned"],
)
def test_a_users_change_to_the_model_is_not_skipped(model, batch, alter):
    before = fast_generate(model, **batch, max_length=8)
    alter(model)
    only_pruned = len(model.decoder.layers) == 2  # which the fast loop supports
    ours, stock, _ = generate_both_ways(model, fast=only_pruned, **batch, max_length=8)
    assert_close(ours, stock)
    assert ours.tolist() != before.tolist()


def test_a_hook_on_all_modules_sees_each_step(model, batch):
    seen = []
    with torch.nn.modules.module.register_module_forward_hook(lambda m, *_: seen.append(m)):
        model.generate(**batch, min_length=5, max_length=5)
    assert seen.count(model.lm_head) == 4
