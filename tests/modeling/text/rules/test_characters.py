import unicodedata

import pytest

from seqloom.modeling.text.rules.case import casing, upper_case
from seqloom.modeling.text.rules.characters import normalize_characters
from seqloom.modeling.text.tokens import Tokens
from seqloom.training.augment.corpus_statistics import record_statistics
from seqloom.training.tokenizer import train_tokenizer
from tests.support.helpers import small_config
from tests.support.toy_translator import as_dataset


@pytest.mark.parametrize(
    ("in_corpus", "typed"),
    [
        ("It's a café...", "It’s a\xa0cafe\u0301…"),
        ("It’s a café…", "It's a cafe\u0301..."),
        (unicodedata.normalize("NFD", "Việt 한국"), "Việt 한국"),
        ("Quoi\xa0?", None),
        ("می\u200cخواهم", None),
        ("ខ្ញុំ\u200bទៅ", None),
        ("হ\u09df", None),  # a letter that both NFC and NFD would take apart
        ("你好，你呢？", "你好, 你呢?"),
    ],
)
def test_text_is_spelled_as_the_corpus_spells_it(in_corpus, typed):
    pairs = as_dataset([(in_corpus, "x")] * 5)
    tokenizer = train_tokenizer(pairs, 300, 64)
    record_statistics(tokenizer, pairs, small_config(), fresh=True)
    for text in (in_corpus, typed or in_corpus):
        assert normalize_characters(text, Tokens(tokenizer).statistics) == in_corpus


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DIE STRAßE 7", "upper"),
        ("ПРИВЕТ, МИР", "upper"),
        ("A Man in a Blue Shirt", "title"),
        ("A man visits New York", "sentence"),
        ("a man visits Paris", "lower"),
        ("你好 42", None),
        ("I", None),
    ],
)
def test_casing(text, expected):
    assert casing(text) == expected


def test_capitals_lose_no_letter():
    assert [upper_case(text, text) for text in ("weiß ist", "ılık bir")] == ["WEIẞ IST", "ILIK BİR"]
