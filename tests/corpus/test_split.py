import random

import pytest
from datasets import Dataset

from seqloom.corpus import digests, split


def plain_formula(sources, seed, most):
    """The split that unfinished runs were started with."""
    rows_by_source = {}
    for row, source in enumerate(sources):
        rows_by_source.setdefault(source.strip(), []).append(row)
    groups = list(rows_by_source.values())
    random.Random(seed).shuffle(groups)
    wanted, held = max(1, min(most, round(0.05 * len(sources)))), []
    for group in groups:
        if len(held) + len(group) <= wanted:
            held += group
    return sorted(held or min(groups, key=len))


@pytest.mark.parametrize("seed", range(40))
def test_the_split_is_the_plain_formulas(seed, monkeypatch):
    rng = random.Random(seed)
    count, kinds, most = (
        rng.choice([0, 9, 60, 700]),
        rng.choice([2, 8, 50, 9999]),
        rng.choice([9, 999]),
    )
    monkeypatch.setattr(digests, "BATCH", 64)
    monkeypatch.setattr(split, "MOST_PAIRS", most)
    spaces = ["", "", " ", "\u3000"]
    sources = [f"{rng.choice(spaces)}é{rng.randrange(kinds)}" for _ in range(count)] + ["é0", "é1"]
    pairs = Dataset.from_dict({"line": range(len(sources)), "source": sources})
    training, validation = split.hold_out(pairs, seed)
    held = plain_formula(sources, seed, most)
    assert validation["line"][:] == held
    assert training["line"][:] == [row for row in range(len(sources)) if row not in held]
