"""The processes that `torchrun` or `accelerate launch` started, if there are several."""

import atexit
import os
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import torch
from accelerate import PartialState
from torch import distributed

from seqloom.common.devices import best_device

T = TypeVar("T")
_PATIENCE = timedelta(hours=2)  # the others wait while the first trains the tokenizer, or scores


def join_processes() -> None:
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        PartialState(cpu=best_device().type == "cpu", timeout=_PATIENCE)
        atexit.unregister(_let_gloo_finish)  # once, however many runs a program makes
        atexit.register(_let_gloo_finish)


def _let_gloo_finish() -> None:
    """A Gloo thread that frees its last tensor while Python shuts down aborts the process.

    Torch has no way to wait for that thread. Closing the group ends it only if nothing else refers
    to the group, as a DDP or FSDP model does, and would break the caller's own exit handlers.
    """
    time.sleep(0.5)


def process_count() -> int:
    joined = distributed.is_available() and distributed.is_initialized()
    return distributed.get_world_size() if joined else 1


def is_main_process() -> bool:
    return process_count() == 1 or distributed.get_rank() == 0


def on_main_process(work: Callable[[], T]) -> T:
    """Run `work` in the first process, and give every process its result or its error."""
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


def largest(value: float) -> float:
    """Among all processes, so that they decide alike. Each of them must call it."""
    if process_count() == 1:
        return value
    tensor = torch.tensor(value, dtype=torch.float64, device=best_device())
    distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
    return tensor.item()
