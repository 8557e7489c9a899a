"""Trains with each kind of augmentation and without, to measure the effect on plain text.

    python benchmarks/augmentation.py DATA FOLDER [--epochs 6] [--seeds 0 1] [--only all none]

FOLDER keeps the models, as all-0 and so on, for placeholders.py. A second call resumes.
"""

import argparse
import json
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import seqloom

AUGMENTATIONS = ("all", "placeholders", "none")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=float, default=6)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--only", choices=AUGMENTATIONS, nargs="+", default=AUGMENTATIONS)
    options = parser.parse_args()
    training, valid = (
        [options.data / "multi30k" / f"{part}.{side}" for side in ("en", "de")]
        for part in ("train", "val")
    )
    settings = {"valid": valid, "preset": "mini", "epochs": options.epochs, "resume": True}
    no_augmentation = patch("seqloom.training.augment.text_settings._has_links", return_value=False)

    print("| seed | augmentation | validation BLEU | chrF | loss | minutes |")
    print("|---|---|---|---|---|---|")
    for seed in options.seeds:
        for name in options.only:
            model, normalize = options.folder / f"{name}-{seed}", None if name == "all" else False
            with no_augmentation if name == "none" else nullcontext():
                seqloom.train(*training, output=model, seed=seed, normalize=normalize, **settings)
            record = json.loads((model / "training_record.json").read_bytes())
            scores, run = record["scores"], record["run"]
            print(
                f"| {seed} | {name} | {scores['bleu']:.1f} | {scores['chrf']:.1f} "
                f"| {run['history'][-1]['eval_loss']:.3f} | {run['seconds'] / 60:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
