"""What the comparisons with the stock classes don't cover: rotary positions, and long inputs."""

import pytest
import torch
from torch.testing import assert_close

from seqloom.modeling.transformer.positions import RotaryPositions
from tests.support.helpers import gradients, random_batch, random_model


def test_rotary_positions_multiply_by_a_complex_unit():
    torch.manual_seed(0)
    heads, positions = torch.randn(2, 3, 5, 8), torch.randint(100, (2, 5))
    angles = positions[:, None, :, None] / 10_000 ** (torch.arange(4) / 4)
    turned = torch.complex(heads[..., :4], heads[..., 4:]) * torch.exp(1j * angles)
    assert_close(RotaryPositions()(heads, positions), torch.cat([turned.real, turned.imag], -1))


@pytest.mark.parametrize("positions", ["fairseq", "learned", "relative", "rotary"])
def test_each_kind_of_position_depends_on_word_order(positions):
    encoder, ids = random_model(positions=positions).encoder, torch.tensor([[5, 6, 7]])
    forward, backward = (encoder(x).last_hidden_state for x in (ids, ids.flip(1)))
    assert not torch.allclose(forward, backward.flip(1), atol=0.01)


def test_relative_positions_train_in_bf16():
    model, batch = random_model(positions="relative"), random_batch()
    exact = model(**batch).loss.item()
    loss = model.bfloat16()(**batch).loss
    assert loss.item() == pytest.approx(exact, rel=0.05)
    gradient = gradients(model, loss)["encoder.position_bias.table.weight"]
    assert 0 < gradient.abs().sum() < torch.inf


def test_relative_positions_have_no_length_limit():
    ids = torch.full((1, 300), 5)
    assert random_model(positions="relative")(ids, labels=ids).loss.isfinite()
    with pytest.raises(ValueError, match="max_position_embeddings=32"):
        random_model(positions="learned")(ids, labels=ids)
