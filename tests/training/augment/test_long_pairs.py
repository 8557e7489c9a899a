"""Paragraphs are aligned as by the rule written out, and their samples have a bound."""

import random

import pytest
from datasets import Dataset

from seqloom.training.augment.sampling import bounded_sample, sample_pairs
from seqloom.training.augment.word_alignment import Lexicon, Link, _places
from tests.support.helpers import word_pairs


def links_one_by_one(lexicon, source, target):
    """Stored runs were augmented with these links, so they must not change."""
    in_target, candidates = _places(target), []
    for word, places in _places(source).items():
        for partner, dice in ({word: 0.5} | lexicon._partners.get(word, {})).items():
            for here in places[:4]:
                for there in in_target.get(partner, [])[:4]:
                    distance = abs(here.start / len(source) - there.start / len(target))
                    length = min(len(here), 3) + min(len(there), 3)
                    score = dice * (1 - distance / 4 + length / 20)
                    candidates.append((score, Link(here, there, lexicon._counts[word])))
    links = []
    for _, link in sorted(candidates, key=lambda candidate: -candidate[0]):
        if not any({*a} & {*b} for other in links for a, b in zip(link[:2], other, strict=False)):
            links.append(link)
    return sorted(links, key=lambda link: link.source.start)


@pytest.mark.parametrize("unspaced", [False, True])
@pytest.mark.parametrize("sentences", [1, 3, 12])
def test_links_are_those_of_the_greedy_rule(sentences, unspaced):
    rng, short = random.Random(0), word_pairs(200)
    if unspaced:
        short = [(s, "".join(chr(0x4E00 + ord(c)) for c in t[::2])) for s, t in short]
    pairs = [tuple(map(". ".join, zip(*rng.sample(short, sentences), strict=True))) for _ in short]
    lexicon = Lexicon(iter(pairs))
    for pair in [*pairs[:4], ("Ada", "Bob"), ("", "..."), ("Ada Ada", "Ada Ada")]:
        expected = links_one_by_one(lexicon, *pair)
        assert lexicon.links(*pair) == expected
        assert lexicon.has_links(*pair) == bool(expected)
    assert lexicon.links(*pairs[0])


@pytest.mark.parametrize(("length", "expected"), [(150, 2000), (1000, 600), (5000, 300)])
def test_only_a_sample_of_paragraphs_is_cut_short(length, expected):
    texts = [f"{number:{length}}" for number in range(2000)]
    pairs = Dataset.from_dict({"source": texts, "target": texts})
    assert list(bounded_sample(pairs, 2000)) == list(sample_pairs(pairs, expected))
