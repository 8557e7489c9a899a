"""The settings of a run, and the rules that choose those the user leaves open."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from datasets import Dataset

from seqloom.common.devices import best_device
from seqloom.modeling.fast.prepare import has_bf16

from .batching import TokenBudgetSampler, example_lengths
from .distributed import process_count
from .lora import RANK
from .optimizer import MOMENTUM
from .schedule import USUAL_MINUTES

LEARNING_RATE = 1e-2
FINE_TUNING_LEARNING_RATE = 1e-3
RATE_PER_WEIGHT_SIZE = 1e-3  # for AdamW
LORA_RATE_FACTOR = 5


@dataclass(frozen=True)
class Recipe:
    """At most one of `steps` and `minutes` is set.

    The defaults are what the runs of format 1 did, which don't store every field.
    """

    steps: int | None
    minutes: float | None
    batch_tokens: int  # in each process
    learning_rate: float
    seed: int
    processes: int
    device: str
    precision: str
    weight_decay: float = 0.1
    label_smoothing: float = 0.1
    momentum: float = 0.95
    rising_dropout: bool = False
    epoch_steps: int = 0
    optimizer: str = "muon"  # or "adamw"
    lora_rank: int = 0

    @property
    def is_open_ended(self) -> bool:
        return self.steps is None and self.minutes is None

    def on_this_hardware(self, model: Any) -> Self:
        device = best_device()
        return replace(self, device=device.type, precision=_precision(model, device))


def choose_recipe(examples: Dataset, model: Any, given: Mapping[str, Any]) -> Recipe:
    """`given` holds the arguments of `train`, with `None` for each that is left open."""
    device, processes, lengths = best_device(), process_count(), example_lengths(examples)
    fresh = given["from_"] is None
    # Muon suits weights that Muon made, and whole matrices.
    adamw = bool(given["lora"] or model.config.converted_from)
    batch_tokens = given["batch_tokens"] or _batch_tokens(
        int(lengths.sum()) // processes,
        given["minutes"],
        device.type,
        bool(model.config.converted_from),
    )
    sampler = TokenBudgetSampler(lengths, batch_tokens, given["seed"], processes)
    epoch_steps = len(sampler) // processes
    if fresh:
        usual_rate = _learning_rate(model.config.d_model, batch_tokens * processes)
    else:
        usual_rate = _adamw_rate(model, given["lora"]) if adamw else FINE_TUNING_LEARNING_RATE
    return Recipe(
        steps=math.ceil(given["epochs"] * epoch_steps) if given["epochs"] else given["steps"],
        minutes=given["minutes"],
        batch_tokens=batch_tokens,
        learning_rate=given["learning_rate"] or usual_rate,
        seed=given["seed"],
        processes=processes,
        device=device.type,
        precision=_precision(model, device),
        weight_decay=0.2 if fresh else 0.1,
        momentum=MOMENTUM,
        rising_dropout=fresh and given["dropout"] is None,
        epoch_steps=epoch_steps,
        optimizer="adamw" if adamw else "muon",
        lora_rank=RANK if given["lora"] else 0,
    )


def _precision(model: Any, device: Any) -> str:
    precision = training_precision(device)
    overflows = precision == "fp16" and model.config.converted_from == "t5"
    return "fp32" if overflows else precision


def _learning_rate(width: int, batch_tokens: int) -> float:
    """Lower for a wide model, and for small batches, whose noise kills ReLU units."""
    return float(f"{LEARNING_RATE * 128 / width * math.sqrt(min(1, batch_tokens / 2000)):.2g}")


def _adamw_rate(model: Any, lora: bool) -> float:
    """AdamW moves each weight by about the rate, and families' weights differ tenfold in size."""
    matrices = (w for name, w in model.state_dict().items() if name.endswith("_proj.weight"))
    size = statistics.median(float(matrix.square().mean().sqrt()) for matrix in matrices)
    return float(f"{RATE_PER_WEIGHT_SIZE * size * (LORA_RATE_FACTOR if lora else 1):.2g}")


def _batch_tokens(corpus_tokens: int, minutes: float | None, device: str, large: bool) -> int:
    """A small corpus, a short run or a large model learns more from many small updates."""
    most = 8000 if device != "cpu" else min(2000, round(700 * math.sqrt(minutes or USUAL_MINUTES)))
    return max(500, min(most // (4 if large else 1), corpus_tokens // 200))


def training_precision(device: torch.device) -> str:
    """Half precision only where the hardware has it, for emulating it is slower than fp32."""
    if has_bf16(device):
        return "bf16"
    return "fp16" if device.type == "cuda" else "fp32"
