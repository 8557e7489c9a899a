"""What converted models do on real text: the figures in docs/results.md.

python benchmarks/pretrained.py DATA [--only news summary full lora] [--minutes 10]
"""

import argparse
import tempfile
from itertools import groupby
from pathlib import Path

from sacrebleu import corpus_bleu
from support.stock import generate_texts
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import seqloom

T5, SUMMARISER = "google-t5/t5-small", "facebook/bart-large-cnn"
VALIDATION_PAIRS = 300


def lines(file: Path) -> list[str]:
    return file.read_text("utf-8").splitlines()


def news(data: Path, scratch: Path) -> str:
    sources, references = (lines(data / "ntrex" / f"newstest2019.{code}") for code in ("en", "de"))
    ours = seqloom.translate(
        seqloom.convert(T5, scratch, target_language="de").output,
        sources,
        split_sentences=False,  # as the stock class gets them
        beams=1,
        precision="fp32",
    )
    stock, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(T5), AutoTokenizer.from_pretrained(T5)
    ids = tokenizer([f"translate English to German: {text}" for text in sources]).input_ids
    theirs = generate_texts(stock, tokenizer, ids, num_beams=1, max_length=512)
    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    scores = (corpus_bleu(texts, [references]).score for texts in (ours, theirs))
    return "BLEU {:.2f}, stock {:.2f}; ".format(*scores) + f"{same} of {len(ours)} lines the same"


def summary(data: Path, scratch: Path) -> str:
    """Of the first document."""
    names, texts = (
        lines(data / "ntrex" / name) for name in ("DOCUMENT_IDS.tsv", "newstest2019.en")
    )
    _, first = next(groupby(zip(names, texts, strict=True), key=lambda pair: pair[0]))
    document = " ".join(text for _, text in first)
    return seqloom.translate(
        seqloom.convert(SUMMARISER, scratch).output, document, beams=4, precision="fp32"
    )[0]


def fine_tune(data: Path, scratch: Path, minutes: float, lora: bool) -> str:
    corpus, valid = data / "multi30k", [scratch / "val.en", scratch / "val.de"]
    for file in valid:
        file.write_text("\n".join(lines(corpus / file.name)[:VALIDATION_PAIRS]), "utf-8")
    result = seqloom.train(
        *(corpus / "train.en", corpus / "train.de"),
        output=scratch / "model",
        valid=valid,
        from_=T5,
        target_language="de",
        minutes=minutes,
        lora=lora,
    )
    before, after = (
        "BLEU {bleu:.1f}, chrF {chrf:.1f}".format_map(s)
        for s in (result.scores_before, result.scores)
    )
    return f"{result.steps} steps, from {before} to {after}"


def main() -> None:
    jobs = {
        "news": news,
        "summary": summary,
        "full": lambda *places: fine_tune(*places, options.minutes, lora=False),
        "lora": lambda *places: fine_tune(*places, options.minutes, lora=True),
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=jobs, nargs="+", default=jobs)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{name}: {jobs[name](options.data, Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
