"""Tokens a second on this machine's device, against the stock classes. It needs no data.

    python benchmarks/device_speed.py [--preset base] [--rounds 3] [--batches 1 64]

The weights and the texts are random, and each output has a fixed length.
"""

import argparse
import copy
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from datasets import Dataset
from support import stock
from training_speed import WARM_UP_STEPS, tokens_per_second

from seqloom import SeqloomConfig, SeqloomForConditionalGeneration, SeqloomTrainer
from seqloom.common.devices import best_device
from seqloom.modeling.fast.prepare import has_bf16
from seqloom.training.tokenizer import train_tokenizer

VOCABULARY, LENGTH, BEAMS = 8000, 24, 4
STEPS, PAIRS_IN_A_BATCH = 20, 256


def generation_speed(model: Any, batch: int) -> float:
    ids = torch.randint(20, VOCABULARY, (batch, LENGTH), device=model.device)
    start = time.perf_counter()
    model.generate(
        ids,
        attention_mask=torch.ones_like(ids),
        num_beams=BEAMS,
        min_new_tokens=LENGTH,
        max_new_tokens=LENGTH,
        max_length=None,
    ).cpu()
    return batch * LENGTH / (time.perf_counter() - start)


def training_speed(config: SeqloomConfig, is_ours: bool) -> float:
    lengths = torch.randint(LENGTH // 2, 3 * LENGTH // 2, (40 * PAIRS_IN_A_BATCH,)).tolist()
    rows = [torch.randint(20, VOCABULARY, (length,)).tolist() for length in lengths]
    pairs = Dataset.from_dict({"input_ids": rows, "labels": rows})
    tokenizer = train_tokenizer(Dataset.from_dict({"source": ["a"], "target": ["b"]}), 512, 1024)
    steps = {"max_steps": WARM_UP_STEPS + STEPS + 1}
    with tempfile.TemporaryDirectory() as folder:
        if not is_ours:
            model, size = stock.marian(config, "sdpa"), PAIRS_IN_A_BATCH
            settings = steps | {"per_device_train_batch_size": size, "label_smoothing_factor": 0.0}
            return tokens_per_second(stock.trainer(model, tokenizer, pairs, folder, **settings))
        trainer = SeqloomTrainer(
            SeqloomForConditionalGeneration(config),
            stock.arguments(folder, **steps),
            train_dataset=pairs,
            processing_class=tokenizer,
            batch_tokens=PAIRS_IN_A_BATCH * LENGTH,
            muon=True,
        )
        return tokens_per_second(trainer)


def print_rows(task: str, set_ups: dict[str, Callable[[], float]], rounds: int) -> None:
    """The set-ups take turns. The first round warms up, and doesn't count."""
    speeds = [{name: measure() for name, measure in set_ups.items()} for _ in range(1 + rounds)]
    medians = {name: statistics.median(each[name] for each in speeds[1:]) for name in set_ups}
    best_stock = max(speed for name, speed in medians.items() if name.startswith("stock"))
    for name, speed in medians.items():
        print(f"| {task} | {name} | {speed:,.0f} | {speed / best_stock:.2f}× |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--preset", default="base")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 64])
    options = parser.parse_args()
    device, config = best_device(), SeqloomConfig.from_preset(options.preset, vocab_size=VOCABULARY)

    ours, marian = SeqloomForConditionalGeneration(config), stock.marian(config, "sdpa").eval()
    models = {}
    for name, dtype in (("fp32", torch.float32), ("bf16", torch.bfloat16))[: 1 + has_bf16(device)]:
        models[f"stock, {name}"] = copy.deepcopy(marian).to(device, dtype)
        models[f"seqloom, {name}"] = copy.deepcopy(ours).for_inference(name, device)

    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    print(f"{name}, torch {torch.__version__}, the {options.preset} preset\n")
    print(
        "| task | set-up | target tokens a second | over the best stock set-up |\n|---|---|---|---|"
    )
    for batch in options.batches:
        set_ups = {name: partial(generation_speed, model, batch) for name, model in models.items()}
        print_rows(f"batch {batch}, {BEAMS} beams", set_ups, options.rounds)
    set_ups = {n: partial(training_speed, config, n == "seqloom") for n in ("stock", "seqloom")}
    print_rows("training", set_ups, options.rounds)


if __name__ == "__main__":
    main()
