"""New pairs from aligned words are still right translations."""

import random
from itertools import count

import pytest
from datasets import Dataset

from seqloom.training.augment.collator import with_augmentation
from seqloom.training.augment.recombination import Recombination, uncrossed
from seqloom.training.augment.statistical_alignment import align
from seqloom.training.directions import add_tags
from seqloom.training.little_data import LittleData
from seqloom.training.tokenizer import train_tokenizer
from tests.support.helpers import small_config


def language(seed, letters):
    rng = random.Random(seed)
    return ["".join(rng.choices(letters, k=6)) for _ in range(60)]


SOURCE = language(0, "abcdefgh")
TARGETS = {"xx": language(1, "ijklmnop"), "yy": language(2, "qrstuvwx")}


def corpus(target="xx", size=200):
    """Word for word, with the first two words swapped."""
    rng = random.Random(0)
    for _ in range(size):
        first, second, *rest = words = rng.sample(range(60), rng.randint(5, 12))
        order = [second, first, *rest]
        yield " ".join(SOURCE[n] for n in words), " ".join(TARGETS[target][n] for n in order)


@pytest.fixture(scope="module")
def bpe():
    rows = [{"source": s, "target": t} for name in TARGETS for s, t in corpus(name)]
    tokenizer = train_tokenizer(Dataset.from_list(rows), 500, 256)
    add_tags(tokenizer, ["yy"])
    return tokenizer


def encoded(pairs, tokenizer, prefix=""):
    return [
        {"input_ids": tokenizer(prefix + s)["input_ids"], "labels": tokenizer(t)["input_ids"]}
        for s, t in pairs
    ]


def texts(row, tokenizer):
    return [tokenizer.decode(row[side][:-1]).split() for side in ("input_ids", "labels")]


def is_translation(source, target, dictionary):
    return sorted(dictionary.get(word, word) for word in source) == sorted(target)


def test_the_aligner_finds_words_that_change_places():
    pairs = [(source.split(), target.split()) for source, target in corpus()]
    for (source, _), links in zip(pairs, align(pairs), strict=True):
        assert links == [(0, 1), (1, 0), *((n, n) for n in range(2, len(source)))]


def test_spelling_aligns_a_word_that_occurs_once():
    source, target = "di dekat restoran modern itu ya", "near that modern restaurant by us"
    links, none = align([(source.split(), target.split()), ([], ["a"])])
    assert {(2, 3), (3, 2)} <= set(links)
    assert none == []


def test_a_link_is_uncrossed_if_all_others_keep_to_their_side():
    rng = random.Random(0)
    for _ in range(200):
        links = list(enumerate(sorted(range(8), key=lambda n: n + 3 * rng.random())))
        expected = [(i, j) for i, j in links if all((a < i) == (b < j) for a, b in links)]
        assert uncrossed(links) == expected


@pytest.mark.parametrize(("substitution", "cropping"), [(1, 0), (0, 1), (1, 1)])
def test_new_pairs_are_translations_and_differ_in_each_epoch(substitution, cropping, bpe):
    examples, epochs = encoded(corpus(), bpe), iter([0, 1, 2, 3, 4, 5, 0])
    entries = dict(zip(language(3, "wxyz"), language(4, "qrst"), strict=True))
    word_list = encoded(entries.items(), bpe)
    augment = Recombination(examples, word_list, bpe, 256, substitution, cropping, epochs.__next__)
    *batches, again = (augment(examples[:20]) for _ in range(7))
    assert again == batches[0] != batches[1]
    dictionary = dict(zip(SOURCE, TARGETS["xx"], strict=True)) | entries
    rows = [row for batch in batches for row in batch]
    assert all(is_translation(*texts(row, bpe), dictionary) for row in rows)
    assert sum(row not in examples for row in rows) > 0.7 * len(rows)
    assert any(entries.keys() & texts(row, bpe)[0] for row in rows) == bool(substitution)
    assert (len(rows) > 6 * 20) == bool(cropping)


def test_a_word_list_gives_only_new_words_and_their_first_translation(bpe):
    examples = encoded(corpus(size=60), bpe)
    entries = [(word, "yyy") for word in SOURCE] + [("zzz", "yzy"), ("zzz", "yyy")]
    augment = Recombination(examples, encoded(entries, bpe), bpe, 256, 1, 0, count().__next__)
    written = {word for _ in range(20) for row in augment(examples) for word in texts(row, bpe)[1]}
    assert written & {"yyy", "yzy"} == {"yzy"}


def test_no_row_grows_past_the_limit(bpe):
    examples = encoded(corpus(), bpe)
    limit = max(len(ids) for row in examples for ids in row.values())
    long_words = encoded([("z" * n, "y" * n) for n in range(30, 400)], bpe)
    rows = Recombination(examples, long_words, bpe, limit, 1, 0, int)(examples)
    assert max(len(ids) for row in rows for ids in row.values()) <= limit


def test_each_direction_keeps_its_tag_and_its_language(bpe):
    rows = []
    for number, (name, prefix) in enumerate({"xx": "", "yy": ">>yy<< "}.items()):
        pairs = list(corpus(name))
        for line, (pair, ids) in enumerate(zip(pairs, encoded(pairs, bpe, prefix), strict=True)):
            rows.append(ids | {"direction": number, "line": line, "source": pair[0]})
    config = small_config(max_position_embeddings=256)
    augment = with_augmentation(list, config, bpe, Dataset.from_list(rows), LittleData(1, 1), int)
    tag, seen = bpe.convert_tokens_to_ids(">>yy<<"), set()
    for row in augment(rows[190:210]):
        is_tagged = row["input_ids"][0] == tag
        seen.add(name := "yy" if is_tagged else "xx")
        pair = texts(row | {"input_ids": row["input_ids"][is_tagged:]}, bpe)
        assert is_translation(*pair, dict(zip(SOURCE, TARGETS[name], strict=True)))
    assert seen == {"xx", "yy"}
