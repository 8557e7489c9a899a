"""The layers of `transformer/layers.py` as plain functions of their weights, for `generate()`.

They compute what the modules compute in evaluation mode. For a small model, calling through the
modules takes longer than the arithmetic, so each module is looked up only once. The hidden states
are one matrix, (tokens, d_model). Only attention arranges them by sentence.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..transformer.attention import CrossAttention, MultiHeadAttention, SelfAttention
from ..transformer.feed_forward import FeedForward, GatedFeedForward
from ..transformer.layers import DecoderLayer, EncoderLayer, PreNormResidual, Residual, RMSNorm
from ..transformer.positions import RotaryPositions
from .batch_invariance import BATCH_INVARIANT_ACTIVATIONS, batch_invariant_attention
from .linear import FusedSelfAttention, InferenceLinear, unprepared_linear
from .unpadding import Unpadding

Function = Callable[[Tensor], Tensor]
AttentionKernel = Callable[..., Tensor]
KeysAndValues = tuple[Tensor, Tensor]


def as_function(module: nn.Module) -> Function:
    """Return the fastest function that computes `module` on a matrix. It may work in place."""
    if type(module) is nn.Linear:
        return unprepared_linear(module.weight, module.bias)
    if type(module) is nn.LayerNorm:
        arguments = (module.normalized_shape, module.weight, module.bias, module.eps)
        return lambda x: torch.layer_norm(x, *arguments)
    if type(module) is RMSNorm and module.weight.is_cpu and module.weight.dtype is torch.float32:
        return _rms_norm(module.weight, module.eps or torch.finfo().eps)
    if type(module) is nn.ReLU:
        return torch.relu_
    return module.forward_2d if isinstance(module, InferenceLinear) else module.forward


def _rms_norm(weight: Tensor, eps: float) -> Function:
    """RMSNorm in half as many operations as torch needs on a CPU, where it has no kernel."""
    root, zero = len(weight) ** 0.5, weight.new_zeros(())
    least = weight.new_tensor(root * eps**0.5)
    return lambda x: torch.addcdiv(
        zero, x * weight, torch.linalg.vector_norm(x, 2, 1, True).hypot_(least), value=root
    )


def _identity(x: Tensor) -> Tensor:
    return x


class FastSublayer:
    """A sublayer together with its residual connection and its norm."""

    def __init__(self, residual: Residual) -> None:
        norm, is_pre_norm = as_function(residual.norm), isinstance(residual, PreNormResidual)
        self.pre_norm = norm if is_pre_norm else _identity
        self.post_norm = _identity if is_pre_norm else norm


class FastAttention(FastSublayer):
    def __init__(
        self, attention: MultiHeadAttention, residual: Residual, kernel: AttentionKernel
    ) -> None:
        super().__init__(residual)
        self.heads, self.head_dim = attention.config.num_attention_heads, attention.head_dim
        self.kernel, self.scale = kernel, attention.scale
        self.out_proj = as_function(attention.out_proj)

    def split_heads(self, x: Tensor, sentences: int) -> Tensor:
        return x.view(sentences, -1, x.size(1) // self.head_dim, self.head_dim).transpose(1, 2)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        heads = self.kernel(query, key, value, mask, scale=self.scale)
        return heads.transpose(1, 2).reshape(-1, self.heads * self.head_dim)


class FastSelfAttention(FastAttention):
    def __init__(
        self, attention: SelfAttention, residual: Residual, kernel: AttentionKernel
    ) -> None:
        super().__init__(attention, residual, kernel)
        is_rotary = isinstance(attention.rotate, RotaryPositions)
        self.rotate = attention.rotate.forward if is_rotary else None
        if isinstance(attention, FusedSelfAttention):
            self.qkv_proj = as_function(attention.qkv_proj)
        else:
            q, k, v = map(as_function, (attention.q_proj, attention.k_proj, attention.v_proj))
            self.qkv_proj = lambda x: torch.cat([q(x), k(x), v(x)], dim=-1)

    def forward(
        self,
        x: Tensor,
        sentences: int,
        positions: Tensor,
        mask: Tensor | None,
        unpadding: Unpadding | None = None,  # in the encoder, whose `x` has no padding
        cache: tuple[Tensor, Tensor] | None = None,  # in the decoder: see `FastDecoderLayer`
    ) -> Tensor:
        qkv = self.qkv_proj(self.pre_norm(x))
        qkv = self.split_heads(qkv if unpadding is None else unpadding.pad(qkv), sentences)
        if self.rotate is not None:
            queries_and_keys, values = qkv.split(2 * self.heads, dim=1)
            qkv = torch.cat([self.rotate(queries_and_keys, positions), values], dim=1)
        query, keys_and_values = qkv.split_with_sizes((self.heads, 2 * self.heads), dim=1)
        if cache is not None:
            stored, slots = cache
            keys_and_values = stored.index_copy_(2, slots, keys_and_values)
        key, value = keys_and_values.chunk(2, dim=1)
        heads = self.attend(query, key, value, mask)
        heads = heads if unpadding is None else unpadding.unpad(heads)
        return self.post_norm(self.out_proj(heads).add_(x))


class FastCrossAttention(FastAttention):
    def __init__(
        self, attention: CrossAttention, residual: Residual, kernel: AttentionKernel
    ) -> None:
        super().__init__(attention, residual, kernel)
        projections = (attention.q_proj, attention.k_proj, attention.v_proj)
        self.q_proj, self.k_proj, self.v_proj = map(as_function, projections)

    def keys_and_values(self, memory: Tensor, unpadding: Unpadding) -> KeysAndValues:
        """Project the encoder's output. This is done once, before the first step."""
        key, value = (
            self.split_heads(unpadding.pad(project(memory)), unpadding.sentences).contiguous()
            for project in (self.k_proj, self.v_proj)
        )
        return key, value

    def forward(
        self, x: Tensor, sentences: int, memory: KeysAndValues, mask: Tensor | None
    ) -> Tensor:
        query = self.split_heads(self.q_proj(self.pre_norm(x)), sentences)
        return self.post_norm(self.out_proj(self.attend(query, *memory, mask)).add_(x))


