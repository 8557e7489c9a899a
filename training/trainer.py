"""`SeqloomTrainer`: `Seq2SeqTrainer` with a fused loss, batches by token count, and Muon."""

import inspect
from functools import partial
from typing import Any

import torch
from datasets import Dataset
from torch import nn
from torch.utils.data import DataLoader
from transformers import DataCollatorForSeq2Seq, PreTrainedTokenizerBase, Seq2SeqTrainer
from transformers.trainer_utils import seed_worker

from seqloom.modeling.fast.cudnn import without_cudnn_attention

from .batching import TokenBudgetSampler, example_lengths
from .loss import fused_cross_entropy
from .optimizer import MOMENTUM, MuonWithAdamW


class SeqloomTrainer(Seq2SeqTrainer):
    """Takes the arguments of `Seq2SeqTrainer`, and computes the same loss in less time and memory.

    Given a tokenizer and no collator, it uses `DataCollatorForSeq2Seq`.

    Args:
        batch_tokens: Form training batches from examples of similar length, with at most this
            many source tokens and target tokens on each device. It replaces
            `per_device_train_batch_size`.
        muon: Update the hidden matrices by Muon and the rest by AdamW, in place of `args.optim`.
    """

    _momentum = MOMENTUM

    def __init__(
        self,
        model: Any = None,
        args: Any = None,
        data_collator: Any = None,
        *more_args: Any,
        batch_tokens: int | None = None,
        muon: bool = False,
        **kwargs: Any,
    ) -> None:
        if batch_tokens is not None and batch_tokens < 1:
            raise ValueError(f"batch_tokens must be above 0, but is {batch_tokens}.")
        super().__init__(model, args, data_collator, *more_args, **kwargs)
        self.batch_tokens, self.muon = batch_tokens, muon
        if muon and (self.optimizer or self.optimizer_cls_and_kwargs):
            raise ValueError("Give muon=True or an optimizer of your own, but not both.")
        if data_collator is None and isinstance(self.processing_class, PreTrainedTokenizerBase):
            self.data_collator = DataCollatorForSeq2Seq(self.processing_class, self.model)

    def create_optimizer(self, model: Any = None) -> Any:
        if self.muon and self.optimizer is None:
            args = self.args
            self.optimizer = MuonWithAdamW(
                self.accelerator.unwrap_model(model or self.model),
                args.learning_rate,
                args.weight_decay,
                torch.bfloat16 if args.bf16 else torch.float32,
                self._momentum,
            )
        return super().create_optimizer(model)

    def get_train_dataloader(self) -> DataLoader[Any]:
        examples, collator, args = self.train_dataset, self._training_collator(), self.args
        if self.batch_tokens is None or examples is None:
            return super().get_train_dataloader()
        if not hasattr(examples, "__len__"):
            raise ValueError(
                "batch_tokens sorts the examples by length, so they can't be a stream."
            )
        seed = args.seed if args.data_seed is None else args.data_seed
        sampler = self._batch_sampler(examples, self.batch_tokens, seed)
        if isinstance(examples, Dataset):
            examples = self._remove_unused_columns(examples, "training")
        else:
            collator = self._get_collator_with_removed_columns(collator, "training")
        loader = DataLoader(
            examples,
            batch_sampler=sampler,
            collate_fn=collator,
            pin_memory=args.dataloader_pin_memory,
            **self._worker_options(),
        )
        prepared: DataLoader[Any] = self.accelerator.prepare(loader)
        return prepared

    def _batch_sampler(self, examples: Any, budget: int, seed: int) -> TokenBudgetSampler:
        return TokenBudgetSampler(example_lengths(examples), budget, seed, self.args.world_size)

    def _worker_options(self) -> dict[str, Any]:
        args, workers = self.args, self.args.dataloader_num_workers
        return {
            "num_workers": workers,
            "persistent_workers": args.dataloader_persistent_workers,
            "prefetch_factor": args.dataloader_prefetch_factor,
            "worker_init_fn": partial(seed_worker, num_workers=workers, rank=args.process_index),
        }

    def _training_collator(self) -> Any:
        return self.data_collator

    def training_step(self, *args: Any, **kwargs: Any) -> Any:
        with without_cudnn_attention(self.args.device):
            return super().training_step(*args, **kwargs)

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        # Seq2SeqTrainer's default keeps the duplicate examples that pad the last batch.
        self.gather_function = partial(
            self.accelerator.gather_for_metrics, use_gather_object=self.args.eval_use_gather_object
        )
        with without_cudnn_attention(self.args.device):
            return super().evaluation_loop(*args, **kwargs)

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Any = None,
    ) -> Any:
        if return_outputs or "labels" not in inputs or not self._can_fuse_loss():
            return super().compute_loss(model, inputs, return_outputs, num_items_in_batch)
        fused = partial(fused_cross_entropy, smoothing=self.args.label_smoothing_factor)
        # The stock smoother would take the labels away from the model, and need all the logits.
        smoother, self.label_smoother = self.label_smoother, None
        try:
            inputs = {**inputs, "_fused_loss": fused}
            return super().compute_loss(model, inputs, False, num_items_in_batch)
        finally:
            self.label_smoother = smoother

    def _can_fuse_loss(self) -> bool:
        """Whether the output layer is plain. The fused loss would skip a wrapper or a hook."""
        model = self.accelerator.unwrap_model(self.model, keep_torch_compile=False)
        head = getattr(model, "lm_head", None)
        return (
            self.compute_loss_func is None
            # A subclass with a forward of its own may want the logits.
            and "_fused_loss" in inspect.signature(type(model).forward).parameters
            and type(head) is nn.Linear
            and head.bias is None
            and not (head._forward_hooks or head._forward_pre_hooks or hasattr(head, "_hf_hook"))
        )
