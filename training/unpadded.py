"""A training step's forward pass on a CPU, over the batch's real tokens alone.

About a quarter of a batch is padding. And in bf16 a CPU compiles a kernel for each shape of matrix,
which takes longer than a small model's multiplication. So the layers get all tokens as one row,
filled up to one of few lengths. Only attention sees them as a padded batch.
"""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from seqloom.modeling.transformer.attention import fused_attention
from seqloom.modeling.transformer.labels import IGNORED
from seqloom.modeling.transformer.masks import causal_mask, token_positions

from .loss import fused_cross_entropy

_TOKEN_MULTIPLE = 64
_LONGEST_UNFUSED = 128  # beyond this, the fused attention kernel is faster and saves memory


class _Tokens:
    """Moves one side's values between a padded batch and one row of its real tokens."""

    def __init__(self, real: Tensor) -> None:
        self.real = real
        self.places = real.flatten().nonzero()[:, 0]
        # The row is filled up with copies of its first token, which reach no loss.
        self.filled_places = functional.pad(self.places, (0, -len(self.places) % _TOKEN_MULTIPLE))
        self.positions = token_positions(real, real)
        self.row_positions = self.to_row(self.positions)

    def to_row(self, batch: Tensor) -> Tensor:
        """(batch, length, ...) to (1, tokens, ...)"""
        return batch.flatten(0, 1).index_select(0, self.filled_places)[None]

    def to_batch(self, row: Tensor) -> Tensor:
        """(1, tokens, ...) to (batch, length, ...), with zeros as padding"""
        batch = row.new_zeros(self.real.numel(), *row.shape[2:])
        batch.index_copy_(0, self.places, row.squeeze(0)[: len(self.places)])
        return batch.unflatten(0, self.real.shape)


def unpadded_loss(model: Any, batch: dict[str, Tensor], smoothing: float) -> Tensor:
    """The summed loss, as the model's own forward pass gives it. Padding must be on the right."""
    ids, labels = batch["input_ids"], batch["labels"]
    encoder, decoder = model.encoder, model.decoder
    source, target = _Tokens(batch["attention_mask"].bool()), _Tokens(labels != IGNORED)
    source_mask = source.real[:, None, None, :]

    x = encoder.embeddings(encoder.embed_tokens(source.to_row(ids)), source.row_positions)
    mask = encoder.position_bias(source_mask, source.positions, source.positions)
    for layer in encoder.layers:
        x = layer.self_residual(x, partial(_attend_self, layer.self_attention, source, mask))
        x = layer.ffn_residual(x, layer.feed_forward)
    memory = _autocast(encoder.norm(x))

    written = model.prepare_decoder_input_ids_from_labels(labels)
    x = decoder.embeddings(encoder.embed_tokens(target.to_row(written)), target.row_positions)
    mask = causal_mask(written, target.real, 0)
    mask = decoder.position_bias(mask, target.positions, target.positions)
    for layer in decoder.layers:
        x = layer.self_residual(x, partial(_attend_self, layer.self_attention, target, mask))
        x = layer.cross_residual(
            x, partial(_attend_source, layer.cross_attention, target, source, memory, source_mask)
        )
        x = layer.ffn_residual(x, layer.feed_forward)
    x = target.to_batch(decoder.norm(x) * decoder.output_scale)

    copying = None
    if model.pointer is not None:
        copying = model.pointer(
            x, written, model.pointer.source(source.to_batch(memory), ids, source.real)
        )
    return fused_cross_entropy(x, model.lm_head.weight, labels, smoothing, copying)


def _autocast(x: Tensor) -> Tensor:
    """Cast once what several projections read."""
    return x.to(torch.get_autocast_dtype("cpu")) if torch.is_autocast_enabled("cpu") else x


def _attend_self(attention: Any, tokens: _Tokens, mask: Tensor, x: Tensor) -> Tensor:
    query, key, value = attention.queries_keys_and_values(_autocast(x))
    query, key = (attention.rotate(each, tokens.row_positions) for each in (query, key))
    return _attend(attention, tokens, tokens, query, key, value, mask)


def _attend_source(
    attention: Any, target: _Tokens, source: _Tokens, memory: Tensor, mask: Tensor, x: Tensor
) -> Tensor:
    key, value = attention.keys_and_values(memory)
    return _attend(attention, target, source, attention.queries(x), key, value, mask)


def _attend(
    attention: Any,
    queries: _Tokens,
    keys: _Tokens,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
) -> Tensor:
    """The tensors are (1, heads, tokens, d_k)."""
    query, key, value = (
        tokens.to_batch(heads.transpose(1, 2)).transpose(1, 2)
        for tokens, heads in ((queries, query), (keys, key), (keys, value))
    )
    dropout = attention.config.attention_dropout if attention.training else 0.0
    kernel = fused_attention if key.size(2) > _LONGEST_UNFUSED else _short_attention
    heads = kernel(query, key, value, mask, attention.scale, dropout)
    return attention.out_proj(queries.to_row(heads.transpose(1, 2)).flatten(2))


def _short_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float, dropout: float
) -> Tensor:
    """The scores are transposed, since a CPU's softmax is slow along a short last dimension."""
    bias = mask if mask.is_floating_point() else torch.where(mask, 0.0, -math.inf)
    dtype = torch.promote_types(value.dtype, torch.float32)
    q, k, v = (x.to(dtype, memory_format=torch.contiguous_format) for x in (query, key, value))
    with torch.autocast("cpu", enabled=False):
        weights = torch.add(bias.mT.to(dtype), k @ q.mT, alpha=scale).softmax(-2)
        return (functional.dropout(weights, dropout).mT @ v).to(value.dtype)
