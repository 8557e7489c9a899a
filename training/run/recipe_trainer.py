"""The trainer of `seqloom train`: the recipe's optimiser and schedule, and safe checkpoints."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from datasets import Dataset
from torch.optim.lr_scheduler import LambdaLR
from transformers import (
    PreTrainedModel,
    PreTrainedTokenizerBase,
    PrinterCallback,
    Seq2SeqTrainingArguments,
)

from seqloom.common.errors import InputError, Option
from seqloom.modeling.transformer.labels import per_token

from ..augment.back_translation import BackTranslation, Batch
from ..augment.collator import with_augmentation
from ..augment.corrections import CorrectionCollator, has_old_pairs
from ..batching import TokenBudgetSampler, example_lengths
from ..directions import tag_ids
from ..distributed import on_main_process, wait_for_all
from ..dropout_schedule import RisingDropout
from ..lora import add_adapters, load_adapters, merged_weights, save_adapters
from ..recipe import Recipe, training_sampler
from ..references_first import ReferencesFirstSampler
from ..schedule import Budget
from ..trainer import SeqloomTrainer
from ..unpadded import unpadded_loss
from .batch_workers import loader_options, worker_count
from .checkpoints import Checkpoints, Diverged


class RecipeTrainer(SeqloomTrainer):
    """Trains by a `Recipe`, and writes each checkpoint in the scratch folder first."""

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        examples: Dataset,
        validation: Dataset,
        recipe: Recipe,
        budget: Budget,
        checkpoints: Checkpoints,
        report_to: Sequence[str],
        monolingual: Dataset | None,
    ) -> None:
        self.recipe, self.budget, self.checkpoints = recipe, budget, checkpoints
        self._momentum = recipe.momentum
        # Reporters write into `output_dir`, so with them it can't be the temporary scratch folder.
        folder = checkpoints.folder.logs if report_to else checkpoints.folder.scratch
        lengths = example_lengths(validation)
        # Validation holds all of a batch's logits, several times over, so its batches are smaller.
        validation_rows = max(1, recipe.batch_tokens // 2 // int(lengths.max()))
        if recipe.lora_rank:
            add_adapters(model, recipe.lora_rank)
        super().__init__(
            model,
            _arguments(recipe, str(folder), validation_rows, report_to),
            train_dataset=examples,
            eval_dataset=validation.select(lengths.argsort()),
            processing_class=tokenizer,
            callbacks=[budget],
            batch_tokens=recipe.batch_tokens,
            muon=recipe.optimizer == "muon",
        )
        self._sampler = sampler = training_sampler(
            examples, model.config, recipe.batch_tokens, recipe.seed, self.args.world_size
        )
        if isinstance(sampler, ReferencesFirstSampler):
            sampler.progress_at = budget.progress_at
        self._augmenting = with_augmentation(
            self.data_collator,
            model.config,
            tokenizer,
            examples,
            recipe.little_data,
            lambda: sampler.epoch,
        )
        self._back_translation = None
        if monolingual is not None:
            self._back_translation = BackTranslation(
                monolingual,
                model,
                tag_ids(model.config, tokenizer),
                recipe.batch_tokens,
                recipe.seed,
                self.args.process_index,
                self.args.world_size,
            )
        if has_old_pairs(examples):
            self._augmenting = CorrectionCollator(examples, recipe.batch_tokens, self._augmenting)
        # A GPU spends its time on starting operations, and DDP needs the model's own forward.
        self._skips_padding = (
            recipe.skips_padding
            and (recipe.device, recipe.processes, tokenizer.padding_side) == ("cpu", 1, "right")
            and self._can_fuse_loss()
        )
        self.remove_callback(PrinterCallback)
        if recipe.rising_dropout:
            highest = recipe.little_data.max_dropout
            self.add_callback(RisingDropout(model, self._times_seen, highest))
        if self.is_fsdp_enabled:
            _check_sharding(self.accelerator.state.fsdp_plugin, recipe, monolingual is not None)

    def _training_collator(self) -> Any:
        return self._augmenting

    def _batch_sampler(self, examples: Any, budget: int, seed: int) -> TokenBudgetSampler:
        return self._sampler

    def get_batch_samples(self, epoch_iterator: Any, num_batches: int, device: Any) -> Any:
        return super().get_batch_samples(map(self._mixed, epoch_iterator), num_batches, device)

    def _mixed(self, batch: Batch) -> Batch:
        if self._back_translation is None:
            return batch
        step = self.state.global_step
        return self._back_translation(
            batch, step, step / self.recipe.epoch_steps, self.budget.progress
        )

    def _times_seen(self, step: int) -> float:
        epochs = step / self.recipe.epoch_steps
        return self._back_translation.times_seen(step, epochs) if self._back_translation else epochs

    def compute_loss(
        self,
        model: Any,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Any = None,
    ) -> Any:
        if return_outputs or not self._skips_padding:
            return super().compute_loss(model, inputs, return_outputs, num_items_in_batch)
        with self.accelerator.autocast():
            total = unpadded_loss(model, inputs, self.args.label_smoothing_factor)
        return per_token(total, inputs["labels"], num_items_in_batch)

    def _worker_options(self) -> dict[str, Any]:
        return loader_options(worker_count(self.recipe.device, self.recipe.epoch_steps))

    # Under FSDP, Trainer does not accept a scheduler as an argument.
    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        scheduled: Any = optimizer or self.optimizer
        self.lr_scheduler = LambdaLR(scheduled, self.budget.rate_factor)
        return self.lr_scheduler

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if not all(math.isfinite(logs.get(key, 0.0)) for key in ("loss", "eval_loss")):
            raise Diverged
        super().log(logs, start_time)

    def _get_output_dir(self, trial: Any) -> str:
        return str(self.checkpoints.folder.scratch)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        with self.checkpoints.folder.saving():
            super()._save_checkpoint(model, trial)
        wait_for_all()
        seconds = self.budget.elapsed
        on_main_process(lambda: self.checkpoints.commit(self.state, self.recipe, seconds))

    def _save(self, output_dir: Any = None, state_dict: Any = None) -> None:
        if not self.recipe.lora_rank:
            return super()._save(output_dir, state_dict)
        super()._save(output_dir, merged_weights(self.model))
        save_adapters(self.model, Path(output_dir))

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        if not self.recipe.lora_rank:
            return super()._load_from_checkpoint(resume_from_checkpoint, model)
        load_adapters(self.model, Path(resume_from_checkpoint))

    def _load_scaler(self, checkpoint: str | None) -> None:
        if self.accelerator.scaler is not None:  # an fp16 run may resume in another precision
            super()._load_scaler(checkpoint)


def _arguments(
    recipe: Recipe, folder: str, validation_rows: int, report_to: Sequence[str]
) -> Seq2SeqTrainingArguments:
    has_several = recipe.device != "cpu" and torch.accelerator.device_count() > 1
    index = torch.accelerator.current_device_index() if has_several else 0
    arguments = Seq2SeqTrainingArguments(
        output_dir=folder,
        max_steps=recipe.steps or sys.maxsize,  # without steps, `Budget` ends the run
        learning_rate=recipe.learning_rate,
        weight_decay=recipe.weight_decay,
        label_smoothing_factor=recipe.label_smoothing,
        per_device_eval_batch_size=validation_rows,
        prediction_loss_only=True,
        use_cpu=recipe.device == "cpu",
        bf16=recipe.precision == "bf16",
        fp16=recipe.precision == "fp16",
        dataloader_pin_memory=recipe.device == "cuda",
        ddp_find_unused_parameters=False,
        seed=recipe.seed,
        save_strategy="no",  # `Budget` decides when to save
        report_to=list(report_to),
        logging_steps=25,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
    )
    # With several GPUs visible, Trainer would use DataParallel, which is slow.
    arguments._n_gpu = min(1, arguments.n_gpu)
    if recipe.device == "cpu":  # transformers 5.17 would load onto "cpu:0", which torch rejects
        arguments._setup_devices = torch.device("cpu")
    elif index and recipe.processes == 1:  # the arguments have just selected the first GPU
        torch.accelerator.set_device_index(index)
        arguments._setup_devices = PartialState().device = torch.device(recipe.device, index)
    return arguments


def _check_sharding(plugin: Any, recipe: Recipe, back_translates: bool) -> None:
    """Reject FSDP1, which flattens the matrices that Muon needs, and sharded checkpoints."""
    if recipe.lora_rank or back_translates:
        option = Option("lora" if recipe.lora_rank else "monolingual")
        raise InputError("%s doesn't run under FSDP. Launch it with DDP.", option)
    if plugin.fsdp_version != 2 or "FULL_STATE_DICT" not in str(plugin.state_dict_type):
        raise InputError(
            "With FSDP, set fsdp_version: 2 and fsdp_state_dict_type: FULL_STATE_DICT in "
            "Accelerate's config."
        )