class FastFeedForward(FastSublayer):
    def __init__(self, network: FeedForward, residual: Residual, activation: Function) -> None:
        super().__init__(residual)
        self.up_proj, self.down_proj = as_function(network.up_proj), as_function(network.down_proj)
        self.activation, self.gate_proj = activation, None
        if isinstance(network, GatedFeedForward):
            self.gate_proj = as_function(network.gate_proj)

    def forward(self, x: Tensor) -> Tensor:
        h = self.pre_norm(x)
        if self.gate_proj is None:
            h = self.activation(self.up_proj(h))
        else:
            h = self.activation(self.gate_proj(h)).mul_(self.up_proj(h))
        return self.post_norm(self.down_proj(h).add_(x))


class FastLayer:
    """The two sublayers that the encoder and the decoder both have."""

    def __init__(self, layer: EncoderLayer | DecoderLayer, batch_invariant: bool) -> None:
        kernel: AttentionKernel = functional.scaled_dot_product_attention
        activation = as_function(layer.feed_forward.activation)
        if batch_invariant:
            kernel = partial(batch_invariant_attention, encoder=isinstance(layer, EncoderLayer))
            name = layer.self_attention.config.activation
            activation = BATCH_INVARIANT_ACTIVATIONS.get(name, activation)
        self.self_attention = FastSelfAttention(layer.self_attention, layer.self_residual, kernel)
        self.feed_forward = FastFeedForward(layer.feed_forward, layer.ffn_residual, activation)


class FastEncoderLayer(FastLayer):
    def forward(self, x: Tensor, unpadding: Unpadding, mask: Tensor | None) -> Tensor:
        sentences, positions = unpadding.sentences, unpadding.positions
        x = self.self_attention.forward(x, sentences, positions, mask, unpadding)
        return self.feed_forward.forward(x)


class FastDecoderLayer(FastLayer):
    def __init__(self, layer: DecoderLayer, batch_invariant: bool) -> None:
        super().__init__(layer, batch_invariant)
        self.cross_attention = FastCrossAttention(
            layer.cross_attention, layer.cross_residual, self.self_attention.kernel
        )

    def forward(
        self,
        x: Tensor,  # (sentences * new tokens, d_model)
        positions: Tensor,
        slots: Tensor,  # where in `cache` the new tokens' keys and values go
        cache: Tensor,  # (sentences, the keys' heads and the values' heads, slots, head_dim)
        mask: Tensor,
        memory: KeysAndValues,
        memory_mask: Tensor | None,
    ) -> Tensor:
        sentences = cache.size(0)
        x = self.self_attention.forward(x, sentences, positions, mask, cache=(cache, slots))
        x = self.cross_attention.forward(x, sentences, memory, memory_mask)
        return self.feed_forward.forward(x)
