"""Trains with default settings on public corpora, and prints the table in docs/results.md.

    python benchmarks/quality.py DATA [--minutes N] [--only CORPUS ...] [--keep DIR]

Without --minutes, each run lasts while validation improves.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.corpora import CORPORA, Corpus

SEQLOOM = (sys.executable, "-m", "seqloom")


@dataclass(frozen=True)
class Outcome:
    record: dict[str, Any]
    test: dict[str, Any]
    gigabytes: float  # the peak memory of `train`


def peak_gigabytes(command: list[Any]) -> float:
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    if status:
        raise SystemExit("The command failed.")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def train_and_test(corpus: Corpus, model: Path, *flags: str) -> Outcome:
    peak = peak_gigabytes([*SEQLOOM, "train", *corpus.training, "--output", model, *flags])
    return Outcome(
        json.loads((model / "training_record.json").read_bytes()),
        json.loads(subprocess.check_output([*SEQLOOM, "evaluate", model, *corpus.test, "--json"])),
        peak,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes")
    parser.add_argument("--only", choices=CORPORA, nargs="+", default=CORPORA)
    parser.add_argument("--keep", type=Path, help="a folder to keep the models in")
    options = parser.parse_args()
    budget = ["--minutes", options.minutes] if options.minutes else []

    print("| corpus | minutes | epochs | validation BLEU | test BLEU | test chrF | peak memory |")
    print("|---|---|---|---|---|---|---|")
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            corpus = CORPORA[name](options.data, Path(scratch))
            found = train_and_test(corpus, (options.keep or Path(scratch)) / name, *budget)
        run = found.record["run"]
        print(
            f"| {corpus.title} | {run['seconds'] / 60:.1f} | {run['epochs']:.1f} "
            f"| {found.record['scores']['bleu']:.1f} | {found.test['bleu']:.1f} "
            f"| {found.test['chrf']:.1f} | {found.gigabytes:.2f} GB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
