"""Dropout that is quick on a CPU."""

from functools import lru_cache

import torch
from torch import Tensor, nn

_FEWEST_DRAWS = 2**20


class Dropout(nn.Dropout):
    """On a CPU, torch draws a random number for each element, on one thread. Here the draws are
    made once, and each mask is cut from them at a random place."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu) or torch.compiler.is_compiling():
            return super().forward(x)
        count = max(_FEWEST_DRAWS, 2 << x.numel().bit_length())
        start = int(torch.randint(count - x.numel(), (), device="cpu"))
        return x * _draws(count, self.p, x.dtype)[start : start + x.numel()].view(x.shape)


@lru_cache(maxsize=8)
@torch.inference_mode(False)
def _draws(count: int, rate: float, dtype: torch.dtype) -> Tensor:
    """Always the same, so that torch's random state alone decides a mask and a run can resume."""
    generator = torch.Generator().manual_seed(0)
    kept = torch.rand(count, generator=generator, dtype=torch.float32, device="cpu") >= rate
    return (kept / (1 - rate)).to(dtype)
