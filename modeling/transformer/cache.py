"""The key-value cache. It is transformers' class, so that its searches can reorder and crop it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers import DynamicCache, EncoderDecoderCache


def new_cache() -> EncoderDecoderCache:
    return EncoderDecoderCache(DynamicCache(), DynamicCache())


def choose_cache(
    given: EncoderDecoderCache | None, use_cache: bool | None, decoder: nn.Module
) -> EncoderDecoderCache | None:
    """The caller's cache, a new one, or none. By default, only inference gets a new one."""
    if given is not None:
        check_cache(given)
        return given
    if use_cache is None:
        use_cache = not decoder.training
    if not use_cache or torch.jit.is_tracing():  # a traced graph can return only tensors
        return None
    # Checkpointing runs each layer twice, and would cache each step twice.
    checkpoints = (getattr(each, "gradient_checkpointing", False) for each in decoder.modules())
    runs_twice = decoder.training and torch.is_grad_enabled() and any(checkpoints)
    return None if runs_twice else new_cache()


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
