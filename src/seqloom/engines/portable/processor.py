"""Chooses CTranslate2's precision, workers and threads for a model on this processor."""

import os
from contextlib import suppress
from pathlib import Path

import ctranslate2

COMPUTE_TYPES = {"fp32": "float32", "int8": "int8"}  # CTranslate2's names for the precisions
_WIDE = 512  # below this d_model, a second thread gains nothing
_MOST_THREADS = 4


def fastest_precision() -> str:
    return "int8" if "int8" in ctranslate2.get_supported_compute_types("cpu") else "fp32"


def _threads_slow_int8() -> bool:
    """On AMD's processors with AVX-512, a second thread makes int8 up to ten times slower."""
    with suppress(OSError), Path("/proc/cpuinfo").open() as file:
        first_core = file.read(8192)
        return "AuthenticAMD" in first_core and "avx512f" in first_core
    return False


def workers_and_threads(d_model: int, precision: str) -> tuple[int, int]:
    """How many batches run at once, and on how many threads each.

    Workers don't wait for each other, so they use the cores better than threads do. Only a wide
    model with cores to spare gets threads, which shorten the wait for a single sentence.
    """
    cores = usable_cores()
    if d_model < _WIDE or (precision == "int8" and _threads_slow_int8()):
        return cores, 1
    threads = min(_MOST_THREADS, max(1, cores // 2))
    return cores // threads, threads


def usable_cores() -> int:
    """Those that the process may run on. As with torch, OMP_NUM_THREADS sets a limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(limit)) if limit.isdecimal() else cores or 1)
