"""Dropout (section 5.4 of the paper) that is fast on a CPU."""

from functools import lru_cache

import torch
from torch import Tensor, nn

_MIN_POOL_SIZE = 2**20


class Dropout(nn.Dropout):
    """Takes each mask from one long precomputed mask, at a random offset.

    This is for a CPU, where torch would draw a random number for each element, on one thread.
    """

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu) or torch.compiler.is_compiling():
            return super().forward(x)
        count = max(_MIN_POOL_SIZE, 2 << x.numel().bit_length())
        start = int(torch.randint(count - x.numel(), (), device="cpu"))
        return x * _mask_pool(count, self.p, x.dtype)[start : start + x.numel()].view(x.shape)


@lru_cache(maxsize=8)
@torch.inference_mode(False)
def _mask_pool(count: int, rate: float, dtype: torch.dtype) -> Tensor:
    """The long mask. Its seed is fixed, so that a resumed run gets the same masks."""
    generator = torch.Generator().manual_seed(0)
    kept = torch.rand(count, generator=generator, dtype=torch.float32, device="cpu") >= rate
    return (kept / (1 - rate)).to(dtype)
