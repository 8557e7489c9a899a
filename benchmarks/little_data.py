"""Trains on small corpora with default settings, and prints the table in docs/small-languages.md.

    python benchmarks/little_data.py DATA FOLDER [--minutes 10] [--only JOB ...]

FOLDER keeps the models, and a second call uses them again. The jobs without further data also run
on earlier commits.
"""

import argparse
import csv
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import seqloom

RELATIVES = ("ngaju", "javanese", "banjarese", "minangkabau")
SUBSET = 3000

Job = tuple[dict[str, Any], dict[str, Any]]  # the arguments of `train`, and those of `evaluate`


def nusax(data: Path, folder: Path, language: str, helped: bool) -> Job:
    def pairs(part: str) -> Path:
        with (data / "nusax" / f"{part}.csv").open(encoding="utf-8", newline="") as file:
            rows = [(row["indonesian"], row[language]) for row in csv.DictReader(file)]
        with (path := folder / f"{language}-{part}.csv").open("w", encoding="utf-8") as file:
            csv.writer(file).writerows([("source", "target"), *rows])
        return path

    training = {"file": pairs("train"), "valid": pairs("valid")}
    if helped:
        training = {
            "file": data / "nusax" / "train.csv",
            "valid": data / "nusax" / "valid.csv",
            "source": "indonesian",
            "target": list(dict.fromkeys([language, *RELATIVES])),
            "auxiliary": True,
            "word_list": data / "nusax" / f"lexicon_{language}.csv",
        }
    return training, {"file": pairs("test")}


def multi30k(data: Path, folder: Path, monolingual: bool) -> Job:
    def files(part: str) -> list[Path]:
        return [data / "multi30k" / f"{part}.tok.{side}" for side in ("en", "de")]

    pairs = list(zip(*(f.read_text("utf-8").splitlines(True) for f in files("train")), strict=True))
    random.Random(0).shuffle(pairs)
    english, german = zip(*pairs, strict=True)
    texts = {"few.en": english[:SUBSET], "few.de": german[:SUBSET], "rest.de": german[SUBSET:]}
    for name, lines in texts.items():
        (folder / name).write_text("".join(lines), "utf-8")
    training = {"file": folder / "few.en", "target_file": folder / "few.de", "valid": files("val")}
    test = dict(zip(("file", "target_file"), files("test2016"), strict=True))
    if monolingual:
        training["monolingual"] = folder / "rest.de"
    return training, test | {"tokenize": "none"}


def sigmorphon(data: Path, language: str) -> Job:
    train, valid, test = (
        data / "sigmorphon" / f"{language}_{part}.tsv" for part in ("train", "dev", "test")
    )
    return {"file": train, "valid": valid}, {"file": test}


def jobs(data: Path, folder: Path) -> Iterator[tuple[str, Job]]:
    for language in RELATIVES[:2]:
        yield language, nusax(data, folder, language, False)
        yield f"{language}-helped", nusax(data, folder, language, True)
    yield "multi30k", multi30k(data, folder, False)
    yield "multi30k-monolingual", multi30k(data, folder, True)
    yield "dutch", sigmorphon(data, "dut")
    yield "korean", sigmorphon(data, "kor")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    print("| job | validation chrF | test chrF | of copying | test BLEU | wrong |")
    print("|---|---|---|---|---|---|")
    for name, (training, test) in jobs(options.data, options.folder):
        if options.only and name not in options.only:
            continue
        model = options.folder / name
        result = seqloom.train(**training, output=model, minutes=options.minutes, resume=True)
        scores = seqloom.evaluate(model, **test)
        print(
            f"| {name} | {result.scores['chrf']:.1f} | {scores['chrf']:.1f} "
            f"| {scores['copying']['chrf']:.1f} | {scores['bleu']:.1f} "
            f"| {100 - scores['exact_match']:.1f}% |",
            flush=True,
        )


if __name__ == "__main__":
    main()
