"""Dropout that is quick on a CPU."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """On a CPU, torch draws a random number for each element, on one thread. Here one draw of 64
    bits serves four elements, which rounds the rate to a multiple of 1 / 65,536."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu) or torch.compiler.is_compiling():
            return super().forward(x)
        dropped = min(round(self.p * _LEVELS), _LEVELS - 1)
        bits = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: x.numel()].view(x.shape)
        kept = torch.ge(draws, dropped - _LEVELS // 2, out=torch.empty_like(x))
        return x * kept * (_LEVELS / (_LEVELS - dropped))
