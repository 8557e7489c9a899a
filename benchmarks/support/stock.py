"""The baseline: transformers' Marian in the shape of a seqloom model, with `Seq2SeqTrainer`."""

import sys
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import (
    DataCollatorForSeq2Seq,
    MarianConfig,
    MarianMTModel,
    PreTrainedTokenizerBase,
    PrinterCallback,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
)

from seqloom import SeqloomConfig
from seqloom.common.devices import best_device
from seqloom.modeling.engine_seqloom import TorchEngine
from seqloom.training.recipe import training_precision

LEARNING_RATE = 3e-3
WARM_UP = 0.2  # as a share of the run
INIT_STD = 0.06  # the usual 0.02 is meant for wider models


def examples(tokenizer: PreTrainedTokenizerBase, sources: Path, targets: Path) -> Dataset:
    source, target = (file.read_text("utf-8").splitlines() for file in (sources, targets))
    return Dataset.from_dict(dict(tokenizer(source, text_target=target)))


def arguments(folder: str, **overrides: Any) -> Seq2SeqTrainingArguments:
    """Training arguments with no step limit, for a run that a callback ends."""
    device = best_device()
    precision = training_precision(device)
    settings = {
        "max_steps": sys.maxsize,
        "use_cpu": device.type == "cpu",
        "bf16": precision == "bf16",
        "fp16": precision == "fp16",
        "dataloader_pin_memory": device.type == "cuda",
        "learning_rate": LEARNING_RATE,
        "adam_beta2": 0.98,
        "label_smoothing_factor": 0.1,
        "save_strategy": "no",
        "logging_strategy": "no",
        "disable_tqdm": True,
    }
    return Seq2SeqTrainingArguments(folder, **settings | overrides)


def marian(shape: SeqloomConfig, attention: str = "eager") -> MarianMTModel:
    config = MarianConfig(
        vocab_size=shape.vocab_size,
        d_model=shape.d_model,
        encoder_layers=shape.encoder_layers,
        decoder_layers=shape.decoder_layers,
        encoder_attention_heads=shape.num_attention_heads,
        decoder_attention_heads=shape.num_attention_heads,
        encoder_ffn_dim=shape.ffn_dim,
        decoder_ffn_dim=shape.ffn_dim,
        activation_function="relu",
        scale_embedding=True,
        dropout=0.1,
        init_std=INIT_STD,
        pad_token_id=shape.pad_token_id,
        eos_token_id=shape.eos_token_id,
        forced_eos_token_id=shape.eos_token_id,
        decoder_start_token_id=shape.decoder_start_token_id,
        attn_implementation=attention,
    )
    return MarianMTModel(config)


def trainer(
    model: MarianMTModel,
    tokenizer: PreTrainedTokenizerBase,
    pairs: Dataset,
    folder: str,
    **overrides: Any,
) -> Seq2SeqTrainer:
    batches = {
        "per_device_train_batch_size": 128,
        "train_sampling_strategy": "group_by_length",
    }
    made = Seq2SeqTrainer(
        model,
        arguments(folder, **batches | overrides),
        DataCollatorForSeq2Seq(tokenizer, model),
        pairs,
    )
    made.remove_callback(PrinterCallback)
    return made


def generate_texts(
    model: Any, tokenizer: Any, sources: list[list[int]], **generation: Any
) -> list[str]:
    """Any model's output for encoded sources, in the batches that seqloom would use."""
    engine = TorchEngine(model, **generation)
    found = sorted(engine.search(sources, engine.default_options()))
    return [tokenizer.decode(best.ids[1:], skip_special_tokens=True) for _, (best, *_) in found]
