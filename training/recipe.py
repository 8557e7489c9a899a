"""The hyperparameters of a run, and the rules that choose those the user did not give."""

import math
import statistics
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from datasets import Dataset
from transformers import PreTrainedModel

from seqloom.modeling.fast.prepare import has_bf16

from .augment.back_translation import EPOCH_SHARE
from .augment.corpora import column_or_zeros, main_pairs
from .augment.corrections import has_old_pairs
from .batching import TokenBudgetSampler, column_lengths, example_lengths
from .directions import DIRECTION
from .distributed import process_count
from .fresh_model import GPU_SPEED
from .little_data import LittleData, choose_little_data, rare_word_share
from .lora import RANK
from .optimizer import MOMENTUM
from .references_first import ReferencesFirstSampler, has_references
from .run.options import TrainOptions
from .schedule import ASSUMED_MINUTES

LEARNING_RATE = 1e-2
FINE_TUNING_LEARNING_RATE = 1e-3
RATE_PER_WEIGHT_RMS = 1e-3  # for AdamW
LORA_RATE_FACTOR = 5
MIXED_CORRECTIONS_RATE_FACTOR = 0.6
POST_NORM_WARMUP_FACTOR = 3
LABEL_SMOOTHING = 0.1
AUGMENTED_BATCH_TOKENS = 800  # at least, since augmentation makes a small corpus a larger one
CPU_TOKENS_A_MINUTE = 500_000  # of `mini` on two cores; a rough estimate


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of a run. At most one of `steps` and `minutes` is set.

    Checkpoints store these fields, so a new one needs a step in `run/migrations.py`.
    """

    steps: int | None
    minutes: float | None
    batch_tokens: int  # in each process
    learning_rate: float
    seed: int
    processes: int
    device: str
    precision: str
    weight_decay: float
    label_smoothing: float
    momentum: float
    rising_dropout: bool
    epoch_steps: int
    optimizer: str  # "muon" or "adamw"
    lora_rank: int  # 0 without LoRA
    warmup_factor: float  # by which the warm-up is longer than usual
    little_data: LittleData
    skips_padding: bool  # where it can; that changes which values dropout hits

    @property
    def is_open_ended(self) -> bool:
        """Whether the run has no budget, and lasts while validation improves."""
        return self.steps is None and self.minutes is None

    def on_this_hardware(self, model: PreTrainedModel, device: torch.device) -> Self:
        """Choose the device and the precision again, since a run may resume on another machine."""
        return replace(self, device=device.type, precision=_precision(model, device))


def choose_recipe(
    examples: Dataset, model: PreTrainedModel, options: TrainOptions, device: torch.device
) -> Recipe:
    """Take the hyperparameters that `options` give, and choose the others."""
    processes, lengths = process_count(), example_lengths(examples)
    from_scratch, converted = options.from_ is None, bool(model.config.converted_from)
    little_data = LittleData()
    if from_scratch:
        epochs = _expected_epochs(int(lengths.sum()), options, device.type)
        epochs *= EPOCH_SHARE if options.monolingual else 1
        rare_words = rare_word_share(main_pairs(examples), model.config)
        little_data = choose_little_data(rare_words, epochs, bool(options.monolingual))
    # Muon suits weights that were trained with Muon, and whole matrices rather than adapters.
    adamw = options.lora or converted
    batch_tokens = options.batch_tokens or _batch_tokens(
        int(lengths.sum()) // processes, options.minutes, device.type, large_model=converted
    )
    if not options.batch_tokens and (little_data.substitution or options.monolingual):
        batch_tokens = max(batch_tokens, AUGMENTED_BATCH_TOKENS)
    sampler = training_sampler(examples, model.config, batch_tokens, options.seed, processes)
    epoch_steps = len(sampler) // processes
    is_post_norm = from_scratch and model.config.norm_placement == "post"
    if from_scratch:
        default_rate = _learning_rate(model.config.d_model, batch_tokens * processes)
    else:
        default_rate = _adamw_rate(model, options.lora) if adamw else FINE_TUNING_LEARNING_RATE
    if has_old_pairs(examples):
        default_rate = float(f"{default_rate * MIXED_CORRECTIONS_RATE_FACTOR:.2g}")
    return Recipe(
        steps=math.ceil(options.epochs * epoch_steps) if options.epochs else options.steps,
        minutes=options.minutes,
        batch_tokens=batch_tokens,
        learning_rate=options.learning_rate or default_rate,
        seed=options.seed,
        processes=processes,
        device=device.type,
        precision=_precision(model, device),
        weight_decay=0.2 if from_scratch else 0.1,
        label_smoothing=LABEL_SMOOTHING,
        momentum=MOMENTUM,
        rising_dropout=from_scratch and options.dropout is None,
        epoch_steps=epoch_steps,
        optimizer="adamw" if adamw else "muon",
        lora_rank=RANK if options.lora else 0,
        warmup_factor=POST_NORM_WARMUP_FACTOR if is_post_norm else 1,
        little_data=little_data,
        skips_padding=True,
    )


def training_sampler(
    examples: Dataset, config: Any, batch_tokens: int, seed: int, processes: int
) -> TokenBudgetSampler:
    if has_references(examples):
        return ReferencesFirstSampler(examples, batch_tokens, seed)
    # Each direction is augmented on its own, so in one batch they would pad each other.
    directions = column_or_zeros(examples, DIRECTION)
    # An input may be long because of its match, so its length says little of its target's.
    targets = None if config.match_threshold is None else column_lengths(examples, "labels")
    lengths = example_lengths(examples)
    return TokenBudgetSampler(lengths, batch_tokens, seed, processes, directions, targets)


def _expected_epochs(corpus_tokens: int, options: TrainOptions, device: str) -> float:
    """An estimate, so that the recipe doesn't depend on how fast the machine is that day."""
    if options.epochs:
        return options.epochs
    if options.steps:
        return options.steps * (options.batch_tokens or AUGMENTED_BATCH_TOKENS) / corpus_tokens
    speed = CPU_TOKENS_A_MINUTE * (1 if device == "cpu" else GPU_SPEED)
    return (options.minutes or ASSUMED_MINUTES) * speed / corpus_tokens


