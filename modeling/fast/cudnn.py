"""Keeps attention away from cuDNN's kernel, which torch prefers on an H100.

That kernel builds a plan for each new shape, which takes far longer than the attention. A search
has a new shape at almost every step, and training has hundreds.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.backends import cuda

# The switch belongs to the process, so the last thread to leave restores it.
_SWITCH = threading.Lock()
_earlier_settings: list[bool] = []


@contextmanager
def without_cudnn_attention(device: torch.device) -> Iterator[None]:
    if device.type != "cuda" or not cuda.mem_efficient_sdp_enabled():  # the caller chose a kernel
        yield
        return
    with _SWITCH:
        _earlier_settings.append(cuda.cudnn_sdp_enabled())
        cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        with _SWITCH:
            cuda.enable_cudnn_sdp(_earlier_settings.pop())
