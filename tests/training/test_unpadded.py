from functools import partial

import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from seqloom.training.lora import add_adapters
from seqloom.training.loss import fused_cross_entropy
from seqloom.training.unpadded import unpadded_loss
from tests.support.helpers import FORMS, gradients, pad, random_batch, random_model, random_rows

WITHOUT_OUTPUT_BIAS = {name: form | {"output_bias": False} for name, form in FORMS.items()}


def assert_same_step(model, batch):
    plain = model(**batch).loss * (batch["labels"] >= 0).sum()
    unpadded = unpadded_loss(model, batch, 0.0)
    assert_close(unpadded, plain)
    assert_close(gradients(model, unpadded), gradients(model, plain))


@pytest.mark.parametrize("count", [1, 4, 30])
@pytest.mark.parametrize("form", [form for form in FORMS if form != "pointer"])
def test_the_loss_and_the_gradients_are_the_models_own(form, count):
    model = random_model(**WITHOUT_OUTPUT_BIAS[form]).double().train()
    assert_same_step(model, random_batch(count, count))


@pytest.mark.parametrize("lengths", [(200, 20), (20, 200), (64, 64), (1, 1)])
def test_any_lengths_give_the_models_loss(lengths):
    model = random_model(max_position_embeddings=256, positions="relative").double()
    sources, targets = ([[5] * n, *random_rows(n, 3, n)] for n in lengths)
    (input_ids, mask), (labels, _) = pad(sources), pad(targets, value=-100)
    assert_same_step(model, {"input_ids": input_ids, "attention_mask": mask, "labels": labels})


def test_a_pointer_copies_as_in_the_models_own_pass():
    model, batch = random_model(pointer=True).double(), random_batch()
    fused = partial(fused_cross_entropy, smoothing=0.1)
    padded = model(**batch, _fused_loss=fused, num_items_in_batch=1).loss
    assert_close(gradients(model, unpadded_loss(model, batch, 0.1)), gradients(model, padded))


def test_adapters_and_label_smoothing_count():
    model, batch = random_model(), random_batch()
    add_adapters(model, 2)
    for name, parameter in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(parameter)
    logits = model(**batch).logits.transpose(1, 2)
    plain = cross_entropy(logits, batch["labels"], reduction="sum", label_smoothing=0.1)
    assert_close(unpadded_loss(model, batch, 0.1), plain)


def test_batches_of_like_sizes_multiply_matrices_of_the_same_shapes():
    """A CPU compiles a bf16 kernel for each shape."""
    model, shapes = random_model(), []
    for seed in (1, 2):
        with torch.profiler.profile(record_shapes=True) as profile, torch.autocast("cpu"):
            unpadded_loss(model, random_batch(seed, seed + 1), 0.1).backward()
        shapes.append({str(e.input_shapes) for e in profile.events() if e.name == "aten::mm"})
    assert shapes[0] == shapes[1] != set()
