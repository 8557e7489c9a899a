"""From a padding mask, (batch, length) with 1 at real tokens, to positions and attention masks."""

import torch
from torch import Tensor


def running_count(padding: Tensor) -> Tensor:
    """The number of real tokens up to each position."""
    return padding.bool().long().cumsum(-1)  # ONNX can't sum booleans


def token_positions(x: Tensor, padding: Tensor | None, past: int = 0) -> Tensor:
    """The positions of the `past` tokens and of `x`, not counting padding: (batch or 1, length)."""
    if padding is None:
        return torch.arange(past + x.size(1), device=x.device)[None]
    return (running_count(padding) - 1).clamp(min=0)


def padding_mask(padding: Tensor | None) -> Tensor | None:
    """Every query attends to the real tokens: (batch, 1, 1, keys)."""
    return None if padding is None else padding.bool()[:, None, None, :]


def causal_mask(x: Tensor, padding: Tensor | None, past: int) -> Tensor | None:
    """Every query attends to the real tokens up to itself: (batch or 1, 1, queries, keys)."""
    real, length = padding_mask(padding), x.size(1)
    if not torch.jit.is_tracing() and length == 1:  # a traced graph must serve every length
        return real
    earlier = x.new_ones(1, 1, length, past + length, dtype=torch.bool).tril(past)
    return earlier if real is None else earlier & real.to(x.device)


def last_positions(x: Tensor, padding: Tensor | None, count: int) -> Tensor:
    """Select the last `count` positions of `x`, or all of them if `count` is 0.

    A `count` of 1 selects each row's last real token, so that `generate()` can continue a prefix
    that is padded on the right.
    """
    if count != 1 or padding is None:
        return x[:, -count:]
    last = running_count(padding[:, -x.size(1) :]).argmax(-1).to(x.device)
    return x.take_along_dim(last[:, None, None], dim=1)
