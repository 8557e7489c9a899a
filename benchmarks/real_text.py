"""Measures robustness and confidence, and prints the tables in docs/real-text.md.

    python benchmarks/real_text.py DATA FOLDER [--only MODEL ...] [--part test] [--train-only]

FOLDER keeps the models. A second call uses them again.
"""

import argparse
import random
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset
from sacrebleu.metrics import BLEU, CHRF

import seqloom

Pairs = list[tuple[str, str]]

EPOCHS = {"multi30k": 10, "pontoon": 15, "tatoeba": 10}
MODELS = [*EPOCHS, "t5-small"]
HELD_OUT = 600  # sources for testing, and as many for validation
GOOD_CHRF = 60


def read(*files: Path, **columns: Any) -> Pairs:
    pairs = seqloom.read_pairs(*files, **columns)
    return list(zip(pairs["source"][:], pairs["target"][:], strict=True))


def split_at_random(pairs: Pairs) -> dict[str, Pairs]:
    sources = sorted({source for source, _ in pairs})
    random.Random(0).shuffle(sources)
    part = dict.fromkeys(sources, "train")
    part |= dict.fromkeys(sources[:HELD_OUT], "test")
    part |= dict.fromkeys(sources[HELD_OUT : 2 * HELD_OUT], "valid")
    return {name: [p for p in pairs if part[p[0]] == name] for name in ("train", "valid", "test")}


def parts(data: Path, name: str) -> dict[str, Pairs]:
    if name == "pontoon":
        return split_at_random(read(data / "pontoon" / "fur_pontoon.tmx"))
    if name == "tatoeba":
        return split_at_random(read(data / "tatoeba" / "cmn.txt", source=2, target=1))
    files = {"train": "train", "valid": "val", "test": "test2016"}
    return {
        part: read(*(data / "multi30k" / f"{file}.{side}" for side in ("en", "de")))
        for part, file in files.items()
    }


def as_dataset(pairs: Pairs) -> Dataset:
    return Dataset.from_list([{"source": source, "target": target} for source, target in pairs])


def make(name: str, pairs: dict[str, Pairs], model: Path) -> None:
    if name in EPOCHS:
        training, valid = as_dataset(pairs["train"]), as_dataset(pairs["valid"])
        settings = {"preset": "mini", "epochs": EPOCHS[name], "resume": True}
        seqloom.train(training, valid=valid, output=model, **settings)
    elif not model.exists():
        seqloom.convert("google-t5/t5-small", model, target_language="de")


def spearman(first: list[float], second: list[float]) -> float:
    def ranks(values: list[float]) -> Any:
        ordered = np.sort(values)  # tied values share their mean rank
        return np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")

    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


def confidence_row(model: Path, pairs: Pairs) -> list[str]:
    sources, references = map(list, zip(*pairs, strict=True))
    ruled, plain = (seqloom.Translator(model, normalize=on) for on in (None, False))
    ways = {"plain": (plain, False), "rules": (ruled, False), "confidence": (ruled, True)}
    seconds: dict[str, list[float]] = {way: [] for way in ways}
    bleu = {}
    for _ in range(3):
        for way, (translator, confidence) in ways.items():
            start = time.process_time()
            results = translator.translate(sources, confidence=confidence)
            seconds[way].append(time.process_time() - start)
            bleu[way] = BLEU().corpus_score([each.text for each in results], [references]).score
    results = ruled.translate(sources, n_best=1)
    chrf = [
        CHRF().sentence_score(each.text, [reference]).score
        for each, reference in zip(results, references, strict=True)
    ]
    good = [each for each, score in zip(results, chrf, strict=True) if score >= GOOD_CHRF]
    cost = {way: statistics.median(seconds[way]) for way in ways}
    return [
        f"{bleu['plain']:.1f}",
        f"{bleu['rules']:.1f}",
        f"{spearman([each.score for each in results], chrf):.3f}",
        f"{spearman([each.confidence for each in results], chrf):.3f}",
        f"{statistics.mean(bool(each.warnings) for each in good):.1%}",
        f"{statistics.mean(each.doubtful for each in results):.0%}",
        *(f"{cost[way] / cost['plain'] - 1:+.0%}" for way in ("rules", "confidence")),
    ]


def robustness_cell(row: dict[str, Any]) -> str:
    found = [f"{row['bleu']:.1f}"] if "bleu" in row else []
    if "met" in row:
        found.append(f"{row['met']:g}%" if row["met"] % 0.5 == 0 else f"{row['met']:.1f}%")
    return ", ".join(found) + (f" ({row['silent']:.1f}%)" if row.get("silent") else "")


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=MODELS, nargs="+", default=MODELS)
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--train-only", action="store_true")
    options = parser.parse_args()

    cells: dict[str, dict[str, str]] = {}
    confidences = []
    for name in options.only:
        pairs, model = parts(options.data, name), options.folder / name
        make(name, pairs, model)
        if not options.train_only:
            scores = seqloom.evaluate(model, as_dataset(pairs[options.part]), robustness=True)
            for row in scores["robustness"]:
                cells.setdefault(row["input"], {})[name] = robustness_cell(row)
            confidences.append([name, *confidence_row(model, pairs[options.part])])
    if not options.train_only:
        rows = [
            [kind, *(row.get(name, "") for name in options.only)] for kind, row in cells.items()
        ]
        print_table(["input", *options.only], rows)
        titles = ["BLEU without the rules", "BLEU", "Spearman of log-probability", "of confidence"]
        titles += ["good, with a warning", "doubtful", "time for the rules", "with confidence"]
        print_table(["model", *titles], confidences)


if __name__ == "__main__":
    main()
