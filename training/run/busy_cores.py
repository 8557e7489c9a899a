"""Notices other programs on a run's cores, and leaves those cores to them.

torch's threads spin while they wait for each other. If one of them must share its core, a step
takes several times as long as it would with a thread less.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import psutil
import torch
from tqdm import tqdm
from transformers import TrainerCallback

logger = logging.getLogger(__name__)

_INTERVAL = 1.0  # seconds between two looks
_HARMLESS_LOAD = 0.4  # of a core. Below this, a thread less would cost more than it saves.
_WARNING_SECONDS, _WARNING_SHARE = 10, 0.2  # of being short of cores


class Usage(NamedTuple):
    seconds: float
    cores: int  # that this process may use
    by_others: float  # processor seconds that other processes have used on them


def read_usage() -> Usage:
    times = psutil.cpu_times(percpu=True)
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(times))
    ours = [each for core, each in enumerate(times) if core in allowed] or times
    busy = sum(each.user + each.system for each in ours)
    if psutil.Process().nice() > 0:  # otherwise a program at a low priority gives way by itself
        busy += sum(getattr(each, "nice", 0) for each in ours)
    return Usage(time.monotonic(), len(ours), busy - time.process_time())


class BusyCores(TrainerCallback):
    """With `may_adapt`, sets the number of threads to that of the free cores.

    That number changes the last bits of the weights, so a run that must be repeatable only warns.
    """

    def __init__(self, may_adapt: bool) -> None:
        self.may_adapt, self.threads = may_adapt, torch.get_num_threads()
        self.first = self.last = read_usage()
        self.short_seconds, self.has_warned = 0.0, False

    @contextmanager
    def restoring_threads(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._use(self.threads)

    def on_step_end(self, *_: Any, **__: Any) -> None:
        if time.monotonic() - self.last.seconds >= _INTERVAL:
            self.update(read_usage())

    def update(self, now: Usage) -> None:
        seconds = now.seconds - self.last.seconds
        free = int(now.cores - (now.by_others - self.last.by_others) / seconds + _HARMLESS_LOAD)
        self.last = now
        if self.may_adapt:
            self._use(max(1, min(self.threads, free)))
        self.short_seconds += seconds * (free < min(self.threads, now.cores))
        least = max(_WARNING_SECONDS, _WARNING_SHARE * (now.seconds - self.first.seconds))
        if self.short_seconds > least and not self.has_warned:
            self.has_warned = True
            with tqdm.external_write_mode():
                logger.warning(f"Other programs are using the processor, {self._consequence(free)}")

    def _consequence(self, free: int) -> str:
        if self.may_adapt:
            return "so this run makes fewer steps in its time. End them, or train for longer."
        fewer = f", or start again with OMP_NUM_THREADS={max(1, free)}" if self.threads > 1 else ""
        return f"which can make this run several times as slow. End them{fewer}."

    @staticmethod
    def _use(threads: int) -> None:
        if threads != torch.get_num_threads():
            torch.set_num_threads(threads)
