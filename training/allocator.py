"""Memory settings for training on a CPU.

They apply to the whole process until it ends, so only `seqloom.train` sets them. The page
docs/training.md gives the equivalent environment variables for other scripts.
"""

import ctypes
import os
import platform

import torch

from seqloom.modeling.fast.prepare import has_bf16

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_CACHED_KERNELS = 256  # enough for the usual sizes of batches without their padding


def keep_freed_memory(device: torch.device) -> None:
    """Make glibc keep up to 1 GB of freed memory for the next step.

    By default it returns large tensors to the system, which must map and clear each page again.
    """
    if device.type == "cpu" and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**25)  # the highest value that glibc accepts
        mallopt(_M_TRIM_THRESHOLD, 2**30)


def limit_kernel_caches(device: torch.device) -> None:
    """Limit how many bf16 kernels oneDNN and torch cache. Call this before any model runs.

    A CPU compiles a kernel for each shape of matrix multiplication, and batches have hundreds of
    shapes. By default each library caches 1,024 kernels, which take over a gigabyte.
    """
    if device.type == "cpu" and has_bf16(device):
        for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(name, str(_CACHED_KERNELS))
