"""BLEU in each precision, English to German, for docs/fast-inference.md.

python benchmarks/precision_quality.py DATA MODEL [--only CORPUS ...] [--beams 5]
"""

import argparse
from pathlib import Path

import seqloom

CORPORA = {
    "multi30k-tokenised": ("multi30k/test2016.tok", "none"),
    "multi30k": ("multi30k/test2016", "13a"),
    "ntrex": ("ntrex/newstest2019", "13a"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--only", choices=CORPORA, nargs="+", default=CORPORA)
    parser.add_argument("--precisions", nargs="+", default=["fp32", "bf16", "int8"])
    parser.add_argument("--beams", type=int, default=5)
    options = parser.parse_args()
    for name in options.only:
        stem, tokenize = CORPORA[name]
        files = [options.data / f"{stem}.{language}" for language in ("en", "de")]
        for precision in options.precisions:
            settings = {"beams": options.beams, "tokenize": tokenize, "precision": precision}
            bleu = seqloom.evaluate(options.model, *files, **settings)["bleu"]
            print(f"{options.model.name}, {name}, {precision}: {bleu:.2f}", flush=True)


if __name__ == "__main__":
    main()
