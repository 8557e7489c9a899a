import random

import pytest

from seqloom.common.text_files import read_lines
from seqloom.corpus.audit.misalignment import Alignment, align
from tests.support.corpora import DATA, invented_sides, needs_data

CLEAN = Alignment([], [])


def assert_misaligned(sides, expected, within=10):
    found = align(*sides).slips
    assert [each.offset for each in found] == [offset for _, offset in expected]
    assert [each.line for each in found] == pytest.approx([n for n, _ in expected], abs=within)


def sorted_short_sides(seed):
    """As in Tatoeba, lengths tell nothing, and a line begins like its neighbours."""
    pairs = zip(*invented_sides(1500, seed, words=(4, 5), chinese=True), strict=True)
    in_order = sorted(pairs, key=lambda pair: (len(pair[0]), pair[0]))
    return [list(side) for side in zip(*in_order, strict=True)]


@pytest.mark.parametrize("seed", range(6))
def test_lost_lines_are_found_on_either_side(seed):
    rng = random.Random(seed)
    sides = sorted_short_sides(seed) if seed < 2 else invented_sides(600, seed)
    assert align(*sides) == CLEAN
    side, row, count = seed % 2, rng.randrange(500), [1, 1, 1, 2, 7, 60][seed]
    del sides[side][row : row + count]
    assert_misaligned(sides, [(row + 1, -count if side else count)])


@pytest.mark.parametrize("line", [1, 2, 297, 300])
def test_a_line_lost_at_either_end(line):
    sources, targets = invented_sides(300)
    del targets[line - 1]
    assert_misaligned((sources, targets), [(line, -1)], within=1)


def test_several_misalignments_and_the_return_to_alignment():
    sources, targets = invented_sides(900)
    del sources[700:703], targets[400:402], targets[100]
    assert_misaligned((sources, targets), [(101, -1), (401, -3), (698, 0)], within=3)


def test_hundreds_of_lost_lines():
    sources, targets = invented_sides(2500)
    del sources[200:1400]
    assert_misaligned((sources, targets), [(201, 1200)])  # which the difference in length suggests
    sources, targets = invented_sides(1500)
    del sources[-300:], targets[500:800]
    assert_misaligned((sources, targets), [(501, -300)])


def test_lengths_suffice_where_no_word_comes_twice():
    rng = random.Random(0)
    lengths = [rng.randint(10, 120) for _ in range(600)]
    sides = [
        [rng.randbytes(round(n * rng.uniform(0.9, 1.1))).hex() for n in lengths] for _ in range(2)
    ]
    del sides[1][250], sides[0][-1]
    assert_misaligned(sides, [(251, -1)])


@pytest.mark.parametrize("count", [1, 2, 40, 1000])
def test_unrelated_sides_have_no_misalignment(count):
    sources, targets = invented_sides(count, seed=1)[0], invented_sides(count, seed=2)[1]
    assert align(sources, targets) == Alignment([], [(1, count)])
    assert not align(sources, [*targets, "one more"]).slips


def test_bad_pairs_and_repeats_are_no_misalignment():
    sources, targets = invented_sides(900)
    targets[300:400] = targets[300:400][::-1]
    targets[::3] = random.Random(0).sample(targets, 300)
    sources[600:700], targets[600:700] = sources[600:602] * 50, targets[600:602] * 50
    assert align(sources, targets) == CLEAN


@needs_data
@pytest.mark.parametrize("corpus", ["multi30k/train", "ntrex/newstest2019", "tatoeba"])
def test_real_corpora(corpus):
    if corpus == "tatoeba":
        rows = [line.split("\t") for line in read_lines(DATA / "tatoeba" / "cmn.txt")]
        sides = [[row[side] for row in rows] for side in (1, 0)]
    else:
        sides = [read_lines(DATA / f"{corpus}.{language}") for language in ("en", "de")]
    assert align(*sides) == CLEAN
    sources, targets = (side[:6000] for side in sides)
    del targets[1233]
    assert_misaligned((sources, targets), [(1234, -1)], within=50)
