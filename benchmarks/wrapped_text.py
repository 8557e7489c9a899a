"""Scores Multi30k's sentences when they are wrapped into lines, or split over two subtitle cues.

    python benchmarks/wrapped_text.py DATA MODEL [--part val] [--sentences N]

MODEL translates English into German.
"""

import argparse
import textwrap
from collections.abc import Sequence
from pathlib import Path

from sacrebleu import corpus_bleu

import seqloom
from seqloom.documents.base import Document
from seqloom.documents.srt import Subtitles
from seqloom.documents.wrapped_lines import WrappedText
from seqloom.modeling.text.results import Translation

COLUMNS = 40


class CachedTranslator:
    """Most rows ask for the same sentences, so each is translated once."""

    def __init__(self, model: str) -> None:
        self.translator = seqloom.Translator(model, precision="fp32")
        self.known: dict[str, Translation] = {}

    def results(self, texts: Sequence[str]) -> list[Translation]:
        new = [text for text in dict.fromkeys(texts) if text not in self.known]
        self.known |= zip(new, self.translator.translate(new, beams=1), strict=True)
        return [self.known[text] for text in texts]

    def piece_by_piece(self, sentences: list[list[str]]) -> list[str]:
        found = iter(self.results([piece for pieces in sentences for piece in pieces]))
        return [" ".join(next(found).text for _ in pieces) for pieces in sentences]

    def blocks(self, document: Document) -> list[list[str]]:
        """The translated file's lines, grouped at its empty lines."""
        content = document.rewritten(self.results([text.source for text in document.texts]))
        return [block.splitlines() for block in content.decode().split("\n\n")]


def halves(sentence: str) -> list[str]:
    words = sentence.split()
    return [" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])]


def as_subtitles(cues: list[str]) -> str:
    """One cue a second, without pauses: only the words show where a sentence ends."""

    def time(second: int) -> str:
        return f"00:{second // 60:02}:{second % 60:02},000"

    return "\n".join(f"{n + 1}\n{time(n)} --> {time(n + 1)}\n{cue}\n" for n, cue in enumerate(cues))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("model")
    parser.add_argument("--part", choices=["test2016", "val"], default="test2016")
    parser.add_argument("--sentences", type=int, default=500)
    options = parser.parse_args()
    sources, references = (
        (options.data / "multi30k" / f"{options.part}.{language}")
        .read_text("utf-8")
        .splitlines()[: options.sentences]
        for language in ("en", "de")
    )
    model = CachedTranslator(options.model)
    lines = [textwrap.wrap(source, COLUMNS) for source in sources]
    text = WrappedText("\n\n".join(map("\n".join, lines)), "text")
    cues = [halves(source) for source in sources]
    subtitles = Subtitles(as_subtitles([cue for pair in cues for cue in pair]), "subtitles")
    shared = [cue[2] for cue in model.blocks(subtitles)]
    print(f"| {len(sources)} sentences | BLEU |\n|---|---|")
    for title, found in {
        "whole": model.piece_by_piece([[source] for source in sources]),
        f"wrapped at {COLUMNS} columns, line by line": model.piece_by_piece(lines),
        "the same, with `--join-lines`": [" ".join(block) for block in model.blocks(text)],
        "split over two cues, cue by cue": model.piece_by_piece(cues),
        "the same, as subtitles": list(map(" ".join, zip(shared[::2], shared[1::2], strict=True))),
    }.items():
        print(f"| {title} | {corpus_bleu(found, [references]).score:.1f} |")


if __name__ == "__main__":
    main()
