"""Scaled dot-product attention and its multi-head form (section 3.2 of the paper).

A mask broadcasts to (batch, heads, queries, keys). A boolean mask is true where a query may attend
to a key. A float mask is added to the scores, and has -inf where it may not. A query whose keys are
all masked gets zeros.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.configuration import SeqloomConfig

from .cache import LayerCache
from .outputs import TensorLog
from .positions import rotation


def attention_weights(query: Tensor, key: Tensor, mask: Tensor | None, scale: float) -> Tensor:
    """softmax(Q Kᵀ * scale), in at least fp32 whatever the model's precision."""
    dtype = torch.promote_types(query.dtype, torch.float32)
    with torch.autocast(query.device.type, enabled=False):
        scores = query.to(dtype) @ key.to(dtype).transpose(-2, -1) * scale
    if mask is None:
        return scores.softmax(-1)
    if mask.is_floating_point():
        scores, mask = scores + mask, mask.isfinite()
    return scores.masked_fill(~mask, torch.finfo(dtype).min).softmax(-1) * mask


def fused_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float, dropout: float
) -> Tensor:
    """softmax(Q Kᵀ * scale) V in one kernel, which computes the softmax in fp32."""
    if query.is_cpu and query.requires_grad and query.dtype == torch.bfloat16:
        # A CPU runs this kernel's backward pass several times slower in bf16 than in fp32.
        mask = mask.float() if mask is not None and mask.is_floating_point() else mask
        with torch.autocast("cpu", enabled=False):
            heads = fused_attention(query.float(), key.float(), value.float(), mask, scale, dropout)
        return heads.to(query.dtype)
    return functional.scaled_dot_product_attention(query, key, value, mask, dropout, scale=scale)


class MultiHeadAttention(nn.Module):
    """The projections and the attention that self-attention and cross-attention share."""

    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.config = config
        self.head_dim = config.head_width
        self.scale = 1 / math.sqrt(self.head_dim) if config.scale_attention else 1.0
        width = config.num_attention_heads * self.head_dim
        self.q_proj = nn.Linear(config.d_model, width, config.linear_bias)
        self.k_proj = nn.Linear(config.d_model, width, config.linear_bias)
        self.v_proj = nn.Linear(config.d_model, width, config.linear_bias)
        self.out_proj = nn.Linear(width, config.d_model, config.linear_bias)

    def split_heads(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (-1, self.head_dim)).transpose(1, 2)  # (batch, heads, length, d_k)

    def queries(self, x: Tensor) -> Tensor:
        return self.split_heads(self.q_proj(x))

    def keys_and_values(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.split_heads(self.k_proj(x)), self.split_heads(self.v_proj(x))

    def attend(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        mask: Tensor | None,
        weights_log: TensorLog | None,
    ) -> Tensor:
        """Concat(head₁, …, head_h) Wᴼ. The attention weights are added to `weights_log`."""
        dropout = self.config.attention_dropout if self.training else 0.0
        if weights_log is None and self.config._attn_implementation == "sdpa":
            heads = fused_attention(query, key, value, mask, self.scale, dropout)
        else:
            weights = attention_weights(query, key, mask, self.scale).to(value.dtype)
            heads = functional.dropout(weights, dropout) @ value
            if weights_log is not None:
                weights_log.append(weights)
        return self.out_proj(heads.transpose(1, 2).flatten(2))


class SelfAttention(MultiHeadAttention):
    """A sequence attends to itself, and to its earlier steps in the cache."""

    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__(config)
        self.rotate = rotation(config)

    def queries_keys_and_values(self, x: Tensor) -> tuple[Tensor, ...]:
        key, value = self.keys_and_values(x)
        return self.queries(x), key, value

    def forward(
        self,
        x: Tensor,
        positions: Tensor,
        mask: Tensor | None,
        weights_log: TensorLog | None = None,
        cache: LayerCache | None = None,
    ) -> Tensor:
        query, key, value = self.queries_keys_and_values(x)
        query, key = self.rotate(query, positions), self.rotate(key, positions)
        if cache is not None:
            key, value = cache.extend(key, value)
        return self.attend(query, key, value, mask, weights_log)


class CrossAttention(MultiHeadAttention):
    """The target attends to the encoder's output. With a cache, that is projected only once."""

    def forward(
        self,
        x: Tensor,
        memory: Tensor,
        mask: Tensor | None,
        weights_log: TensorLog | None = None,
        cache: LayerCache | None = None,
    ) -> Tensor:
        if cache is None:
            key, value = self.keys_and_values(memory)
        else:
            key, value = cache.memory(lambda: self.keys_and_values(memory))
        return self.attend(self.queries(x), key, value, mask, weights_log)
