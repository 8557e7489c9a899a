"""generate() against the stock class: the tables of its speed in docs/fast-inference.md.

    python benchmarks/generation_speed.py DATA MODEL [MODEL ...] [--rounds 3]

A MODEL is a seqloom folder. All set-ups get its weights, the same sentences and the same threads.
engine_speed.py compares with CTranslate2.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import torch
from support.machine_limit import Limit
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig

import seqloom
from seqloom import SeqloomForConditionalGeneration
from seqloom.modeling.fast.prepare import has_bf16

Rows = list[list[int]]
Runner = Callable[[Rows, int], Rows]  # takes a batch and the beams; omits the end token
SetUp = Callable[[list[Rows], int], tuple[float, Rows]]  # runs many batches, and times them

MOST_TOKENS = 64
FLOATS = ("fp32", "bf16") if has_bf16(torch.device("cpu")) else ("fp32",)
RATIOS = [(name, "stock") for name in ("plain", *FLOATS, "int8")]


def with_generate(model: Any, tokenizer: Any) -> Runner:
    """Without the model's own logits processors."""
    kept = ("decoder_start_token_id", "eos_token_id", "pad_token_id")
    settings = {name: getattr(model.generation_config, name) for name in kept}
    model.generation_config = GenerationConfig(**settings, max_length=1 + MOST_TOKENS)
    end = settings["eos_token_id"]

    def run(batch: Rows, beams: int) -> Rows:
        inputs = tokenizer.pad({"input_ids": batch}, return_tensors="pt")
        search = {"num_beams": beams, "early_stopping": True} if beams > 1 else {}
        rows = model.generate(**inputs, **search)[:, 1:].tolist()
        return [row[: row.index(end)] if end in row else row for row in rows]

    return run


def timed(run: Runner, batches: list[Rows], beams: int) -> tuple[float, Rows]:
    start = time.perf_counter()
    rows = [row for batch in batches for row in run(batch, beams)]
    return time.perf_counter() - start, rows


def set_ups_for(folder: Path, stack: ExitStack) -> dict[str, SetUp]:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    tokenizer = AutoTokenizer.from_pretrained(folder)
    load = partial(SeqloomForConditionalGeneration.from_pretrained, folder)
    stock = seqloom.convert(folder, scratch / "stock", to="transformers").output
    models = {"stock": AutoModelForSeq2SeqLM.from_pretrained(stock), "plain": load()}
    models |= {name: load().for_inference(name) for name in (*FLOATS, "int8")}
    return {name: partial(timed, with_generate(model, tokenizer)) for name, model in models.items()}


def batches_of(data: Path, folder: Path, config: Any, size: int) -> list[Rows]:
    """Batches of sentences, sorted by length. A small model gets more sentences."""
    name = "test2016.en" if config.converted_from else "test2016.tok.en"
    count = (6 if size == 1 else 2 * size) * (1 if config.converted_from else 8)
    texts = (data / "multi30k" / name).read_text("utf-8").splitlines()[:count]
    tokenizer = AutoTokenizer.from_pretrained(folder)
    rows = sorted(tokenizer([config.source_prefix + text for text in texts]).input_ids, key=len)
    return [rows[start : start + size] for start in range(0, count, size)]


def measure(
    set_ups: dict[str, SetUp], batches: list[Rows], beams: int, rounds: int
) -> tuple[dict[str, list[float]], dict[str, Rows]]:
    """Seconds in each round, in which the set-ups take turns, and their outputs."""
    seconds: dict[str, list[float]] = {name: [] for name in set_ups}
    outputs = {}
    for set_up in set_ups.values():
        set_up(batches[:1], beams)
    for _ in range(rounds):
        for name, set_up in set_ups.items():
            time.sleep(0.25)  # the previous set-up's idle threads keep running for a moment
            taken, outputs[name] = set_up(batches, beams)
            seconds[name].append(taken)
    return seconds, outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 32])
    options = parser.parse_args()
    limit = Limit.measure()
    print(limit)
    titles = " | ".join(f"{ours} / {theirs}" for ours, theirs in RATIOS)
    print(f"| model | batch | beams | stock tokens a second | {titles} | of the limit | same |")
    print("|---" * (6 + len(RATIOS)) + "|")
    for folder in options.models:
        config = seqloom.SeqloomConfig.from_pretrained(folder)
        with ExitStack() as stack:
            set_ups = set_ups_for(folder, stack)
            for size, beams in ((size, beams) for size in options.batches for beams in (1, 4)):
                batches = batches_of(options.data, folder, config, size)
                seconds, outputs = measure(set_ups, batches, beams, options.rounds)
                median = {name: statistics.median(times) for name, times in seconds.items()}
                cells = [f"{sum(len(row) + 1 for row in outputs['stock']) / median['stock']:,.0f}"]
                cells += [f"{median[theirs] / median[ours]:.2f}×" for ours, theirs in RATIOS]
                shares = (
                    limit.seconds(partial(set_ups[name], batches, beams), config, name, size)
                    / median[name]
                    for name in ("fp32", "int8")
                )
                cells.append(", ".join(f"{share:.0%}" for share in shares))
                pairs = zip(outputs["stock"], outputs["plain"], outputs["fp32"], strict=True)
                cells.append(f"{sum(a == b == c for a, b, c in pairs)} of {len(outputs['stock'])}")
                print(f"| {folder.name} | {size} | {beams} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
