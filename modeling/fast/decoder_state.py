"""The decoder's state for one batch. A search calls it to get the next logits."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from transformers import EncoderDecoderCache

from ..transformer.cache import LayerCache
from ..transformer.input_checks import check_ids, check_length
from ..transformer.pointer import CopySource
from .beam_cache import BeamCache
from .model import EncodedSource


class DecoderState:
    """Tokens and logits have a row for each beam, with a sentence's beams next to each other."""

    def __init__(self, source: EncodedSource, beams: int) -> None:
        self.model, self.beams, self.encoder_output = source.model, beams, source.memory
        self.source_length = source.length
        self.memories = [
            layer.cross_attention.keys_and_values(source.memory, source.unpadding)
            for layer in self.model.decoder_layers
        ]
        self.memory_mask = None if source.unpadding.mask is None else source.unpadding.mask.clone()
        self.copy_source = None
        if self.model.pointer is not None:
            found = self.model.pointer.source(source.padded(), source.ids, source.padding)
            self.copy_source = replace(found, ids=found.ids.clone())  # `drop` reorders it in place
        self._upcoming: list[tuple[Tensor, Tensor]] = []

    def start(self, ids: Tensor) -> Tensor:
        """Return the logits after the prefix `ids`. A sentence's beams share this computation."""
        prefix, config = ids[:: self.beams], self.model.config
        check_ids(prefix, config.vocab_size, "decoder_input_ids")
        check_length(None, prefix.size(1), config, "target")
        self.cache = BeamCache(self.memories, prefix.size(1), self.model.padded_width)
        positions = self.cache.slots[None]
        vectors = self.model.position_vectors(positions, self.encoder_output)
        x = self._decode(prefix, positions, vectors)
        self.cache.branch(self.beams)
        logits = self._logits(x.unflatten(0, prefix.shape)[:, -1].contiguous(), prefix[:, -1])
        return logits if self.beams == 1 else logits.repeat_interleave(self.beams, dim=0)

    def step(self, tokens: Tensor) -> Tensor:
        """Add one token to each beam, and return the logits of the next."""
        self._upcoming = self._upcoming or self._next_positions()
        position, vector = self._upcoming.pop(0)
        self.cache.advance()
        x = self._decode(tokens.view(-1, self.beams), position, vector)
        return self._logits(x, tokens)

    def _logits(self, x: Tensor, written: Tensor) -> Tensor:
        logits, pointer = self.model.lm_head(x).float(), self.model.pointer
        if pointer is None or self.copy_source is None:
            return logits
        by_sentence = (len(self.copy_source.ids), -1)
        copying = pointer.forward(
            x.unflatten(0, by_sentence), written.view(by_sentence), self.copy_source
        )
        return copying.mixed(logits.unflatten(0, by_sentence)).flatten(0, 1).float()

    def _decode(self, tokens: Tensor, positions: Tensor, vectors: Tensor) -> Tensor:
        past = (self.cache.slots, self.cache.positions, self.cache.mask, self.cache.layers)
        return self.model.decode(tokens, positions, vectors, *past, self.memories, self.memory_mask)

    def _next_positions(self) -> list[tuple[Tensor, Tensor]]:
        """The next positions with their vectors. 32 take about as long to compute as one."""
        start, limit = self.cache.length, self.model.config.max_position_embeddings
        check_length(None, start + 1, self.model.config, "target")
        end = min(start + 32, limit) if start < limit else start + 32
        positions = torch.arange(start, end, device=self.encoder_output.device).view(-1, 1, 1)
        return list(
            zip(positions, self.model.position_vectors(positions, self.encoder_output), strict=True)
        )

    def drop(self, finished: list[bool]) -> list[int]:
        """Take sentences out of the batch, and return the old places of those that remain.

        The last ones move into the gaps, so that the others' keys and values stay where they are.
        """
        count = finished.count(False)
        gaps = [place for place in range(count) if finished[place]]
        movers = [place for place in range(count, len(finished)) if not finished[place]]
        device = self.encoder_output.device
        to, from_ = torch.tensor([gaps, movers], dtype=torch.long, device=device)

        def shrunk(tensor: Tensor) -> Tensor:
            if gaps:
                tensor.index_copy_(0, to, tensor.index_select(0, from_))
            return tensor[:count]

        cache = self.cache
        cache.layers = [shrunk(layer) for layer in cache.layers]
        cache.mask, cache.positions = shrunk(cache.mask), shrunk(cache.positions)
        self.memories = [(shrunk(key), shrunk(value)) for key, value in self.memories]
        self.memory_mask = None if self.memory_mask is None else shrunk(self.memory_mask)
        if self.copy_source is not None:
            self.copy_source = CopySource(*map(shrunk, vars(self.copy_source).values()))
        moved = dict(zip(gaps, movers, strict=True))
        return [moved.get(place, place) for place in range(count)]

    def export_cache(self, cache: EncoderDecoderCache) -> None:
        """Fill transformers' `cache` as its own loop would, so that the caller can continue."""
        for index, history in enumerate(self.cache.histories()):
            layer = LayerCache(cache, index)
            layer.extend(*history.chunk(2, dim=1))
            layer.memory(partial(self._memory_of_each_beam, index))

    def _memory_of_each_beam(self, layer: int) -> tuple[Tensor, Tensor]:
        memory = (part[:, :, : self.source_length] for part in self.memories[layer])
        key, value = (part.repeat_interleave(self.beams, 0) for part in memory)
        return key, value
