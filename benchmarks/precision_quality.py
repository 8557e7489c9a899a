"""BLEU in each precision, English to German, for docs/fast-inference.md.

python benchmarks/precision_quality.py DATA MODEL [--only CORPUS ...] [--beams 5] [--untidy]
"""

import argparse
from pathlib import Path

from sacrebleu.metrics import BLEU

import seqloom

CORPORA = {
    "multi30k-tokenised": ("multi30k/test2016.tok", "none"),
    "multi30k": ("multi30k/test2016", "13a"),
    "ntrex": ("ntrex/newstest2019", "13a"),
}


def untidy(text: str) -> str:
    return text.lower().rstrip(".")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--only", choices=CORPORA, nargs="+", default=CORPORA)
    parser.add_argument("--precisions", nargs="+", default=["fp32", "bf16", "int8"])
    parser.add_argument("--engine", default="torch")
    parser.add_argument("--beams", type=int, default=5)
    parser.add_argument("--untidy", action="store_true", help="lower case, and no full stop")
    options = parser.parse_args()
    for name in options.only:
        stem, tokenize = CORPORA[name]
        files = (options.data / f"{stem}.{language}" for language in ("en", "de"))
        sources, references = (file.read_text("utf-8").splitlines() for file in files)
        sources = list(map(untidy, sources)) if options.untidy else sources
        first: list[str] = []
        for precision in options.precisions:
            settings = {
                "engine": options.engine,
                "beams": options.beams,
                "precision": precision,
                "normalize": False,
            }
            found = seqloom.translate(options.model, sources, **settings)
            first = first or found
            bleu = BLEU(tokenize=tokenize, force=True).corpus_score(found, [references]).score
            changed = sum(a != b for a, b in zip(first, found, strict=True)) / len(found)
            empty = sum(not text.strip() for text in found)
            figures = f"BLEU {bleu:.2f}, {changed:.0%} changed, {empty} empty"
            print(f"{options.model.name}, {name}, {precision}: {figures}", flush=True)


if __name__ == "__main__":
    main()
