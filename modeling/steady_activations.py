"""Activations that give a number the same bits, wherever it lies in a batch.

torch's SiLU and tanh-GELU work by vectors, and take another formula for the numbers that are left
over at the end of each thread's share. Its tanh and its arithmetic treat all alike.
"""

import math

from torch import Tensor

_ROOT = math.sqrt(2 / math.pi)


def silu(x: Tensor) -> Tensor:
    return _gated(x, x * 0.5)


def gelu_tanh(x: Tensor) -> Tensor:
    return _gated(x, (x * x).mul_(0.044715 * _ROOT).add_(_ROOT).mul_(x))


def _gated(x: Tensor, gate: Tensor) -> Tensor:
    """x (1 + tanh gate) / 2, written over `gate`."""
    return gate.tanh_().add_(1).mul_(x).mul_(0.5)


STEADY_ACTIVATIONS = {"silu": silu, "gelu_tanh": gelu_tanh}
