"""The public corpora as flags for `seqloom train` and `seqloom evaluate`.

DATA holds multi30k/ and tatoeba/cmn.txt; docs/results.md says where they come from.
"""

import random
from dataclasses import dataclass
from functools import partial
from pathlib import Path

Flags = list[str | Path]


@dataclass(frozen=True)
class Corpus:
    title: str
    training: Flags
    test: Flags


def multi30k_files(data: Path, part: str) -> list[Path]:
    return [data / "multi30k" / f"{part}.tok.{language}" for language in ("en", "de")]


def multi30k(data: Path, scratch: Path, pairs: int | None = None) -> Corpus:
    title, files = "Multi30k, English to German", multi30k_files(data, "train")
    if pairs:
        for file in files:
            lines = file.read_bytes().splitlines(keepends=True)
            (scratch / file.name).write_bytes(b"".join(random.Random(0).sample(lines, pairs)))
        title, files = f"{title}, {pairs:,} pairs", [scratch / file.name for file in files]
    training = [*files, "--valid", *multi30k_files(data, "val")]
    return Corpus(title, training, [*multi30k_files(data, "test2016"), "--tokenize", "none"])


def tatoeba(data: Path, scratch: Path, source: int) -> Corpus:
    """The corpus has no test set, so the pairs of 1,000 source sentences are set aside."""
    lines = (data / "tatoeba" / "cmn.txt").read_bytes().splitlines(keepends=True)
    sources = [line.split(b"\t")[source - 1] for line in lines]
    tested = set(random.Random(0).sample(sorted(set(sources)), 1000))
    for name, wanted in (("train.tsv", False), ("test.tsv", True)):
        part = (line for line, s in zip(lines, sources, strict=True) if (s in tested) == wanted)
        (scratch / name).write_bytes(b"".join(part))
    columns = ["--source", str(source), "--target", str(3 - source)]
    title = "Tatoeba, " + ("English to Chinese" if source == 1 else "Chinese to English")
    return Corpus(title, [scratch / "train.tsv", *columns], [scratch / "test.tsv", *columns])


CORPORA = {
    "multi30k": multi30k,
    "multi30k-3000": partial(multi30k, pairs=3000),
    "tatoeba-zh-en": partial(tatoeba, source=2),
    "tatoeba-en-zh": partial(tatoeba, source=1),
}
