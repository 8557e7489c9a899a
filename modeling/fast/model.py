"""The two stacks as `generate()` runs them: the encoder without padding, the decoder by steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..transformer.input_checks import check_length, check_mask, token_vectors
from .batch_invariance import steady_width
from .layers import FastDecoderLayer, FastEncoderLayer, KeysAndValues, bind
from .unpadding import Unpadding


@dataclass(frozen=True)
class Encoded:
    model: "FastModel"
    memory: Tensor  # (real tokens, d_model)
    real: Unpadding
    length: int  # of the caller's batch

    def padded(self) -> Tensor:
        return self.real.pad(self.memory).unflatten(0, (self.real.sentences, -1))[:, : self.length]


class FastModel:
    def __init__(self, model: Any, steady: bool = False) -> None:
        self.steady = steady
        self.config, self.encoder, decoder = model.config, model.encoder, model.decoder
        self.encoder_layers = [FastEncoderLayer(layer, steady) for layer in self.encoder.layers]
        self.decoder_layers = [FastDecoderLayer(layer, steady) for layer in decoder.layers]
        self.embed_tokens, self.embeddings = bind(self.encoder.embed_tokens), decoder.embeddings
        self.embedding_norm = bind(decoder.embeddings.norm)
        self.position_bias, self.norm = decoder.position_bias.forward, bind(decoder.norm)
        self.output_scale, self.lm_head = decoder.output_scale, bind(model.lm_head)

    def padded_width(self, keys: int) -> int:
        return steady_width(keys) if self.steady else keys

    def encode(self, ids: Tensor, padding: Tensor | None) -> Encoded:
        x = token_vectors(self.encoder.embed_tokens, ids, None)
        check_mask(padding, x, "attention_mask")
        check_length(padding, x.size(1), self.config, "source")
        if extra := self.padded_width(x.size(1)) - x.size(1):
            padding = torch.ones_like(ids) if padding is None else padding
            x, padding = functional.pad(x, (0, 0, 0, extra)), functional.pad(padding, (0, extra))
        real = Unpadding(x, padding)
        mask = _added(real.mask, self.encoder.position_bias(None, real.positions, real.positions))
        x = real.unpad(self.encoder.embeddings(x, real.positions).flatten(0, 1))
        for layer in self.encoder_layers:
            x = layer(x, real, mask)
        return Encoded(self, self.encoder.norm(x), real, ids.size(1))

    def position_vectors(self, positions: Tensor, like: Tensor) -> Tensor:
        """What the decoder adds to its tokens at `positions`."""
        return self.embeddings.positions(like.new_zeros(*positions.shape, like.size(-1)), positions)

    def decode(
        self,
        tokens: Tensor,  # (sentences, new tokens): one for each beam, or a prefix
        positions: Tensor,  # (1, new tokens or 1)
        position_vectors: Tensor,
        slots: Tensor,  # (new tokens,)
        slot_positions: Tensor,  # (sentences, all slots)
        mask: Tensor,  # (sentences, 1, new tokens, all slots)
        pasts: Sequence[Tensor],
        memories: Sequence[KeysAndValues],
        memory_mask: Tensor | None,
    ) -> Tensor:
        """The decoder's output for the new tokens, whose keys and values go into `pasts`.

        Shapes stay the same until the cache makes room or a sentence leaves, and nothing is read
        back from the device, so that a compiler or a CUDA graph can capture it. Steady attention
        is the exception: it chooses its way in Python.
        """
        bias = self.position_bias(None, positions, slot_positions)
        mask = mask if bias is None else mask + bias
        x = position_vectors.add(self.embed_tokens(tokens), alpha=self.embeddings.scale)
        x = self.embedding_norm(x.flatten(0, 1))
        for layer, past, memory in zip(self.decoder_layers, pasts, memories, strict=True):
            x = layer(x, positions, slots, past, mask, memory, memory_mask)
        x = self.norm(x)
        return x if self.output_scale == 1 else x * self.output_scale


def _added(mask: Tensor | None, bias: Tensor | None) -> Tensor | None:
    return bias if mask is None else mask if bias is None else mask + bias
