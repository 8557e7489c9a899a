"""Prepares batches in other processes, so that an accelerator doesn't wait for them.

A batch depends only on its rows, and `DataLoader` keeps their order. So workers change no result.
"""

import multiprocessing.context
import os
import signal
import sys
import threading
from typing import Any

_MOST_WORKERS = 4
_FEWEST_EPOCH_STEPS = 50  # the workers start anew in each epoch


def worker_count(device: str, epoch_steps: int) -> int:
    """On a CPU, workers would take their cores from the model.

    Only Linux forks safely. Elsewhere a worker would run the user's script again.
    """
    if device == "cpu" or sys.platform != "linux" or epoch_steps < _FEWEST_EPOCH_STEPS:
        return 0
    if multiprocessing.current_process().daemon:  # it may have no children
        return 0
    cores = len(os.sched_getaffinity(0)) // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    return max(0, min(_MOST_WORKERS, cores - 1))


def loader_options(workers: int) -> dict[str, Any]:
    """Return the arguments for `DataLoader`.

    The workers aren't persistent, since a resumed run would then draw other random numbers.
    """
    return {"num_workers": workers, "multiprocessing_context": _Context()} if workers else {}


class _Worker(multiprocessing.Process):
    """Ends only with its parent, or at its parent's word.

    Terminals, launchers and schedulers signal every process of a job. If that ended a worker,
    `DataLoader` would fail before the run had saved its checkpoint.
    """

    @staticmethod
    def _Popen(process: Any) -> Any:
        return multiprocessing.get_context("fork").Process._Popen(process)

    def run(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        os.environ["TOKENIZERS_PARALLELISM"] = "false"  # their threads don't survive a fork
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        super().run()


class _Context(multiprocessing.context.BaseContext):
    _name = "fork"
    Process = _Worker


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    while os.getppid() == parent.pid:
        received = signal.sigtimedwait({signal.SIGTERM}, 0.2)
        if received and received.si_pid == parent.pid:
            break
    os._exit(0)
