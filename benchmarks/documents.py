"""Translates NTREX's documents as paragraphs, and TICO-19's sentences with its term list.

    python benchmarks/documents.py DATA MODEL [--documents N]

MODEL translates English into German.
"""

import argparse
import logging
from itertools import groupby
from pathlib import Path
from typing import Any

from sacrebleu import corpus_bleu

import seqloom
from seqloom.corpus.glossary_file import read_glossary
from seqloom.modeling.text.glossary import Glossary


def paragraphs(data: Path, model: str, count: int) -> None:
    names, sources, references = (
        (data / "ntrex" / name).read_text("utf-8").splitlines()
        for name in ("DOCUMENT_IDS.tsv", "newstest2019.en", "newstest2019.de")
    )
    documents = [list(rows) for _, rows in groupby(range(len(names)), names.__getitem__)][:count]

    def joined(lines: list[str]) -> list[str]:
        return [" ".join(lines[row] for row in rows) for rows in documents]

    def translated(texts: list[str], **options: Any) -> list[str]:
        return seqloom.translate(model, texts, beams=1, precision="fp32", **options)

    lines = sources[: documents[-1][-1] + 1]
    print(f"| {len(documents)} documents, given | BLEU | length, as a share of the reference's |")
    print("|---|---|---|")
    for title, translate in {
        "a sentence on each line": lambda: joined(translated(lines, split_sentences=False)),
        "each as one paragraph": lambda: translated(joined(sources)),
        "the same, not split": lambda: translated(joined(sources), split_sentences=False),
    }.items():
        score = corpus_bleu(translate(), [joined(references)])
        print(f"| {title} | {score.score:.1f} | {score.ratio:.0%} |", flush=True)


def terms(data: Path, model: str, count: int) -> None:
    file = data / "tico19" / "tico19_terms_en_de.csv"
    glossary = Glossary(read_glossary(file) or {})
    sources = seqloom.read_pairs(data / "tico19" / "tico19.en-zh.tmx")["source"]
    wanted = {text: found for text in sources if (found := [t for *_, t in glossary.find(text)])}
    texts = list(wanted)[:: max(1, len(wanted) // count)][:count]
    for title, given in (("Without", None), ("With", file)):
        found = seqloom.translate(model, texts, beams=1, precision="fp32", glossary=given)
        hits = [term in text for s, text in zip(texts, found, strict=True) for term in wanted[s]]
        print(f"{title} the glossary: {sum(hits)} of {len(hits)} terms in {len(texts)} sentences")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("model")
    parser.add_argument("--documents", type=int, default=40)
    parser.add_argument("--sentences", type=int, default=200, help="with terms in them")
    options = parser.parse_args()
    logging.basicConfig()  # the warnings say which terms the model lost
    terms(options.data, options.model, options.sentences)
    paragraphs(options.data, options.model, options.documents)


if __name__ == "__main__":
    main()
