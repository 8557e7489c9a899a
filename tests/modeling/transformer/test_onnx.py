"""The tracing ONNX exporter, against the model in torch."""

import onnxruntime
import pytest
import torch
from torch.testing import assert_close

from tests.support.helpers import FORMS, pad, random_model, random_rows

NAMES = ["input_ids", "attention_mask", "decoder_input_ids"]


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("form", FORMS)
def test_the_graph_serves_other_shapes_than_it_was_traced_with(form, attention, tmp_path):
    model, file = random_model(**FORMS[form], attn_implementation=attention), tmp_path / "m.onnx"
    example = (*pad([[5, 6, 7]]), torch.tensor([[0]]))
    axes = {name: [0, 1] for name in NAMES}
    torch.onnx.export(model, example, file, input_names=NAMES, dynamic_axes=axes, dynamo=False)
    batch = (*pad(random_rows(0, 4), "left"), pad(random_rows(1, 4))[0])
    feed = {name: tensor.numpy() for name, tensor in zip(NAMES, batch, strict=True)}
    logits = onnxruntime.InferenceSession(file).run(None, feed)[0]
    assert_close(torch.from_numpy(logits), model(*batch).logits, atol=1e-4, rtol=1e-4)
