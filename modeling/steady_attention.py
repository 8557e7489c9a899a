"""Attention whose result for a sentence has the same bits, however much padding follows it.

In fp32 a last bit doesn't matter. In int8 it can tip a rounding in the next layer, that tips many
more, and a translation would then depend on the rest of its batch. A CPU kernel sums the keys in
an order that further padding doesn't change, if there are few of them and they fill whole vectors.
How few depends on the processor, so it is tried out. With more, each sentence goes alone.
"""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import scaled_dot_product_attention

VECTOR = 16  # numbers in the widest register; the keys must be padded to a multiple
_MOST_TRIED = 192


def steady_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, *, scale: float, encoder: bool
) -> Tensor:
    """In the `encoder`, the queries are padded as the keys are."""
    if mask is None or key.size(2) <= _most_steady_keys(key.size(3)):
        return scaled_dot_product_attention(query, key, value, mask, scale=scale)
    last_seen = mask[:, 0].isfinite().any(1).cumsum(1).argmax(1)
    results = []
    for row, keys in enumerate((VECTOR * (1 + last_seen // VECTOR)).tolist()):
        queries, sentence = keys if encoder else query.size(2), slice(row, row + 1)
        heads = scaled_dot_product_attention(
            query[sentence, :, :queries],
            key[sentence, :, :keys],
            value[sentence, :, :keys],
            mask[sentence, :, :queries, :keys],
            scale=scale,
        )
        results.append(functional.pad(heads, (0, 0, 0, query.size(2) - heads.size(2))))
    return torch.cat(results)


@cache
def _most_steady_keys(head_dim: int) -> int:
    generator = torch.Generator().manual_seed(0)
    shape = (3, 1, 2, _MOST_TRIED, head_dim)
    query, key, value = torch.randn(shape, generator=generator, dtype=torch.float32, device="cpu")

    def attend(queries: int, keys: int, real: int) -> Tensor:
        mask = torch.arange(keys, device="cpu")[None] < real
        parts = (query[:, :, :queries], key[:, :, :keys], value[:, :, :keys])
        return scaled_dot_product_attention(*parts, mask)

    for real in range(VECTOR, _MOST_TRIED, VECTOR):
        padded = real + VECTOR
        cases = [(beams, beams) for beams in (*range(1, 9), 12, 16, 32)] + [(real, padded)]
        for few, many in cases:
            if not torch.equal(attend(few, real, real), attend(many, padded, real)[:, :, :few]):
                return real
    return _MOST_TRIED
