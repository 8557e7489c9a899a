"""Attention whose result for a sentence has the same bits, however much padding follows it.

In fp32 a last bit doesn't matter. In int8 it can tip a rounding in the next layer, that tips many
more, and a translation would then depend on the rest of its batch. A CPU kernel sums the keys in
an order that further padding doesn't change, if there are few of them and they fill whole vectors.
"""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

VECTOR = 16  # numbers in the widest register; the keys must be padded to a multiple
_MOST_KEYS = 192  # above which a matrix product splits its sums, at places that follow the width


def steady_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, *, scale: float
) -> Tensor:
    if key.size(2) <= _MOST_KEYS or mask is None:
        return scaled_dot_product_attention(query, key, value, mask, scale=scale)
    seen = mask[:, 0].isfinite().any(1).unflatten(1, (-1, VECTOR)).any(2)
    widths = VECTOR * (1 + seen.cumsum(1).argmax(1))
    sentences = zip(*(t.split(1) for t in (query, key, value, mask)), widths.tolist(), strict=True)
    return torch.cat(
        [
            scaled_dot_product_attention(q, k[:, :, :n], v[:, :, :n], m[..., :n], scale=scale)
            for q, k, v, m, n in sentences
        ]
    )
