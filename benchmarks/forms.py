"""Trains forms and presets of the model on Multi30k, and prints the table in docs/results.md.

python benchmarks/forms.py DATA [--steps 600] [--batch-tokens 1000] [--only FORM ...]
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import seqloom

PAPER = {"norm_placement": "post", "linear_bias": True}
FORMS: dict[str, dict[str, Any]] = {
    "default": {},
    "post-norm": {"config": PAPER},
    "untied": {"config": {"tie_word_embeddings": False}},
    "rotary": {"config": {"positions": "rotary"}},
    "small": {"preset": "small"},
    "small, post-norm": {"preset": "small", "config": PAPER},
    "base": {"preset": "base"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--batch-tokens", type=int, default=1000)
    parser.add_argument("--valid-pairs", type=int, default=300)
    parser.add_argument("--only", choices=FORMS, nargs="+", default=FORMS)
    options = parser.parse_args()
    training, valid = (
        [options.data / "multi30k" / f"{part}.tok.{side}" for side in ("en", "de")]
        for part in ("train", "val")
    )
    job = {"preset": "mini", "steps": options.steps, "batch_tokens": options.batch_tokens}
    job["valid"] = seqloom.read_pairs(*valid).select(range(options.valid_pairs))

    print("| form | steps | learning rate | validation loss | BLEU | minutes |")
    print("|---|---|---|---|---|---|")
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            result = seqloom.train(*training, output=folder, **job | FORMS[name])
            record = json.loads(Path(folder, "training_record.json").read_bytes())
        run = record["run"]
        loss = [entry["eval_loss"] for entry in run["history"] if "eval_loss" in entry][-1]
        print(
            f"| {name} | {run['steps']} | {record['recipe']['learning_rate']} | {loss:.2f} "
            f"| {result.scores['bleu']:.1f} | {run['seconds'] / 60:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
