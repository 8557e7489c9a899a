"""The `seqloom` command for test_launchers.py, with what CPUs need to stand in for a cluster."""

import os
import signal
import sys
from unittest.mock import patch

from accelerate import DistributedType
from accelerate.state import AcceleratorState, PartialState

from seqloom.cli import main
from seqloom.training.schedule import Budget


def allow_sharding():
    """Accelerate shards only on accelerators. The plugin still comes from the launcher's config."""
    original = AcceleratorState.__init__

    def init(self, *arguments, **settings):
        original(self, *arguments, **settings)
        if plugin := settings.get("fsdp_plugin"):
            self.distributed_type, self.fsdp_plugin = DistributedType.FSDP, plugin
            PartialState._shared_state["distributed_type"] = DistributedType.FSDP

    patch.object(AcceleratorState, "__init__", init).start()


def die_after(step):
    """Kill this node: its launcher, which is this process's parent, and this process."""
    original = Budget.on_step_end

    def on_step_end(self, args, state, control, **_):
        if state.global_step == step:
            os.kill(os.getppid(), signal.SIGKILL)
            signal.raise_signal(signal.SIGKILL)
        original(self, args, state, control)

    patch.object(Budget, "on_step_end", on_step_end).start()


if __name__ == "__main__":
    patch("seqloom.training.recipe.training_precision", return_value="fp32").start()
    allow_sharding()
    if step := os.environ.get("DIE_AFTER"):
        die_after(int(step))
    sys.exit(main())
