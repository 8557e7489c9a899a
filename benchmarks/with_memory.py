"""Trains on a translation memory with and without --with-memory, for the table in docs/memory.md.

    python benchmarks/with_memory.py FILE FOLDER [--minutes 5] [--plain-code DIR] [--only plain]

The pairs of 500 sources are the test set, and the others are the corpus and the memory. FOLDER
keeps the models, and a second call uses them again. With --plain-code, the plain model is trained
and scored by the seqloom in DIR, such as the src folder of an earlier commit.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import seqloom

HELD_OUT = 500
MODELS = ("plain", "with-memory")


def split(file: Path, folder: Path) -> tuple[Path, Path]:
    pairs = seqloom.read_pairs(file).select_columns(["source", "target"])
    held_out = set(random.Random(1).sample(sorted(set(pairs["source"])), HELD_OUT))
    files = folder / "train.jsonl", folder / "test.jsonl"
    folder.mkdir(parents=True, exist_ok=True)
    for is_test, path in enumerate(files):
        rows = (row for row in pairs if (row["source"] in held_out) == is_test)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return files


def run(*arguments: Any, code: Path | None = None) -> str:
    environment = os.environ | ({"PYTHONPATH": str(code)} if code else {})
    command = [sys.executable, "-m", "seqloom", *arguments]
    return subprocess.check_output(command, env=environment, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", default="5")
    parser.add_argument("--plain-code", type=Path)
    parser.add_argument("--only", choices=MODELS, nargs="+", default=MODELS)
    options = parser.parse_args()
    training, test = split(options.file, options.folder)

    for name in options.only:
        model, code = options.folder / name, options.plain_code if name == "plain" else None
        flags = ["--minutes", options.minutes, *["--with-memory"] * (name != "plain")]
        if not (model / "config.json").exists():
            run("train", training, "--output", model, *flags, code=code)
        if code:
            alone = json.loads(run("evaluate", model, test, "--json", code=code))
            print(f"{name}, scored by {code}: BLEU {alone['bleu']:.1f}")
        print(name, run("evaluate", model, test, "--memory", training), sep="\n", flush=True)


if __name__ == "__main__":
    main()
