"""Corpora with the statistics of real text: invented ones, and the shared ones if they are here."""

import random
from pathlib import Path

import pytest

DATA = Path(__file__).parents[3] / "shared" / "data"

needs_data = pytest.mark.skipif(not DATA.exists(), reason="../shared/data is absent")


def invented_sides(count, seed=0, words=(3, 14), chinese=False):
    """Sources and targets in two invented languages, whose words follow Zipf's law."""
    rng = random.Random(seed)

    def vocabulary(letters, lengths):
        return ["".join(rng.choices(letters, k=rng.randint(*lengths))) for _ in range(300)]

    ours = vocabulary("abcdefghiklmnoprstu", (2, 8))
    signs = [chr(0x4E00 + n) for n in range(400)]
    theirs = vocabulary(signs, (1, 2)) if chinese else vocabulary("абвгдежзиклмнопрсту", (2, 8))
    weights, sources, targets = [1 / rank for rank in range(1, 301)], [], []
    for _ in range(count):
        meaning = rng.choices(range(300), weights, k=rng.randint(*words))
        sources.append(" ".join(ours[n] for n in meaning))
        # A free translation, in which one word in five is a random one.
        meaning = [n if rng.random() < 0.8 else rng.randrange(300) for n in reversed(meaning)]
        targets.append(("" if chinese else " ").join(theirs[n] for n in meaning))
    return sources, targets


def write_lines(path, texts):
    path.write_text("".join(f"{text}\n" for text in texts), "utf-8")
    return path
