"""The exported graphs in ONNX Runtime, against the model in torch."""

import json
from functools import cache

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch.testing import assert_close

from seqloom.hub.convert.onnx import weights
from seqloom.hub.convert.onnx.save import save_onnx
from tests.support.helpers import FORMS, pad, random_model, random_rows

GRAPHS = ("encoder_model", "decoder_model_merged")
SHAPE = {"encoder_layers": 1, "decoder_layers": 2, "head_dim": 6}


def export(model, folder):
    (folder / "tokenizer.json").touch()
    save_onnx(model, None, folder, web=False)
    return folder


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return cache(lambda form: export(model_of(form), tmp_path_factory.mktemp(form)))


def model_of(form):
    return random_model(**FORMS[form], **SHAPE)


def sessions(folder, suffix=""):
    return [onnxruntime.InferenceSession(folder / f"onnx/{name}{suffix}.onnx") for name in GRAPHS]


def stepwise_logits(graphs, ids, mask, target, steps, later_memory=lambda memory: memory):
    """Feed `target` in pieces of the lengths `steps`, with the cache between them."""
    encoder, decoder = graphs
    (memory,) = encoder.run(None, {"input_ids": ids.numpy(), "attention_mask": mask.numpy()})
    shapes = {each.name: each.shape for each in decoder.get_inputs() if "past" in each.name}
    past = [np.zeros((len(ids), shape[1], 0, shape[3]), np.float32) for shape in shapes.values()]
    found = []
    for piece in target.split(steps, 1):
        feed = {"input_ids": piece.numpy(), "encoder_attention_mask": mask.numpy()}
        feed["encoder_hidden_states"] = later_memory(memory) if found else memory
        logits, *past = decoder.run(None, feed | dict(zip(shapes, past, strict=True)))
        found.append(torch.from_numpy(logits))
    return torch.cat(found, 1)


def batch(count, side="right", longest=30):
    target = torch.randint(3, 40, (count, 24), generator=torch.Generator().manual_seed(count))
    return *pad(random_rows(count, count, longest), side), target


@pytest.mark.parametrize("form", FORMS)
def test_any_batch_padding_and_length_gives_the_models_logits(form, exported):
    model, graphs = model_of(form), sessions(exported(form))
    for inputs in (batch(1, longest=1), batch(3), batch(5, "left")):
        for steps in (1, 24, [3, 1, 20]):
            found = stepwise_logits(graphs, *inputs, steps)
            assert_close(found, model(*inputs).logits, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("form", FORMS)
def test_int8_is_close(form, exported):
    inputs = batch(4)
    found = stepwise_logits(sessions(exported(form), "_quantized"), *inputs, 1)
    expected = model_of(form)(*inputs).logits
    assert 0 < (found - expected).std() < 0.05 * expected.std()


def test_int8_does_not_depend_on_the_batch(exported):
    graphs, inputs = sessions(exported("pre"), "_quantized"), batch(5)
    alone = stepwise_logits(graphs, *(tensor[:1] for tensor in inputs), 1)
    # The median, because a float's last bit may round one value to another integer.
    assert (alone - stepwise_logits(graphs, *inputs, 1)[:1]).abs().median() < 1e-5


def test_the_source_is_projected_at_the_first_step_only(exported):
    inputs = batch(3)
    found = stepwise_logits(sessions(exported("pre")), *inputs, 1, lambda memory: memory * np.nan)
    assert_close(found, model_of("pre")(*inputs).logits, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("suffix", "dtype"), [("", np.float32), ("_quantized", np.uint8)])
@pytest.mark.parametrize(("form", "tables"), [("pre", [1, 1]), ("pre-plain", [1, 2])])
def test_a_graph_is_valid_and_stores_tied_weights_once(form, tables, suffix, dtype, exported):
    for name, count in zip(GRAPHS, tables, strict=True):
        proto = onnx.load(exported(form) / f"onnx/{name}{suffix}.onnx")
        onnx.checker.check_model(proto, full_check=True)
        arrays = [onnx.numpy_helper.to_array(each) for each in proto.graph.initializer]
        assert sum(sorted(array.shape) == [16, 40] for array in arrays) == count
        assert {array.dtype for array in arrays if array.ndim == 2} == {np.dtype(dtype)}


def test_weights_past_protobufs_limit_go_into_a_second_file(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "MAX_INLINE_BYTES", 15_000)
    model, inputs = model_of("pre"), batch(2)
    config = json.loads((export(model, tmp_path) / "config.json").read_text())
    listed = config["transformers.js_config"]["use_external_data_format"]
    assert [name for name in listed if listed[name]] == ["decoder_model_merged.onnx"]
    assert [file.name for file in tmp_path.glob("onnx/*_data")] == [
        "decoder_model_merged.onnx_data"
    ]
    found = stepwise_logits(sessions(tmp_path), *inputs, 1)
    assert_close(found, model(*inputs).logits, atol=1e-4, rtol=1e-4)


def test_half_precision_becomes_fp32(tmp_path):
    folder, inputs = export(model_of("rotary").bfloat16(), tmp_path), batch(2)
    expected = model_of("rotary").bfloat16().float()(*inputs).logits
    assert_close(stepwise_logits(sessions(folder), *inputs, 1), expected, atol=1e-4, rtol=1e-4)
