"""Trains with default settings on public corpora, and prints the table in docs/results.md.

    python benchmarks/quality.py DATA [--minutes 10] [--only multi30k|tatoeba] [--keep DIR]

DATA holds multi30k/ and tatoeba/cmn.txt; docs/results.md says where they come from.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SEQLOOM = (sys.executable, "-m", "seqloom")
Flags = list[str | Path]


def multi30k(data: Path, scratch: Path) -> tuple[str, Flags, Flags]:
    def files(part: str) -> Flags:
        return [data / "multi30k" / f"{part}.tok.{language}" for language in ("en", "de")]

    training = [*files("train"), "--valid", *files("val")]
    return "Multi30k, English to German", training, [*files("test2016"), "--tokenize", "none"]


def tatoeba(data: Path, scratch: Path) -> tuple[str, Flags, Flags]:
    """The corpus has no test set, so the pairs of 1,000 Chinese sentences are set aside."""
    lines = (data / "tatoeba" / "cmn.txt").read_bytes().splitlines(keepends=True)
    sources = [line.split(b"\t")[1] for line in lines]
    tested = set(random.Random(0).sample(sorted(set(sources)), 1000))
    for name, wanted in (("train.tsv", False), ("test.tsv", True)):
        part = (line for line, s in zip(lines, sources, strict=True) if (s in tested) == wanted)
        (scratch / name).write_bytes(b"".join(part))
    columns = ["--source", "2", "--target", "1"]
    training, test = [scratch / "train.tsv", *columns], [scratch / "test.tsv", *columns]
    return "Tatoeba, Chinese to English", training, test


def train(flags: Flags) -> float:
    """Run the command, and return its peak memory in GB."""
    process = subprocess.Popen([*SEQLOOM, "train", *flags], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("Training failed.")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    corpora = {"multi30k": multi30k, "tatoeba": tatoeba}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", default="10")
    parser.add_argument("--only", choices=corpora)
    parser.add_argument("--keep", type=Path, help="a folder to keep the models in")
    options = parser.parse_args()

    print(
        "| corpus | parameters | epochs | validation BLEU | test BLEU | test chrF | peak memory |"
    )
    print("|---|---|---|---|---|---|---|")
    for name in [options.only] if options.only else corpora:
        with tempfile.TemporaryDirectory() as scratch:
            title, training, test = corpora[name](options.data, Path(scratch))
            model = (options.keep or Path(scratch)) / name
            memory = train([*training, "--minutes", options.minutes, "--output", model])
            record = json.loads((model / "training_record.json").read_bytes())
            scores = json.loads(
                subprocess.check_output([*SEQLOOM, "evaluate", model, *test, "--json"])
            )
        print(
            f"| {title} | {record['parameters']:,} | {record['run']['epochs']:.1f} "
            f"| {record['scores']['bleu']:.1f} | {scores['bleu']:.1f} | {scores['chrf']:.1f} "
            f"| {memory:.2f} GB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
