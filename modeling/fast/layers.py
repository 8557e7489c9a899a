"""The model's layers once more, as plain functions of its weights, for `generate()`.

They compute what layers.py computes in evaluation mode. A step of a small model takes less time
than the calls through its modules, so each module is looked up once. Vectors are rows of one
matrix, (tokens, d_model), and are arranged by sentence only inside attention.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .batch_invariance import STEADY_ACTIVATIONS, steady_attention
from .linear import Product, unprepared_product
from .unpadding import Unpadding

Function = Callable[[Tensor], Tensor]
Attention = Callable[..., Tensor]
KeysAndValues = tuple[Tensor, Tensor]


def bind(module: Any) -> Function:
    if type(module) is nn.Linear:
        return unprepared_product(module.weight, module.bias)
    if type(module) is nn.LayerNorm:
        arguments = (module.normalized_shape, module.weight, module.bias, module.eps)
        return lambda x: torch.layer_norm(x, *arguments)
    if type(module) is nn.RMSNorm and module.weight.is_cpu and module.weight.dtype is torch.float32:
        return _rms_norm(module.weight, module.eps or torch.finfo().eps)
    if type(module) is nn.ReLU:
        return torch.relu_
    return module.rows if isinstance(module, Product) else module.forward


def _rms_norm(weight: Tensor, eps: float) -> Function:
    """A CPU has no kernel for it, and torch's way takes twice the operations."""
    root, zero = len(weight) ** 0.5, weight.new_zeros(())
    least = weight.new_tensor(root * eps**0.5)
    return lambda x: torch.addcdiv(
        zero, x * weight, torch.linalg.vector_norm(x, 2, 1, True).hypot_(least), value=root
    )


def _unchanged(x: Tensor) -> Tensor:
    return x


class FastLayer:
    """An encoder layer, or the same sublayers of a decoder layer."""

    def __init__(self, layer: Any, steady: bool) -> None:
        """If `steady`, no bit of a sentence's result depends on the rest of its batch."""
        attention, network = layer.self_attention, layer.feed_forward
        config = attention.config
        self.heads, self.head_dim = config.num_attention_heads, attention.head_dim
        self.scale, self.pre_norm = attention.scale, config.norm_placement == "pre"
        self.rotate = attention.rotate.forward if config.positions == "rotary" else None
        if hasattr(attention, "qkv_proj"):
            self.qkv = bind(attention.qkv_proj)
        else:
            q, k, v = map(bind, (attention.q_proj, attention.k_proj, attention.v_proj))
            self.qkv = lambda x: torch.cat([q(x), k(x), v(x)], dim=-1)
        self.self_out = bind(attention.out_proj)
        self.self_norms = self.norms(layer.self_residual)
        self.up, self.down = bind(network.up_proj), bind(network.down_proj)
        self.gate = bind(network.gate_proj) if config.gated_ffn else None
        self.activation = bind(network.activation)
        self.ffn_norms = self.norms(layer.ffn_residual)
        self.kernel: Attention = functional.scaled_dot_product_attention
        if steady:
            self.kernel = partial(steady_attention, encoder=isinstance(self, FastEncoderLayer))
            self.activation = STEADY_ACTIVATIONS.get(config.activation, self.activation)

    def norms(self, residual: Any) -> tuple[Function, Function]:
        """What comes before the sublayer, and what comes after the residual sum."""
        norm = bind(residual.norm)
        return (norm, _unchanged) if self.pre_norm else (_unchanged, norm)

    def split_heads(self, x: Tensor, sentences: int) -> Tensor:
        return x.view(sentences, -1, x.size(1) // self.head_dim, self.head_dim).transpose(1, 2)

    def rotated(self, qkv: Tensor, positions: Tensor) -> Tensor:
        if self.rotate is None:
            return qkv
        queries_and_keys, values = qkv.split(2 * self.heads, dim=1)
        return torch.cat([self.rotate(queries_and_keys, positions), values], dim=1)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        heads = self.kernel(query, key, value, mask, scale=self.scale)
        return heads.transpose(1, 2).reshape(-1, self.heads * self.head_dim)

    def feed_forward(self, x: Tensor) -> Tensor:
        before, after = self.ffn_norms
        h = before(x)
        if self.gate is None:
            h = self.activation(self.up(h))
        else:
            h = self.activation(self.gate(h)).mul_(self.up(h))
        return after(self.down(h).add_(x))


class FastEncoderLayer(FastLayer):
    def __call__(self, x: Tensor, real: Unpadding, mask: Tensor | None) -> Tensor:
        before, after = self.self_norms
        qkv = self.split_heads(real.pad(self.qkv(before(x))), real.sentences)
        query, key, value = self.rotated(qkv, real.positions).chunk(3, dim=1)
        heads = real.unpad(self.attend(query, key, value, mask))
        return self.feed_forward(after(self.self_out(heads).add_(x)))


class FastDecoderLayer(FastLayer):
    def __init__(self, layer: Any, steady: bool) -> None:
        super().__init__(layer, steady)
        cross = layer.cross_attention
        self.cross_query, self.cross_out = bind(cross.q_proj), bind(cross.out_proj)
        self.cross_key, self.cross_value = bind(cross.k_proj), bind(cross.v_proj)
        self.cross_norms = self.norms(layer.cross_residual)

    def read(self, memory: Tensor, real: Unpadding) -> KeysAndValues:
        key, value = (
            self.split_heads(real.pad(project(memory)), real.sentences).contiguous()
            for project in (self.cross_key, self.cross_value)
        )
        return key, value

    def __call__(
        self,
        x: Tensor,  # (sentences * new tokens, d_model)
        positions: Tensor,
        slots: Tensor,  # where in `past` the new tokens go
        past: Tensor,  # (sentences, the keys' heads and the values' heads, slots, head_dim)
        mask: Tensor,
        memory: KeysAndValues,
        memory_mask: Tensor | None,
    ) -> Tensor:
        sentences, (before, after) = past.size(0), self.self_norms
        qkv = self.rotated(self.split_heads(self.qkv(before(x)), sentences), positions)
        query, new = qkv.split_with_sizes((self.heads, 2 * self.heads), dim=1)
        key, value = past.index_copy_(2, slots, new).chunk(2, dim=1)
        x = after(self.self_out(self.attend(query, key, value, mask)).add_(x))

        before, after = self.cross_norms
        query = self.split_heads(self.cross_query(before(x)), sentences)
        x = after(self.cross_out(self.attend(query, *memory, memory_mask)).add_(x))
        return self.feed_forward(x)
