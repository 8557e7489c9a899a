"""A batch on its way through the decoder: what a search calls for its next logits."""

from functools import partial

import torch
from torch import Tensor
from transformers import EncoderDecoderCache

from ..transformer.cache import LayerCache
from ..transformer.input_checks import check_ids, check_length
from .beam_cache import BeamCache
from .model import Encoded


class Decoding:
    """Tokens and logits have a row for each beam, with a sentence's beams next to each other."""

    def __init__(self, source: Encoded, beams: int) -> None:
        self.model, self.beams, self.like = source.model, beams, source.memory
        self.source_length = source.length
        layers = self.model.decoder_layers
        self.memories = [layer.read(source.memory, source.real) for layer in layers]
        self.memory_mask = None if source.real.mask is None else source.real.mask.clone()
        self._ahead: list[tuple[Tensor, Tensor]] = []

    def start(self, ids: Tensor) -> Tensor:
        """The logits after the prefix `ids`, which is computed once for a sentence."""
        prefix, config = ids[:: self.beams], self.model.config
        check_ids(prefix, config.vocab_size, "decoder_input_ids")
        check_length(None, prefix.size(1), config, "target")
        self.cache = BeamCache(self.memories, prefix.size(1), self.model.padded_width)
        positions = self.cache.slots[None]
        vectors = self.model.position_vectors(positions, self.like)
        x = self._decode(prefix, positions, vectors)
        self.cache.branch(self.beams)
        logits = self.model.lm_head(x.unflatten(0, prefix.shape)[:, -1].contiguous()).float()
        return logits if self.beams == 1 else logits.repeat_interleave(self.beams, dim=0)

    def step(self, tokens: Tensor) -> Tensor:
        self._ahead = self._ahead or self._next_positions()
        position, vector = self._ahead.pop(0)
        self.cache.advance()
        x = self._decode(tokens.view(-1, self.beams), position, vector)
        return self.model.lm_head(x).float()

    def _decode(self, tokens: Tensor, positions: Tensor, vectors: Tensor) -> Tensor:
        past = (self.cache.slots, self.cache.positions, self.cache.mask, self.cache.layers)
        return self.model.decode(tokens, positions, vectors, *past, self.memories, self.memory_mask)

    def _next_positions(self) -> list[tuple[Tensor, Tensor]]:
        """Each with its vector. Many are computed in about the time of one."""
        start, limit = self.cache.length, self.model.config.max_position_embeddings
        check_length(None, start + 1, self.model.config, "target")
        end = min(start + 32, limit) if start < limit else start + 32
        positions = torch.arange(start, end, device=self.like.device).view(-1, 1, 1)
        return list(zip(positions, self.model.position_vectors(positions, self.like), strict=True))

    def drop(self, finished: list[bool]) -> list[int]:
        """Take sentences out of the batch, and return the old places of those that remain.

        The last ones move into the gaps, so that the others' keys and values stay where they are.
        """
        count = finished.count(False)
        gaps = [place for place in range(count) if finished[place]]
        movers = [place for place in range(count, len(finished)) if not finished[place]]
        to, from_ = torch.tensor([gaps, movers], dtype=torch.long, device=self.like.device)

        def shrunk(tensor: Tensor) -> Tensor:
            if gaps:
                tensor.index_copy_(0, to, tensor.index_select(0, from_))
            return tensor[:count]

        cache = self.cache
        cache.layers = [shrunk(layer) for layer in cache.layers]
        cache.mask, cache.positions = shrunk(cache.mask), shrunk(cache.positions)
        self.memories = [(shrunk(key), shrunk(value)) for key, value in self.memories]
        self.memory_mask = None if self.memory_mask is None else shrunk(self.memory_mask)
        moved = dict(zip(gaps, movers, strict=True))
        return [moved.get(place, place) for place in range(count)]

    def fill(self, cache: EncoderDecoderCache) -> None:
        """Leave in transformers' cache what its own loop would have, to go on from."""
        for index, history in enumerate(self.cache.histories()):
            layer = LayerCache(cache, index)
            layer.extend(*history.chunk(2, dim=1))
            layer.memory(partial(self._memory_of_each_beam, index))

    def _memory_of_each_beam(self, layer: int) -> tuple[Tensor, Tensor]:
        memory = (part[:, :, : self.source_length] for part in self.memories[layer])
        key, value = (part.repeat_interleave(self.beams, 0) for part in memory)
        return key, value
