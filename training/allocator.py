"""What a process that trains on a CPU keeps in memory from one step to the next."""

import ctypes
import os
import platform

import torch

from seqloom.modeling.fast.prepare import has_bf16

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_KERNELS_KEPT = 64  # room for the shapes of one step


def keep_freed_memory() -> None:
    """By default glibc hands a step's tensors back to the system, which must then map and clear
    every page again. This holds for the rest of the process, and does nothing without glibc."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 2**25)  # the most that it takes
        mallopt(_TRIM_THRESHOLD, 2**30)


def keep_few_kernels(device: torch.device) -> None:
    """In bf16 a CPU compiles a kernel for each shape of product, and batches come in hundreds of
    shapes. By default oneDNN and torch each keep 1,024, which take over a gigabyte. They read
    these variables once, at their first kernel."""
    if device.type == "cpu" and has_bf16(device):
        for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(name, str(_KERNELS_KEPT))
