"""Coordinates the processes of `torchrun` or `accelerate launch`. It also works with just one."""

import atexit
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from accelerate import PartialState
from torch import distributed

from seqloom.common.devices import best_device, choose_device
from seqloom.common.errors import InputError, Option

T = TypeVar("T")
_TIMEOUT = timedelta(hours=2)  # the others wait while the main one trains the tokenizer or scores
_LOST_CONNECTION = re.compile("Connection (closed|reset) by peer|Broken pipe|remote process exited")


def join_processes(device: str | None = None) -> torch.device:
    """Set up the process group, if a launcher started several. Return this process's device.

    It also becomes torch's current device.
    """
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        kinds = sorted({"cpu", best_device().type})
        if device is not None and str(device) not in kinds:
            raise InputError(
                "%s doesn't work under a launcher, where each process takes its own. Give %s.",
                *(Option("device", str(device)), " or ".join(kinds)),
            )
        PartialState(cpu=str(device or best_device()) == "cpu", timeout=_TIMEOUT)
        atexit.unregister(_let_gloo_finish)  # once, however many runs a program makes
        atexit.register(_let_gloo_finish)
    chosen = choose_device(device)
    if chosen.type != "cpu" and chosen.index is not None and torch.accelerator.device_count() > 1:
        torch.accelerator.set_device_index(chosen.index)
    return chosen


def _let_gloo_finish() -> None:
    """Wait at exit, because Gloo aborts the process if it frees a tensor during Python's shutdown.

    Torch has no way to wait for Gloo's thread. Closing the group ends the thread only if nothing
    refers to the group, but a DDP or FSDP model does. It would also break the caller's own exit
    handlers.
    """
    time.sleep(0.5)


@contextmanager
def explaining_lost_processes() -> Iterator[None]:
    """Turn the error that follows another process's death into one line."""
    try:
        yield
    except RuntimeError as error:
        # Gloo has no type of its own for this.
        if process_count() == 1 or not _LOST_CONNECTION.search(str(error)):
            raise
        raise InputError(
            "Lost the connection to another process of the run, whose own output may say why. "
            "To continue, start all of them again with %s.",
            Option("resume", True),
        ) from error


def process_count() -> int:
    joined = distributed.is_available() and distributed.is_initialized()
    return distributed.get_world_size() if joined else 1


def is_main_process() -> bool:
    return process_count() == 1 or distributed.get_rank() == 0


def on_main_process(work: Callable[[], T]) -> T:
    """Run `work` in the main process, and give every process its result or its error."""
    if process_count() == 1:
        return work()
    outcome: list[Any] = [None, None]
    if is_main_process():
        try:
            outcome[0] = work()
        except Exception as error:
            outcome[1] = error
    shared = outcome.copy()
    distributed.broadcast_object_list(shared)
    result, failure = outcome if is_main_process() else shared
    if failure is not None:
        raise failure
    return result


def wait_for_all() -> None:
    if process_count() > 1:
        distributed.barrier()


def all_reduce_max(value: float) -> float:
    """Return the maximum of `value` over all processes. Each of them must call this."""
    if process_count() == 1:
        return value
    device = "cpu" if distributed.get_backend() == "gloo" else best_device()
    tensor = torch.tensor(value, dtype=torch.float64, device=device)
    distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
    return tensor.item()
