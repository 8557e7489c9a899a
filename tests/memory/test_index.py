import random

import pytest

from seqloom.memory.index import MatchIndex, words_and_marks


def similarity(first, second):
    """The textbook's edit distance, over words that spaces separate."""
    first, second = first.split(), second.split()
    row = list(range(len(second) + 1))
    for i, word in enumerate(first, 1):
        above, row = row, [i]
        for j, other in enumerate(second):
            row.append(min(above[j] + (word != other), above[j + 1] + 1, row[j] + 1))
    longer = max(len(first), len(second))
    return (longer - row[-1]) / longer


@pytest.mark.parametrize(("seed", "vocabulary"), [(0, 4), (1, 30), (2, 3000)])
def test_the_index_agrees_with_brute_force(seed, vocabulary):
    rng = random.Random(seed)

    def words(count):
        return [str(int(vocabulary * rng.random() ** 2)) for _ in range(count)]

    def edited(text):
        kept = text.split()
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(kept) + 1)
            kept[at : at + rng.randrange(2)] = rng.choice([[], words(1), ["unknown"]])
        return " ".join(kept or ["new"])

    sources = [" ".join(words(rng.randint(1, 12))) for _ in range(200)]
    sources += [edited(text).replace("unknown", "7") for text in rng.choices(sources, k=100)]
    index = MatchIndex(sources)
    for text in map(edited, rng.choices(sources, k=40)):
        scored = [(similarity(text, source), row) for row, source in enumerate(sources)]
        for skip in (False, True):
            best, row = max(each for each in scored if not (skip and sources[each[1]] == text))
            for least in (0, 0.5, 0.7, 1):
                assert index.nearest(text, least, skip) == ((row, best) if best >= least else None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Can't open 12 files.", ["can", "'", "t", "open", "12", "files", "."]),
        ("Gro\u0308ße", ["größe"]),
        ("打开PDF文件。", ["打", "开", "pdf", "文", "件", "。"]),
        ("फ़ाइल खोलें", ["फ़ाइल", "खोलें"]),
    ],
)
def test_words_and_marks(text, expected):
    assert words_and_marks(text) == expected


def test_skip_equal_keeps_a_source_that_differs_in_case():
    assert MatchIndex(["open", "Open", "Open"]).nearest("Open", skip_equal=True) == (0, 1.0)


def test_nothing_is_near_in_an_empty_index_or_to_an_empty_text():
    assert MatchIndex([]).nearest("Open") is None
    assert MatchIndex(["", "Open"]).nearest(" ", least=0) is None
