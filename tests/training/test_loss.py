import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from seqloom.modeling.transformer.pointer import Copying
from seqloom.training.loss import fused_cross_entropy


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize(("vocab_size", "scale"), [(11, 1), (11, 300), (50_000, 1)])
def test_loss_and_gradients_equal_the_plain_ones(vocab_size, scale, smoothing):
    torch.manual_seed(0)
    hidden = (scale * torch.randn(5, 30, 8, dtype=torch.float64)).requires_grad_()
    weight = torch.randn(vocab_size, 8, dtype=torch.float64, requires_grad=True)
    labels = torch.randint(vocab_size, (5, 30)).masked_fill(torch.rand(5, 30) < 0.3, -100)
    logits = (hidden @ weight.T).transpose(1, 2)
    plain = cross_entropy(logits, labels, reduction="sum", label_smoothing=smoothing)
    fused = fused_cross_entropy(hidden, weight, labels, smoothing)
    assert_close(fused, plain)
    assert_close(
        *(
            torch.autograd.grad(loss / 7, (hidden, weight), retain_graph=True)
            for loss in (fused, plain)
        )
    )
    frozen = fused_cross_entropy(hidden, weight.detach(), labels, smoothing)
    assert_close(*(torch.autograd.grad(loss, hidden) for loss in (frozen, plain)))


def test_no_real_label_gives_no_loss_and_no_gradient():
    hidden, weight = torch.ones(2, 3, 8, requires_grad=True), torch.ones(5, 8, requires_grad=True)
    loss = fused_cross_entropy(hidden, weight, torch.full((2, 3), -100), 0.1)
    loss.backward()
    assert loss == 0
    assert not hidden.grad.any()
    assert not weight.grad.any()


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("vocab_size", [11, 50_000])
def test_with_copying_half_of_the_loss_is_the_vocabularys_own(vocab_size, smoothing):
    torch.manual_seed(0)
    shapes = [(5, 30, 8), (vocab_size, 8), (5, 30, 7)]
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    (hidden, weight, _), shares = inputs, inputs[2].softmax(-1)
    copying = Copying(shares[..., :1], shares[..., 1:], torch.randint(11, (5, 6)))
    labels = torch.randint(11, (5, 30)).masked_fill(torch.rand(5, 30) < 0.3, -100)
    logits = hidden @ weight.T
    mixed = cross_entropy(copying.mixed(logits).transpose(1, 2), labels, reduction="sum")
    uniform = -logits.log_softmax(-1).mean(-1)[labels >= 0].sum()
    generated = cross_entropy(logits.transpose(1, 2), labels, reduction="sum")
    plain = (1 - smoothing) * (mixed + generated) / 2 + smoothing * uniform
    fused = fused_cross_entropy(hidden, weight, labels, smoothing, copying)
    assert_close(fused, plain)
    assert_close(*(torch.autograd.grad(loss, inputs, retain_graph=True) for loss in (fused, plain)))
