"""The stock trainers and `SeqloomTrainer` train the model correctly."""

import ctypes
import os
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from datasets import Dataset
from torch.testing import assert_close
from transformers import (
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    Trainer,
)

from seqloom import SeqloomForConditionalGeneration, SeqloomTrainer
from seqloom.training.optimizer import MuonWithAdamW
from tests.support.helpers import gradients, random_batch, random_model, random_rows


@pytest.fixture
def examples():
    rows = {"input_ids": random_rows(0, 8), "labels": random_rows(1, 8)}
    return Dataset.from_dict(rows | {"note": ["a column that the model doesn't take"] * 8})


@pytest.fixture
def build(tmp_path, tokenizer, examples):
    def build(trainer_class, model=None, extra=None, **settings):
        model = model or random_model()
        defaults = {"max_steps": 2, "optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0}
        quiet = {"save_strategy": "no", "disable_tqdm": True, "use_cpu": True}
        arguments = Seq2SeqTrainingArguments(tmp_path, **defaults | quiet | settings)
        collator = DataCollatorForSeq2Seq(tokenizer, model)
        return trainer_class(model, arguments, collator, examples, examples, **extra or {})

    return build


def weights_after(trainer, **options):
    trainer.train(**options)
    weights = trainer.model.state_dict()
    assert not torch.allclose(weights["lm_head.weight"], random_model().lm_head.weight)
    return weights


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("trainer", [Trainer, Seq2SeqTrainer, SeqloomTrainer])
def test_accumulation_gives_the_update_of_one_large_batch(build, trainer, smoothing):
    large = build(Trainer, per_device_train_batch_size=8, label_smoothing_factor=smoothing)
    small = {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 4}
    accumulated = build(trainer, **small, label_smoothing_factor=smoothing)
    assert_close(weights_after(accumulated), weights_after(large))


@pytest.mark.parametrize("trainer", [Seq2SeqTrainer, SeqloomTrainer])
def test_a_left_padding_tokenizer_gives_the_same_update(build, trainer, tokenizer, monkeypatch):
    expected = weights_after(build(trainer, label_smoothing_factor=0.1))
    monkeypatch.setattr(tokenizer, "padding_side", "left")
    assert_close(weights_after(build(trainer, label_smoothing_factor=0.1)), expected)


@pytest.mark.filterwarnings("ignore:.*gradient_checkpointing")
@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_recomputes_and_gives_the_same_update(build, reentrant):
    expected = weights_after(build(Seq2SeqTrainer, random_model(dropout=0.2)))
    model, calls = random_model(dropout=0.2), []
    for stack in (model.encoder, model.decoder):
        stack.layers[0].self_attention.register_forward_hook(lambda *_: calls.append(1))
    options = {"gradient_checkpointing_kwargs": {"use_reentrant": reentrant}}
    trainer = build(Seq2SeqTrainer, model, gradient_checkpointing=True, **options)
    assert_close(weights_after(trainer), expected)
    assert len(calls) == 8  # two stacks, two steps, twice each


@pytest.mark.parametrize("trainer", [Seq2SeqTrainer, SeqloomTrainer])
def test_bf16_gives_nearly_the_update_of_fp32(build, trainer):
    model, dtypes = random_model(), set()
    model.decoder.layers[0].feed_forward.register_forward_hook(lambda *a: dtypes.add(a[2].dtype))
    half = weights_after(build(trainer, model, bf16=True))
    assert dtypes == {torch.bfloat16}
    assert_close(half, weights_after(build(trainer)), atol=5e-3, rtol=0)


@pytest.mark.parametrize("trainer", [Seq2SeqTrainer, SeqloomTrainer])
def test_predict_with_generate_gives_each_example_its_own_output(build, trainer, examples):
    model = random_model(tie_word_embeddings=False)
    settings = {"predict_with_generate": True, "generation_num_beams": 2}
    found = build(trainer, model, **settings, label_smoothing_factor=0.1).predict(examples)
    for ids, prediction in zip(examples["input_ids"], found.predictions, strict=True):
        alone = model.generate(torch.tensor([ids]), num_beams=2)[0]
        assert prediction[: len(alone)].tolist() == alone.tolist()
    assert np.isfinite(found.metrics["test_loss"])


def test_prediction_gathers_no_cache(build, examples):
    logits, *others = build(Trainer, label_smoothing_factor=0.1).predict(examples).predictions
    assert logits.shape[-1] == 40
    assert all(isinstance(other, np.ndarray) for other in others)


def test_token_batches_resume_bit_for_bit(build, tmp_path):
    def trainer():
        settings = {"max_steps": 9, "save_strategy": "steps", "save_steps": 6}
        return build(SeqloomTrainer, random_model(dropout=0.1), {"batch_tokens": 18}, **settings)

    loader = trainer().get_train_dataloader()
    assert all(max(b["input_ids"].numel(), b["labels"].numel()) <= 18 for b in loader)
    uninterrupted = weights_after(trainer())
    resumed = weights_after(trainer(), resume_from_checkpoint=str(tmp_path / "checkpoint-6"))
    assert_close(resumed, uninterrupted, atol=0, rtol=0)


def test_the_fused_loss_is_used_unless_something_needs_the_logits(build):
    class Subclass(SeqloomForConditionalGeneration):
        def forward(self, input_ids, attention_mask, labels, **others):
            output = super().forward(input_ids, attention_mask, labels=labels, **others)
            output.loss = output.logits.mean()
            return output

    batch, model = random_batch(), random_model()
    model.lm_head.forward = None  # calling it would fail
    expected = random_model()(**batch).loss
    assert_close(build(SeqloomTrainer, model).compute_loss(model, batch), expected)

    hooked, subclassed = random_model(), Subclass(model.config)
    hooked.lm_head.register_forward_hook(lambda _, __, logits: 2 * logits)
    for model in (hooked, subclassed):
        loss = build(SeqloomTrainer, model).compute_loss(model, batch)
        assert_close(gradients(model, loss), gradients(model, model(**batch).loss))


def test_muon_is_offered_with_the_rate_and_decay_of_the_arguments(tmp_path):
    ours, theirs, batch = random_model(), random_model(), random_batch()
    settings = {"learning_rate": 0.01, "weight_decay": 0.3, "max_grad_norm": 0, "use_cpu": True}
    args = Seq2SeqTrainingArguments(tmp_path, max_steps=1, save_strategy="no", **settings)
    SeqloomTrainer(ours, args, lambda _: batch, [{"labels": [3]}], muon=True).train()
    theirs(**batch).loss.backward()
    MuonWithAdamW(theirs, 0.01, 0.3, torch.float32).step()
    matrices = [{k: p for k, p in m.named_parameters() if p.ndim == 2} for m in (ours, theirs)]
    assert_close(*matrices, atol=1e-4, rtol=0)
    with pytest.raises(ValueError, match="not both"):
        SeqloomTrainer(ours, args, optimizers=(torch.optim.SGD(ours.parameters()), None), muon=True)


def test_the_trainer_leaves_the_environment_and_the_allocator_alone(build, monkeypatch):
    build(Seq2SeqTrainer, bf16=True)  # the libraries set variables of their own
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        monkeypatch.delenv(name, raising=False)  # an earlier `seqloom.train` may have set them
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr(ctypes, "CDLL", load_library := Mock())
    before = dict(os.environ)
    build(SeqloomTrainer, bf16=True)
    assert dict(os.environ) == before
    load_library.return_value.mallopt.assert_not_called()
