"""Prints the table in docs/files.md: the time and memory that preparing a large corpus takes.

    python benchmarks/large_corpus.py DATA [--pairs 3000000] [--format tsv]

DATA holds multi30k/. Each size runs in a process of its own, so that it has its own peak.
"""

import argparse
import csv
import json
import random
import resource
import string
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

NEW_NAMES = 0.2  # for each pair


def made_up_pairs(data: Path, count: int) -> Iterator[tuple[str, str]]:
    """Multi30k again and again. Made-up names keep the pairs apart, and let the number of distinct
    words grow as in a real corpus, since the tokenizer's training needs memory for each."""
    sides = [(data / "multi30k" / f"train.{side}").read_text("utf-8") for side in ("en", "de")]
    lines = (side.replace("\t", " ").splitlines() for side in sides)
    pairs, rng = list(zip(*lines, strict=True)), random.Random(0)
    names = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 10))).title()
        for _ in range(round(NEW_NAMES * count))
    ]
    for number in range(count):
        (source, target), name = pairs[number % len(pairs)], rng.choice(names)
        yield f"{name}: {source}", f"{name}: {target}"


def write(pairs: Iterator[tuple[str, str]], folder: Path, kind: str) -> list[Path]:
    files = [folder / name for name in (("a.en", "a.de") if kind == "two" else (f"a.{kind}",))]
    with (
        files[0].open("w", encoding="utf-8") as first,
        files[-1].open("a", encoding="utf-8") as last,
    ):
        table = csv.writer(first)
        for source, target in pairs:
            if kind == "two":
                print(source, file=first)
                print(target, file=last)
            elif kind == "tsv":
                print(source, target, sep="\t", file=first)
            elif kind == "csv":
                table.writerow([source, target])
            else:
                print(json.dumps({"translation": {"en": source, "de": target}}), file=first)
    return files


def measure(files: list[Path]) -> dict[str, tuple[float, float]]:
    """For each stage its CPU seconds, and the peak of resident megabytes up to its end."""
    stages = {}

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        start = process_time()
        yield
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        stages[name] = (
            process_time() - start,
            peak * (1 if sys.platform == "darwin" else 1024) / 1e6,
        )

    with stage("imports"):
        from seqloom.corpus.audit.report import audit
        from seqloom.corpus.read import read_pairs
        from seqloom.corpus.split import hold_out
        from seqloom.training.examples import encode_pairs
        from seqloom.training.run.fingerprint import run_identity
        from seqloom.training.tokenizer import train_tokenizer, vocabulary_size
    with stage("reading"):
        pairs = read_pairs(*files)
    with stage("audit"):
        audit(pairs, "corpus")
    with stage("hash and split"):
        run_identity({}, pairs, None, None)
        pairs, _ = hold_out(pairs, seed=0)
    with stage("training the tokenizer"):
        tokenizer = train_tokenizer(pairs, vocabulary_size(pairs), 512)
    with stage("encoding"):
        encode_pairs(pairs, tokenizer, 512, "corpus")
    return stages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pairs", type=int, default=3_000_000, help="and a tenth as many")
    parser.add_argument("--format", choices=["tsv", "csv", "jsonl", "two"], default="tsv")
    options = parser.parse_args()

    sizes, results = (options.pairs // 10, options.pairs), []
    for size in sizes:
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
            files = write(made_up_pairs(options.data, size), Path(folder), options.format)
            results.append(pool.submit(measure, files).result())
    print("| stage |", *(f"{size:,} pairs | peak memory |" for size in sizes))
    print("|---" + "|---:" * 4 + "|")
    for name in results[0]:
        cells = (f"{stages[name][0]:,.1f} s | {stages[name][1]:,.0f} MB |" for stages in results)
        print(f"| {name} |", *cells)


if __name__ == "__main__":
    main()
