"""Compares a student with its teacher on Multi30k's test set, for docs/distilling.md.

    python benchmarks/distillation.py DATA TEACHER STUDENT [--timed N]

The teacher has five beams. Its speed is that of bare CTranslate2 at its best setting, from tokens
to tokens. The student's is taken both so and from text to text, as the commands run it.
"""

import argparse
import time
from pathlib import Path

from support.bare_ctranslate2 import BareCTranslate2

import seqloom
from seqloom.hub.card.write import parameter_count

TEACHER_BEAMS, ROUNDS = 5, 3


def bare_speed(model: Path, texts: list[str], beams: int) -> float:
    with BareCTranslate2(model, texts) as bare:
        return len(texts) / bare.best(beams).seconds


def text_to_text_speed(model: Path, texts: list[str]) -> float:
    """Each round has a new `Translator`, which has none of the texts' words in its caches."""
    seconds = []
    for _ in range(ROUNDS):
        translator = seqloom.Translator(model)
        translator.translate("A first sentence.")
        start = time.perf_counter()
        translator.translate(texts, confidence=False)
        seconds.append(time.perf_counter() - start)
    return len(texts) / sorted(seconds)[ROUNDS // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("data", "teacher", "student"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--timed", type=int, help="sentences on which the teacher is timed")
    options = parser.parse_args()
    files = [options.data / "multi30k" / f"test2016.{side}" for side in ("en", "de")]
    texts = files[0].read_text("utf-8").splitlines()

    theirs = bare_speed(options.teacher, texts[: options.timed], TEACHER_BEAMS)
    bare, ours = bare_speed(options.student, texts, 1), text_to_text_speed(options.student, texts)
    print("| model | parameters | BLEU | chrF | sentences a second, bare | from text to text |")
    print("|---|---|---|---|---|---|")
    for model, beams, speeds in (
        (options.teacher, TEACHER_BEAMS, f"{theirs:,.0f} |"),
        (options.student, 1, " | ".join(f"{s:,.0f} ({s / theirs:.1f}×)" for s in (bare, ours))),
    ):
        scores = seqloom.evaluate(model, *files, beams=beams)
        quality = f"{scores['bleu']:.1f} | {scores['chrf']:.1f}"
        print(f"| {model.name} | {parameter_count(model):,} | {quality} | {speeds} |", flush=True)


if __name__ == "__main__":
    main()
