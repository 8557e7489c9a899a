"""Attention whose result for a sentence has the same bits, whatever else is in its batch.

In fp32 a last bit doesn't matter. In int8 it can tip a rounding in the next layer, that tips many
more, and a translation would then depend on its neighbours. They change how much padding follows
its keys, and which thread sums them. Neither changes the order of a CPU kernel's sums, if the keys
are few and padded to `steady_width`. How few depends on the processor and the shapes, so it is
tried out. With more, each sentence goes alone.
"""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import scaled_dot_product_attention

_VECTOR = 16  # numbers in the widest register
_ALIGNMENT = 4  # on AMD, MKL sums in another order where a row starts off a multiple of this
# A thread's scratch memory follows the last thread's, with `keys + 2 + head_dim` numbers for each
# query. These keep it aligned.
_SPARE = 2
_MOST_TRIED = 192


def steady_width(keys: int) -> int:
    """Whole vectors that hold the `keys`, and then spare ones that are always hidden."""
    return keys + -keys % _VECTOR + _SPARE


def steady_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, *, scale: float, encoder: bool
) -> Tensor:
    """In the `encoder`, the queries are padded as the keys are."""
    _, heads, queries, head_dim = query.shape
    if extra := -head_dim % _ALIGNMENT:
        query, key, value = (functional.pad(part, (0, extra)) for part in (query, key, value))
        wider = steady_attention(query, key, value, mask, scale=scale, encoder=encoder)
        return wider[..., :head_dim]
    case = (heads, None if encoder else queries, head_dim, torch.get_num_threads())
    if key.size(2) <= _most_steady_keys(*case):
        return _attend(query, key, value, mask, scale)
    last_seen = mask[:, 0].isfinite().any(1).cumsum(1).argmax(1)
    results = []
    for row, keys in enumerate(map(steady_width, (last_seen + 1).tolist())):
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
    """A thread takes whole heads, but the sums of a lone head would be shared among threads."""
    if query.shape[:2] != (1, 1):
        return scaled_dot_product_attention(query, key, value, mask, scale=scale)
    query, key, value = (part.expand(2, -1, -1, -1) for part in (query, key, value))
    return scaled_dot_product_attention(query, key, value, mask, scale=scale)[:1]


@cache
def _most_steady_keys(heads: int, queries: int | None, head_dim: int, threads: int) -> int:
    """Compares a sentence alone with copies of it that have more padding and reach every thread.

    Without a number of `queries`, there is one for each key.
    """
    generator = torch.Generator().manual_seed(0)
    shape = (3, 1, heads, max(steady_width(_MOST_TRIED), queries or 0), head_dim)
    query, key, value = torch.randn(shape, generator=generator, dtype=torch.float32, device="cpu")

    def attend(real: int, room: int, copies: int) -> Tensor:
        keys = steady_width(room)
        mask = torch.arange(keys, device="cpu")[None] < real
        q, k, v = (part.expand(copies, -1, -1, -1) for part in (query, key, value))
        q, k, v = q[:, :, : queries or keys], k[:, :, :keys], v[:, :, :keys]
        return _attend(q, k, v, mask, head_dim**-0.5)[:, :, : queries or real]

    most = 0
    for room in range(_VECTOR, _MOST_TRIED + 1, _VECTOR):
        for real in {max(room - _VECTOR, _VECTOR), room}:
            if not (attend(real, room, threads + 1) == attend(real, real, 1)).all():
                return most
        most = steady_width(room)
    return most


# Activations that give a number the same bits, wherever it lies in a batch.
#
# torch's SiLU and tanh-GELU work by vectors, and take another formula for the numbers that are left
# over at the end of each thread's share. Its tanh and its arithmetic treat all alike.

_ROOT = math.sqrt(2 / math.pi)


def silu(x: Tensor) -> Tensor:
    return _gated(x, x * 0.5)


def gelu_tanh(x: Tensor) -> Tensor:
    return _gated(x, (x * x).mul_(0.044715 * _ROOT).add_(_ROOT).mul_(x))


def _gated(x: Tensor, gate: Tensor) -> Tensor:
    """x (1 + tanh gate) / 2, written over `gate`."""
    return gate.tanh_().add_(1).mul_(x).mul_(0.5)


STEADY_ACTIVATIONS = {"silu": silu, "gelu_tanh": gelu_tanh}
