"""Target tokens a second on Multi30k: `SeqloomTrainer` against stock set-ups of the same shape.

    python benchmarks/training_speed.py DATA [--rounds 3] [--steps 25]

The set-ups take turns, each in a new process, and the table gives the median of the rounds.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from support import stock
from support.corpora import multi30k_files
from transformers import PrinterCallback, Trainer, set_seed

from seqloom import SeqloomConfig, SeqloomTrainer
from seqloom.corpus.read import read_pairs
from seqloom.training.allocator import keep_freed_memory, limit_kernel_caches
from seqloom.training.fresh_model import fresh_model
from seqloom.training.tokenizer import train_tokenizer, vocabulary_size

WARM_UP_STEPS = 3
OURS = "seqloom, with Muon and label smoothing"
STOCK = {
    "stock, eager attention": ("eager", 0.1),
    "stock, eager attention, no label smoothing": ("eager", 0.0),
    "stock, SDPA, no label smoothing": ("sdpa", 0.0),
}


def tokens_per_second(trainer: Trainer) -> float:
    """Real target tokens, from the start of one step to the start of a later one."""
    starts, step = [], trainer.training_step

    def timed_step(model: Any, inputs: Any, *rest: Any) -> Any:
        starts.append((time.perf_counter(), int((inputs["labels"] >= 0).sum())))
        return step(model, inputs, *rest)

    trainer.training_step = timed_step
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    times, tokens = zip(*starts[WARM_UP_STEPS:], strict=True)
    return sum(tokens[:-1]) / (times[-1] - times[0])


def measure(name: str, tokenizer: Any, pairs: Any, steps: int, seed: int) -> float:
    set_seed(seed)
    model = fresh_model("mini", tokenizer, 0.1)
    run = {"max_steps": WARM_UP_STEPS + steps + 1, "seed": seed}
    with tempfile.TemporaryDirectory() as folder:
        if name == OURS:  # with the memory settings of `seqloom train`
            limit_kernel_caches(model.device)
            keep_freed_memory(model.device)
            arguments = stock.arguments(folder, **run)
            given = {"train_dataset": pairs, "processing_class": tokenizer}
            trainer = SeqloomTrainer(model, arguments, **given, batch_tokens=2000, muon=True)
        else:
            shape: SeqloomConfig = model.config
            attention, run["label_smoothing_factor"] = STOCK[name]
            trainer = stock.trainer(stock.marian(shape, attention), tokenizer, pairs, folder, **run)
        return tokens_per_second(trainer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=25)
    options = parser.parse_args()

    files = multi30k_files(options.data, "train")
    texts = read_pairs(*files)
    tokenizer = train_tokenizer(texts, vocabulary_size(texts), 1024)
    pairs = stock.examples(tokenizer, *files)
    speeds: dict[str, list[float]] = {name: [] for name in (OURS, *STOCK)}
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for seed in range(options.rounds):
            for name, found in speeds.items():
                found.append(pool.apply(measure, (name, tokenizer, pairs, options.steps, seed)))

    print("| set-up | target tokens a second | seqloom is faster by |\n|---|---|---|")
    medians = {name: statistics.median(found) for name, found in speeds.items()}
    for name, speed in medians.items():
        ratio = "" if name == OURS else f"{medians[OURS] / speed:.1f}×"
        print(f"| {name} | {speed:,.0f} | {ratio} |")


if __name__ == "__main__":
    main()
