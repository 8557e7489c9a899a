"""Measures the lookups of a translation memory's index: CPU time, and agreement with brute force.

The entries are the sources of a corpus. More are made from those, each the start of one joined to
the end of another, so a large memory is full of near matches. The queries are held-out sources.
"""

import argparse
import random
import time

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from seqloom import read_pairs
from seqloom.memory.index import MatchIndex, words_and_marks


def grown(sources: list[str], size: int, rng: random.Random) -> list[str]:
    entries, words = sources[:size], [source.split() for source in sources]
    while len(entries) < size:
        first, second = rng.choices(words, k=2)
        share = rng.uniform(0.2, 0.8)
        joined = first[: round(share * len(first))] + second[int(share * len(second)) :]
        entries.append(" ".join(joined))
    return entries


def true_similarities(entries: list[str], queries: list[str]) -> list[float]:
    codes: dict[str, str] = {}

    def coded(text: str) -> str:
        return "".join(codes.setdefault(word, chr(len(codes))) for word in words_and_marks(text))

    choices, scorer = list(map(coded, entries)), Levenshtein.normalized_similarity
    return [extractOne(coded(query), choices, scorer=scorer)[1] for query in queries]


def row(entries: list[str], queries: list[str]) -> str:
    start = time.process_time()
    index = MatchIndex(entries)
    building, times, found = time.process_time() - start, [], []
    for query in queries:
        start = time.process_time()
        match = index.nearest(query)
        times.append(1000 * (time.process_time() - start))
        found.append(match[1] if match else 0.0)
    truth = np.array(true_similarities(entries, queries))
    near = truth >= 0.7 - 1e-9
    right = np.isclose(found, truth)[near].sum()
    return (
        f"| {len(entries):,} | {building:.1f} s | {np.mean(times):.2f} ms "
        f"| {np.percentile(times, 95):.2f} ms | {right} of {near.sum()} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="a corpus: FILE [TARGET_FILE]")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--queries", type=int, default=300)
    options, rng = parser.parse_args(), random.Random(0)
    sources = list(dict.fromkeys(read_pairs(*options.files)["source"][:]))
    rng.shuffle(sources)
    queries, sources = sources[: options.queries], sources[options.queries :]
    print("| entries | building | mean lookup | 95th percentile | true nearest, from 0.7 |")
    print("|---|---|---|---|---|")
    for size in options.sizes:
        print(row(grown(sources, size, rng), queries), flush=True)


if __name__ == "__main__":
    main()
