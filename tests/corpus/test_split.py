import random

import pytest
from datasets import Dataset

from seqloom.corpus import digests, split


def reference_split(sources, seed, most):
    """A simple version of the split. Resuming an unfinished run depends on this exact draw."""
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
def test_the_split_equals_the_reference(seed, monkeypatch):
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
    held = reference_split(sources, seed, most)
    assert validation["line"][:] == held
    assert training["line"][:] == [row for row in range(len(sources)) if row not in held]


@pytest.mark.parametrize("seed", range(5))
def test_held_out_pairs_share_no_source_and_none_is_lost(seed):
    rng = random.Random(seed)
    sources = [str(rng.randrange(150)) for _ in range(400)]
    training, validation = split.hold_out(
        Dataset.from_dict({"line": range(400), "source": sources}), seed
    )
    assert not set(training["source"]) & set(validation["source"])
    assert sorted([*training["line"], *validation["line"]]) == list(range(400))
    assert len(validation) == 20
