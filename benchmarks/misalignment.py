"""How well `seqloom check` finds lost lines, and how often it gives a false alarm.

    python benchmarks/misalignment.py DATA [--trials 20]

DATA holds multi30k/, ntrex/, tatoeba/ and tico19/; docs/checking.md says where they come from.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from seqloom.common.text_files import read_lines
from seqloom.corpus.audit.misalignment import align
from seqloom.corpus.read import read_pairs

Pairs = list[tuple[str, str]]

LINES = 6000
NEAR = 50
# How many lines each loss takes, and whether the longer side is then cut to the other's length.
DAMAGE = {
    "1 line": ([1], False),
    "1 line, even": ([1], True),
    "3 lines, even": ([3], True),
    "40 lines": ([40], False),
    "3 deletions, even": ([1, 1, 1], True),
}


def corpora(data: Path) -> Iterator[tuple[str, Pairs]]:
    def aligned(stem: str) -> Pairs:
        return list(zip(*(read_lines(data / f"{stem}.{to}") for to in ("en", "de")), strict=True))

    def table(name: str, source: str, target: str) -> Pairs:
        pairs = read_pairs(data / name, source=source, target=target)
        return list(zip(pairs["source"][:], pairs["target"][:], strict=True))

    multi30k = aligned("multi30k/train")
    yield "Multi30k", multi30k
    yield "Multi30k, sorted by alphabet", sorted(multi30k)
    yield "Multi30k, sorted by length", sorted(multi30k, key=lambda pair: len(pair[0] + pair[1]))
    yield "NTREX", aligned("ntrex/newstest2019")
    yield "Tatoeba, English to Chinese", table("tatoeba/cmn.txt", "1", "2")
    yield "Tatoeba, Chinese to English", table("tatoeba/cmn.txt", "2", "1")
    yield "TICO-19", table("tico19/tico19.en-zh.tmx", "en", "zh")


def excerpt(pairs: Pairs, lines: int, rng: random.Random) -> list[list[str]]:
    start = rng.randrange(max(1, len(pairs) - lines))
    return [list(side) for side in zip(*pairs[start : start + lines], strict=True)]


def miss(pairs: Pairs, losses: list[int], even: bool, rng: random.Random) -> float:
    """How many lines the worst report is from its loss; infinite if one is missing or extra."""
    sides = excerpt(pairs, LINES, rng)
    share = (len(sides[0]) - sum(losses)) // len(losses)
    places = [n * share + rng.randrange(share) for n in range(len(losses))]
    for place, count in zip(places, losses, strict=True):
        del rng.choice(sides)[place : place + count]
    if even:
        sides = [side[: min(map(len, sides))] for side in sides]
    found = align(*sides).slips
    if len(found) != len(places):
        return float("inf")
    return max(abs(slip.line - 1 - place) for slip, place in zip(found, places, strict=True))


def false_alarms(pairs: Pairs, trials: int, rng: random.Random) -> int:
    """On the whole corpus, and on excerpts with none, a third or all of their targets shuffled."""
    alarms = bool(align(*zip(*pairs, strict=True)).slips)
    for trial in range(3 * trials):
        sources, targets = excerpt(pairs, round(20 * (LINES / 20) ** rng.random()), rng)
        rows = rng.sample(range(len(targets)), round(len(targets) * (0, 1 / 3, 1)[trial % 3]))
        for row, text in zip(sorted(rows), [targets[row] for row in rows], strict=True):
            targets[row] = text
        alarms += bool(align(sources, targets).slips)
    return int(alarms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    titles = ["corpus", *DAMAGE, "median and worst distance", "false alarms"]
    print("| " + " | ".join(titles) + " |\n" + "|---" * len(titles) + "|")
    for name, pairs in corpora(options.data):
        rng, trials = random.Random(f"{name} {options.seed}"), options.trials
        misses = [[miss(pairs, *damage, rng) for _ in range(trials)] for damage in DAMAGE.values()]
        hits = [[distance for distance in some if distance <= NEAR] for some in misses]
        distances = sorted(distance for some in hits for distance in some)
        cells = [name, *(f"{len(some)}/{trials}" for some in hits)]
        cells += [f"{distances[len(distances) // 2]}, {distances[-1]}"]
        cells += [f"{false_alarms(pairs, trials, rng)}/{3 * trials + 1}"]
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