def _precision(model: PreTrainedModel, device: torch.device) -> str:
    precision = training_precision(device)
    overflows = precision == "fp16" and model.config.converted_from == "t5"
    return "fp32" if overflows else precision


def _learning_rate(width: int, batch_tokens: int) -> float:
    """Choose a lower rate for a wide model, and for small batches, whose noise kills ReLUs."""
    return float(f"{LEARNING_RATE * 128 / width * math.sqrt(min(1, batch_tokens / 2000)):.2g}")


def _adamw_rate(model: PreTrainedModel, lora: bool) -> float:
    """Scale the rate to the size of the weights.

    AdamW moves each weight by about the rate, and the size differs tenfold between model families.
    """
    matrices = (w for name, w in model.state_dict().items() if name.endswith("_proj.weight"))
    size = statistics.median(float(matrix.square().mean().sqrt()) for matrix in matrices)
    return float(f"{RATE_PER_WEIGHT_RMS * size * (LORA_RATE_FACTOR if lora else 1):.2g}")


def _batch_tokens(corpus_tokens: int, minutes: float | None, device: str, large_model: bool) -> int:
    """Choose the batch size. A small corpus, a short run or a large model needs small batches."""
    cpu_limit = min(2000, round(700 * math.sqrt(minutes or ASSUMED_MINUTES)))
    limit = cpu_limit if device == "cpu" else 8000
    return max(500, min(limit // (4 if large_model else 1), corpus_tokens // 200))


def training_precision(device: torch.device) -> str:
    """Choose half precision only where the hardware has it. Emulation is slower than fp32."""
    if has_bf16(device):
        return "bf16"
    return "fp16" if device.type == "cuda" else "fp32"
