"""Memory by precision, and time by output length and by lines, for docs/fast-inference.md.

python benchmarks/generation_scaling.py DATA MODEL [--only memory length lines]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
import timeit
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil
from quality import SEQLOOM, peak_gigabytes
from transformers import AutoTokenizer

from seqloom import SeqloomForConditionalGeneration


def sentences(data: Path) -> list[str]:
    return (data / "multi30k" / "test2016.tok.en").read_text("utf-8").splitlines()


def prepared(data: Path, folder: Path, precision: str, count: int) -> Any:
    """A function that generates for the first `count` sentences."""
    model = SeqloomForConditionalGeneration.from_pretrained(folder).for_inference(precision)
    texts = [model.config.source_prefix + text for text in sentences(data)[:count]]
    batch = AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    return partial(model.generate, **batch, no_repeat_ngram_size=0)


def gigabytes(data: Path, folder: Path, precision: str) -> str:
    before = psutil.Process().memory_info().rss
    generate = prepared(data, folder, precision, 8)
    generate(num_beams=4)
    after = psutil.Process().memory_info().rss
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    figures = (before / 1e9, (after - before) / 1e9, (peak - before) / 1e9)
    return "libraries {:.2f} GB; above that, {:.2f} GB at the end and {:.2f} GB at the peak".format(
        *figures
    )


def memory(data: Path, folder: Path) -> None:
    for precision in ("fp32", "bf16", "int8"):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(f"{precision}: {pool.apply(gigabytes, (data, folder, precision))}", flush=True)


def length(data: Path, folder: Path) -> None:
    for count, beams in ((1, 1), (1, 4), (8, 4)):
        generate, times = prepared(data, folder, "fp32", count), []
        for tokens in (50, 500):
            run = partial(generate, num_beams=beams, min_length=1 + tokens, max_length=1 + tokens)
            times.append(1000 * min(timeit.repeat(run, number=1, repeat=2)) / tokens)
        print(
            f"batch {count}, {beams} beams: "
            f"{times[0]:.2f} ms a step over 50 tokens, {times[1]:.2f} over 500"
        )


def lines(data: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for count in (0, 4000, 40_000):
            source, output = Path(scratch, "in"), Path(scratch, str(count))
            # A repeated line would be translated once, so no window of the input may have one.
            texts = (data / "multi30k" / "train.tok.en").read_text("utf-8").splitlines()
            source.write_text("".join(f"{t}\n" for t in islice(cycle(texts), count)), "utf-8")
            start = time.perf_counter()
            peak = peak_gigabytes(
                [
                    *SEQLOOM,
                    "translate",
                    folder,
                    "--engine",
                    "torch",
                    "--input",
                    source,
                    "--output",
                    output,
                ]
            )
            print(
                f"{count:,} lines: {time.perf_counter() - start:.1f} s, {peak:.2f} GB", flush=True
            )


def main() -> None:
    # In this order, because a child inherits the peak memory of its parent.
    jobs = {"memory": memory, "lines": lines, "length": length}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--only", choices=jobs, nargs="+", default=jobs)
    options = parser.parse_args()
    for name, job in jobs.items():
        if name in options.only:
            job(options.data, options.model)


if __name__ == "__main__":
    main()
