"""The key-value cache. It is transformers' class, so that its searches can reorder and crop it."""

from collections.abc import Callable
from typing import Any

from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache


def new_cache() -> EncoderDecoderCache:
    return EncoderDecoderCache(DynamicCache(), DynamicCache())


def check_cache(cache: object) -> None:
    # A static cache returns its unused slots too, which our masks don't cover.
    if not isinstance(cache, EncoderDecoderCache) or cache.is_compileable:
        raise ValueError(
            "The cache must be an EncoderDecoderCache of two DynamicCaches, which is what "
            f"generate() makes when cache_implementation is not set, but is {cache!r}."
        )


class LayerCache:
    """One decoder layer's view of the cache."""

    def __init__(self, cache: EncoderDecoderCache, layer: int) -> None:
        self.cache = cache
        self.layer = layer

    def extend(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """Add the newest steps, and return the keys and values of all steps so far."""
        return self.cache.self_attention_cache.update(key, value, self.layer)

    def memory(self, compute: Callable[[], tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
        """The keys and values of the encoder's output, computed at the first step only."""
        stored: Any = self.cache.cross_attention_cache
        if not self.cache.is_updated.get(self.layer):
            self.cache.is_updated[self.layer] = True
            return stored.update(*compute(), self.layer)
        return stored.layers[self.layer].keys, stored.layers[self.layer].values
