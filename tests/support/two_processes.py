"""The script that test_processes.py runs in two processes. Each writes its results to a file."""

import json
import os
import signal
import time
from pathlib import Path
from unittest.mock import patch

import pytest
from accelerate import DistributedType, FullyShardedDataParallelPlugin
from accelerate.state import AcceleratorState, PartialState
from datasets import load_from_disk
from torch.distributed.tensor import DTensor
from transformers import AutoModel, AutoTokenizer, Seq2SeqTrainingArguments

import seqloom
from seqloom.training.schedule import Budget

RANK = int(os.environ["RANK"])
JOB = {"file": "pairs.tsv", "from_": "base", "batch_tokens": 120}
found = {}


def at_each_step(act):
    original = Budget.on_step_end

    def on_step_end(self, args, state, control, **given):
        act(state.global_step, **given)
        original(self, args, state, control)

    return patch.object(Budget, "on_step_end", on_step_end)


def with_the_trainer():
    settings = {"max_steps": 3, "optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0}
    arguments = Seq2SeqTrainingArguments(
        "sgd", use_cpu=True, save_strategy="no", predict_with_generate=True, **settings
    )
    examples = load_from_disk("examples")
    trainer = seqloom.SeqloomTrainer(
        AutoModel.from_pretrained("base"),
        arguments,
        train_dataset=examples,
        processing_class=AutoTokenizer.from_pretrained("base"),
        batch_tokens=30,
    )
    trainer.train()
    trainer.save_model()
    found["world"] = arguments.world_size
    found["predictions"] = trainer.predict(examples, max_length=6).predictions.tolist()


def stopped_and_resumed(name):
    def stop_one_process(step, model, **_):
        found[f"{name} is sharded"] = any(isinstance(p, DTensor) for p in model.parameters())
        if (step, RANK) == (4, 1):
            signal.raise_signal(signal.SIGTERM)

    job = JOB | {"steps": 8, "dropout": 0.2}
    found[name] = seqloom.train(**job, output=name).scores
    with at_each_step(stop_one_process), pytest.raises(KeyboardInterrupt, match="step 4"):
        seqloom.train(**job, output=f"{name}-resumed")
    seqloom.train(**job, output=f"{name}-resumed", resume=True)


def with_one_clock_ahead():
    rates = found["rates"] = []

    class Clock:
        def monotonic(self):
            return time.monotonic() * (1 + RANK)

    note = at_each_step(lambda _, optimizer, **__: rates.append(optimizer.param_groups[0]["lr"]))
    with patch("seqloom.training.schedule.time", Clock()), note:
        seqloom.train(**JOB, minutes=0.03, output="timed")


def sharding_on_a_cpu():
    """Make Accelerate shard on a CPU. Torch can, but Accelerate allows it only on accelerators."""
    original = AcceleratorState.__init__

    def init(self, *arguments, **settings):
        original(self, *arguments, **settings)
        if settings.get("_from_accelerator"):
            self.distributed_type = DistributedType.FSDP
            PartialState._shared_state["distributed_type"] = DistributedType.FSDP
            self.fsdp_plugin = FullyShardedDataParallelPlugin(
                fsdp_version=2,
                auto_wrap_policy="transformer_based_wrap",
                state_dict_type="FULL_STATE_DICT",
                cpu_ram_efficient_loading=False,
            )

    return patch.object(AcceleratorState, "__init__", init)


if __name__ == "__main__":
    patch("seqloom.training.recipe.training_precision", return_value="fp32").start()
    stopped_and_resumed("ddp")
    with_the_trainer()
    with_one_clock_ahead()
    with pytest.raises(seqloom.InputError, match="already holds a model"):
        seqloom.train(**JOB, output="ddp")
    with sharding_on_a_cpu():
        stopped_and_resumed("fsdp")
    Path(f"found-{RANK}.json").write_text(json.dumps(found))
