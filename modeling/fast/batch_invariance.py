"""Batch-invariant attention and activations: a sentence gets the same bits in any batch.

In fp32 the last bit doesn't matter. In int8 it can change a rounding in the next layer, which
changes many more, and so a translation could depend on the other sentences in its batch.

Those sentences decide how much padding follows its keys, and which thread sums them. A CPU kernel
still sums in the same order if there are few keys, padded to `batch_invariant_width`. How few
depends on the processor and the shapes, so it is measured. With more keys, attention runs on one
sentence at a time.
"""

import math
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import scaled_dot_product_attention

_VECTOR = 16  # numbers in the widest register
_ALIGNMENT = 4  # on AMD, MKL sums in another order if a row's offset is no multiple of this
# The threads' scratch buffers are adjacent, with `keys + 2 + head_dim` numbers for each query. Two
# extra keys keep every buffer aligned.
_EXTRA_KEYS = 2
_MAX_KEYS_TESTED = 192
_GELU_SCALE = math.sqrt(2 / math.pi)


def batch_invariant_width(keys: int) -> int:
    """Round `keys` up to whole vectors, and add the extra keys, which are always masked."""
    return keys + -keys % _VECTOR + _EXTRA_KEYS


def batch_invariant_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, *, scale: float, encoder: bool
) -> Tensor:
    """Scaled dot-product attention. In the `encoder`, queries are padded like the keys."""
    _, heads, queries, head_dim = query.shape
    if extra := -head_dim % _ALIGNMENT:
        query, key, value = (functional.pad(part, (0, extra)) for part in (query, key, value))
        wider = batch_invariant_attention(query, key, value, mask, scale=scale, encoder=encoder)
        return wider[..., :head_dim]
    case = (heads, None if encoder else queries, head_dim, torch.get_num_threads())
    if key.size(2) <= _max_invariant_keys(*case):
        return _attend(query, key, value, mask, scale)
    last_seen = mask[:, 0].isfinite().any(1).cumsum(1).argmax(1)
    results = []
    for row, keys in enumerate(map(batch_invariant_width, (last_seen + 1).tolist())):
        own, sentence = keys if encoder else queries, slice(row, row + 1)
        result = _attend(
            query[sentence, :, :own],
            key[sentence, :, :keys],
            value[sentence, :, :keys],
            mask[sentence, :, :own, :keys],
            scale,
        )
        results.append(functional.pad(result, (0, 0, 0, queries - own)))
    return torch.cat(results)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Call torch's kernel. A single head is duplicated, or threads would split its sums."""
    if query.shape[:2] != (1, 1):
        return scaled_dot_product_attention(query, key, value, mask, scale=scale)
    query, key, value = (part.expand(2, -1, -1, -1) for part in (query, key, value))
    return scaled_dot_product_attention(query, key, value, mask, scale=scale)[:1]


@cache
def _max_invariant_keys(heads: int, queries: int | None, head_dim: int, threads: int) -> int:
    """Measure up to how many keys torch's kernel is batch-invariant.

    One sentence is compared with a batch of its copies, which has more padding and uses every
    thread. If `queries` is `None`, there is one query for each key.
    """
    generator = torch.Generator().manual_seed(0)
    shape = (3, 1, heads, max(batch_invariant_width(_MAX_KEYS_TESTED), queries or 0), head_dim)
    query, key, value = torch.randn(shape, generator=generator, dtype=torch.float32, device="cpu")

    def attend(real: int, room: int, copies: int) -> Tensor:
        keys = batch_invariant_width(room)
        mask = torch.arange(keys, device="cpu")[None] < real
        q, k, v = (part.expand(copies, -1, -1, -1) for part in (query, key, value))
        q, k, v = q[:, :, : queries or keys], k[:, :, :keys], v[:, :, :keys]
        return _attend(q, k, v, mask, head_dim**-0.5)[:, :, : queries or real]

    most = 0
    for room in range(_VECTOR, _MAX_KEYS_TESTED + 1, _VECTOR):
        for real in {max(room - _VECTOR, _VECTOR), room}:
            if not (attend(real, room, threads + 1) == attend(real, real, 1)).all():
                return most
        most = batch_invariant_width(room)
    return most


def silu(x: Tensor) -> Tensor:
    return _gated(x, x * 0.5)


def gelu_tanh(x: Tensor) -> Tensor:
    return _gated(x, (x * x).mul_(0.044715 * _GELU_SCALE).add_(_GELU_SCALE).mul_(x))


def _gated(x: Tensor, gate: Tensor) -> Tensor:
    """Compute x (1 + tanh gate) / 2, overwriting `gate`."""
    return gate.tanh_().add_(1).mul_(x).mul_(0.5)


# torch's SiLU and tanh-GELU are vectorised, and use another formula for the elements that are left
# over at the end of each thread's part. Its tanh and its arithmetic treat all elements alike.
BATCH_INVARIANT_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "silu": silu,
    "gelu_tanh": gelu_tanh,
}
