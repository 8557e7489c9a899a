"""The model as `generate()` runs it: the encoder without padding, and the decoder step by step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.configuration import SeqloomConfig

from ..transformer.input_checks import check_length, check_mask, token_vectors
from ..transformer.layers import DecoderLayer, EncoderLayer
from ..transformer.pointer import Pointer
from ..transformer.stacks import Decoder, Encoder
from .batch_invariance import batch_invariant_width
from .layers import FastDecoderLayer, FastEncoderLayer, KeysAndValues, as_function
from .unpadding import Unpadding


class EncoderDecoder(Protocol):
    """The parts of the model that the fast path reads."""

    config: SeqloomConfig
    encoder: Encoder
    decoder: Decoder
    lm_head: nn.Linear
    pointer: Pointer | None


@dataclass(frozen=True)
class EncodedSource:
    model: "FastModel"
    memory: Tensor  # (real tokens, d_model)
    unpadding: Unpadding
    length: int  # of the caller's padded batch
    ids: Tensor  # as the caller gave them
    padding: Tensor | None

    def padded(self) -> Tensor:
        """The encoder's output as transformers expects it: (sentences, length, d_model)."""
        rows = self.unpadding.pad(self.memory)
        return rows.unflatten(0, (self.unpadding.sentences, -1))[:, : self.length]


class FastModel:
    def __init__(self, model: EncoderDecoder, batch_invariant: bool = False) -> None:
        """With `batch_invariant`, no bit of a sentence's result depends on its batch."""
        self.batch_invariant = batch_invariant
        self.config, self.encoder, decoder = model.config, model.encoder, model.decoder
        encoder_layers = cast(Iterable[EncoderLayer], self.encoder.layers)
        decoder_layers = cast(Iterable[DecoderLayer], decoder.layers)
        self.encoder_layers = [FastEncoderLayer(each, batch_invariant) for each in encoder_layers]
        self.decoder_layers = [FastDecoderLayer(each, batch_invariant) for each in decoder_layers]
        self.embed_tokens = as_function(self.encoder.embed_tokens)
        self.embeddings = decoder.embeddings
        self.embedding_norm = as_function(decoder.embeddings.norm)
        self.position_bias, self.norm = decoder.position_bias.forward, as_function(decoder.norm)
        self.output_scale, self.lm_head = decoder.output_scale, as_function(model.lm_head)
        self.pointer = model.pointer

    def padded_width(self, keys: int) -> int:
        return batch_invariant_width(keys) if self.batch_invariant else keys

    def encode(self, ids: Tensor, padding: Tensor | None) -> EncodedSource:
        x, given = token_vectors(self.encoder.embed_tokens, ids, None), padding
        check_mask(padding, x, "attention_mask")
        check_length(padding, x.size(1), self.config, "source")
        if extra := self.padded_width(x.size(1)) - x.size(1):
            padding = torch.ones_like(ids) if padding is None else padding
            x, padding = functional.pad(x, (0, 0, 0, extra)), functional.pad(padding, (0, extra))
        unpadding = Unpadding(x, padding)
        positions = unpadding.positions
        mask = _add_bias(unpadding.mask, self.encoder.position_bias(None, positions, positions))
        x = unpadding.unpad(self.encoder.embeddings(x, positions).flatten(0, 1))
        for layer in self.encoder_layers:
            x = layer.forward(x, unpadding, mask)
        return EncodedSource(self, self.encoder.norm(x), unpadding, ids.size(1), ids, given)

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
        caches: Sequence[Tensor],
        memories: Sequence[KeysAndValues],
        memory_mask: Tensor | None,
    ) -> Tensor:
        """Run the decoder on the new tokens, and write their keys and values into `caches`.

        A compiler or a CUDA graph can capture this. Nothing is read back from the device, and the
        shapes stay the same until the cache grows or a sentence leaves the batch. The exception is
        batch-invariant attention, which branches in Python.
        """
        bias = self.position_bias(None, positions, slot_positions)
        mask = mask if bias is None else mask + bias
        x = position_vectors.add(self.embed_tokens(tokens), alpha=self.embeddings.scale)
        x = self.embedding_norm(x.flatten(0, 1))
        for layer, cache, memory in zip(self.decoder_layers, caches, memories, strict=True):
            x = layer.forward(x, positions, slots, cache, mask, memory, memory_mask)
        x = self.norm(x)
        return x if self.output_scale == 1 else x * self.output_scale


def _add_bias(mask: Tensor | None, bias: Tensor | None) -> Tensor | None:
    return bias if mask is None else mask if bias is None else mask + bias
