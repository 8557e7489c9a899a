"""The two engines from text to text, against bare CTranslate2, for docs/engines.md.

    python benchmarks/engine_speed.py DATA MODEL [--only speed agreement start] [--sentences 1000]

MODEL translates English to German. A row at batch 1 gets a sixteenth of the sentences.
The four rows come quickest with `--only speed --engines auto --bare int8`.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
from sacrebleu.metrics import BLEU
from support.bare_ctranslate2 import CLOCKS, TYPES, BareCTranslate2

from seqloom import Translator

ROWS = ((1, 1), (1, 4), (32, 1), (32, 4))


def lines(options: argparse.Namespace, language: str) -> list[str]:
    file = options.data / "multi30k" / f"test2016.{language}"
    return file.read_text("utf-8").splitlines()[: options.sentences]


def seconds(translator: Translator, texts: list[str], batch: int, beams: int, clock: str) -> float:
    calls, start = [[text] for text in texts] if batch == 1 else [texts], CLOCKS[clock]()
    for call in calls:
        translator.translate(call, beams=beams, confidence=False)
    return CLOCKS[clock]() - start


def speed(options: argparse.Namespace) -> None:
    """The set-ups take turns, and the best round of each counts."""
    texts = lines(options, "en")
    settings = {"device": "cpu", "precision": options.precision}
    ours = [Translator(options.model, engine=name, **settings) for name in options.engines]
    print(*(translator.engine for translator in ours), sep="\n")
    print(
        f"| batch | beams | bare, tokens a second | its setting | {' | '.join(options.engines)} |"
    )
    with BareCTranslate2(options.model, texts, options.clock) as bare:
        for batch, beams in ROWS:
            count = max(1, len(texts) // 16) if batch == 1 else len(texts)
            best, taken = bare.best(beams, batch, count, options.bare), [[] for _ in ours]
            for round in range(options.rounds):
                again = bare.time(best.setting, beams, count) if round else best
                best = min(best, again, key=lambda speed: speed.seconds)
                for translator, times in zip(ours, taken, strict=True):
                    times.append(seconds(translator, texts[:count], batch, beams, options.clock))
            ratios = " | ".join(f"{best.seconds / min(times):.2f}×" for times in taken)
            figures = f"{best.tokens_per_second:,.0f} | {best.setting} | {ratios}"
            print(f"| {batch} | {beams} | {figures} |", flush=True)


def agreement(options: argparse.Namespace) -> None:
    texts, references = lines(options, "en"), lines(options, "de")
    set_ups = (("torch", "fp32"), ("ctranslate2", "fp32"), ("ctranslate2", "int8"))
    translators = [Translator(options.model, engine=e, precision=p) for e, p in set_ups]
    for beams in options.beams:
        first: list[str] = []
        for set_up, translator in zip(set_ups, translators, strict=True):
            found = [each.text for each in translator.translate(texts, beams=beams)]
            first = first or found
            bleu = BLEU().corpus_score(found, [references]).score
            same = sum(map(str.__eq__, first, found))
            print(f"{beams} beams, {' '.join(set_up)}: BLEU {bleu:.2f}, {same} same", flush=True)


def first_line(model: Path, engine: str, clock: str) -> tuple[float, float]:
    """The seconds until the command answers a line, and its megabytes then."""
    command = [sys.executable, "-m", "seqloom", "translate", os.fspath(model), "--engine", engine]
    start, pipes = time.perf_counter(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen(command, text=True, **pipes) as process:
        print("A dog runs on the beach.", file=process.stdin, flush=True)
        assert process.stdout.readline()
        taken = time.perf_counter() - start if clock == "wall" else sum(process.cpu_times()[:2])
        return taken, process.memory_info().rss / 1e6


def start(options: argparse.Namespace) -> None:
    Translator(options.model, device="cpu")  # fills the cache
    for engine in options.engines:
        runs = [first_line(options.model, engine, options.clock) for _ in range(options.rounds)]
        taken, megabytes = map(statistics.median, zip(*runs, strict=True))
        print(f"{engine}: the first line after {taken:.2f} s, with {megabytes:.0f} MB", flush=True)


def main() -> None:
    jobs = {"start": start, "speed": speed, "agreement": agreement}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--only", choices=jobs, nargs="+", default=jobs)
    parser.add_argument("--engines", nargs="+", default=["auto", "torch"])
    parser.add_argument("--precision", default="auto", help="for the speed")
    parser.add_argument("--bare", choices=TYPES, nargs="+", default=TYPES, help="types to try")
    parser.add_argument("--sentences", type=int, default=1000)
    parser.add_argument("--beams", type=int, nargs="+", default=[1, 5], help="for the agreement")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clock", choices=CLOCKS, default="wall", help="cpu suits one busy core")
    options = parser.parse_args()
    for name in options.only:
        jobs[name](options)


if __name__ == "__main__":
    main()
