"""Runs a recipe through `SeqloomTrainer`."""

import math
import sys
import tempfile
from dataclasses import dataclass
from typing import Any

import torch
from datasets import Dataset
from torch.optim.lr_scheduler import LambdaLR
from transformers import (
    PreTrainedModel,
    PreTrainedTokenizerBase,
    PrinterCallback,
    Seq2SeqTrainingArguments,
    TrainerCallback,
)

from seqloom.configuration.errors import InputError

from .batching import example_lengths
from .budget import Budget
from .optimizer import MuonWithAdamW
from .progress import ProgressBar
from .recipe import Recipe
from .trainer import SeqloomTrainer


@dataclass(frozen=True)
class Run:
    steps: int
    epochs: float
    seconds: float
    history: list[dict[str, float]]  # Trainer's log: "step" with "loss" or "eval_loss"


def fit(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    examples: Dataset,
    validation: Dataset,
    recipe: Recipe,
) -> Run:
    """Train `model` in place."""
    budget = Budget(recipe.steps, recipe.minutes and 60 * recipe.minutes)
    dtype = torch.bfloat16 if recipe.precision == "bf16" else torch.float32
    model.to(recipe.device)
    optimizer = MuonWithAdamW(model, recipe.learning_rate, recipe.weight_decay, dtype)
    lengths = example_lengths(validation)
    # Validation holds all of a batch's logits, several times over, so its batches are smaller.
    validation_rows = max(1, recipe.batch_tokens // 2 // int(lengths.max()))
    progress = ProgressBar(budget)
    with tempfile.TemporaryDirectory() as unused, progress.bar:
        trainer = SeqloomTrainer(
            model,
            _arguments(recipe, unused, validation_rows),
            train_dataset=examples,
            eval_dataset=validation.select(lengths.argsort()),
            processing_class=tokenizer,
            optimizers=(optimizer, LambdaLR(optimizer, budget.rate_factor)),
            callbacks=[budget, progress, _StopOnDivergence()],
            batch_tokens=recipe.batch_tokens,
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)  # takes autocast off again
    state = trainer.state
    history: list[dict[str, float]] = [
        {key: entry[key] for key in ("step", "loss", "eval_loss") if key in entry}
        for entry in state.log_history
        if "loss" in entry or "eval_loss" in entry
    ]
    return Run(state.global_step, state.epoch or 0.0, budget.elapsed, history)


def _arguments(recipe: Recipe, folder: str, validation_rows: int) -> Seq2SeqTrainingArguments:
    arguments = Seq2SeqTrainingArguments(
        output_dir=folder,
        max_steps=recipe.steps or sys.maxsize,  # the budget ends a timed run
        label_smoothing_factor=recipe.label_smoothing,
        per_device_eval_batch_size=validation_rows,
        prediction_loss_only=True,
        use_cpu=recipe.device == "cpu",
        bf16=recipe.precision == "bf16",
        fp16=recipe.precision == "fp16",
        dataloader_pin_memory=recipe.device == "cuda",
        seed=recipe.seed,
        save_strategy="no",
        logging_steps=25,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
    )
    # With several GPUs in sight, Trainer would split each batch by the slow DataParallel.
    arguments._n_gpu = min(1, arguments.n_gpu)
    return arguments


class _StopOnDivergence(TrainerCallback):
    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if not all(math.isfinite(given["logs"].get(key, 0.0)) for key in ("loss", "eval_loss")):
            raise InputError(
                f"The loss is no longer a number at step {state.global_step}. "
                "Train again with a lower --learning-rate."
            )
