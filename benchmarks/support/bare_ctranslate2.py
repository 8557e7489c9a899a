"""The speed of bare CTranslate2 at its best setting: from tokens to tokens, with no text handling.

    with BareCTranslate2("my-model", texts) as bare:
        print(bare.best(beams=5, batch=32))

Each setting runs in a process of its own, because idle threads of another would slow it down.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import ctranslate2

CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
TYPES = ("int8", "float32")
_PATIENCE, _START_SECONDS = 2, 5  # a setting is given up if it takes this much longer than the best


@dataclass(frozen=True)
class Setting:
    compute_type: str
    workers: int
    threads: int
    batch: int  # for one worker

    def __str__(self) -> str:
        return f"{self.compute_type}, {self.workers} × {self.threads}"


@dataclass(frozen=True)
class Speed:
    setting: Setting
    seconds: float
    tokens: int  # that were written, with the end tokens

    @property
    def tokens_per_second(self) -> float:
        return self.tokens / self.seconds


class BareCTranslate2:
    """Exports a seqloom model of one direction, and times it on `texts`."""

    def __init__(self, model: str | Path, texts: Sequence[str], clock: str = "wall") -> None:
        from transformers import AutoTokenizer

        import seqloom

        self._scratch, self._clock = tempfile.TemporaryDirectory(), clock
        self.folder = seqloom.convert(model, self._scratch.name, to="ctranslate2").output
        settings = json.loads((self.folder / "seqloom.json").read_bytes())
        tokenizer, prefix = (
            AutoTokenizer.from_pretrained(model),
            settings["config"]["source_prefix"],
        )
        rows = tokenizer([prefix + text for text in texts]).input_ids
        self._sources = [tokenizer.convert_ids_to_tokens(ids) for ids in rows]
        self._longest = settings["generation"].get("max_length", 257) - 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def best(
        self, beams: int, batch: int = 32, count: int | None = None, types: Sequence[str] = TYPES
    ) -> Speed:
        """The fastest of all settings, on the first `count` texts."""
        found, timeout = [], None
        for setting in settings_for(batch, types):
            start = time.perf_counter()
            with suppress(subprocess.TimeoutExpired):
                found.append(self.time(setting, beams, count, timeout))
                timeout = timeout or _START_SECONDS + _PATIENCE * (time.perf_counter() - start)
        return min(found, key=lambda speed: speed.seconds)

    def time(
        self, setting: Setting, beams: int, count: int | None = None, timeout: float | None = None
    ) -> Speed:
        # CTranslate2's own rounding can overflow, and a wrong translation has another length.
        folder = self.folder / "int8" if setting.compute_type == "int8" else self.folder
        job = {"folder": str(folder), "setting": asdict(setting), "clock": self._clock}
        job |= {"sources": self._sources[:count], "beams": beams, "longest": self._longest}
        command, given = [sys.executable, "-P", __file__], json.dumps(job)
        return Speed(
            setting,
            *json.loads(subprocess.check_output(command, input=given, text=True, timeout=timeout)),
        )


def settings_for(batch: int, types: Sequence[str] = TYPES) -> Iterator[Setting]:
    """Each compute type, with the cores as workers or as threads. Workers may share a batch."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for threads in (n for n in range(1, cores + 1) if cores % n == 0):
        workers = cores // threads
        for size in sorted({batch, batch if batch == 1 else max(2, batch // workers)}):
            for compute_type in types:
                yield Setting(compute_type, workers, threads, size)


def _run(
    folder: str, setting: dict, clock: str, sources: list[list[str]], beams: int, longest: int
) -> tuple[float, int]:
    """At batch 1, each sentence waits for the one before it. Otherwise all are given at once."""
    chosen = Setting(**setting)
    translator = ctranslate2.Translator(
        folder,
        compute_type=chosen.compute_type,
        inter_threads=chosen.workers,
        intra_threads=chosen.threads,
    )
    options = {"beam_size": beams, "max_batch_size": chosen.batch, "max_decoding_length": longest}
    translator.translate_batch(sources[: chosen.workers], beam_size=beams, max_batch_size=1)
    calls = [[source] for source in sources] if chosen.batch == 1 else [sources]
    start = CLOCKS[clock]()
    results = [each for call in calls for each in translator.translate_batch(call, **options)]
    return CLOCKS[clock]() - start, sum(len(each.hypotheses[0]) + 1 for each in results)


if __name__ == "__main__":
    print(json.dumps(_run(**json.load(sys.stdin))))
