import random
import re

import pytest

from seqloom.configuration import TEXT_RULES
from seqloom.modeling.text.settings import ALL_RULES
from seqloom.training.augment.text_settings import infer_text_settings
from tests.support.helpers import small_config
from tests.support.toy_translator import as_dataset, sentence_pairs

PAIRS = sentence_pairs(200)
SOURCES = [source for source, _ in PAIRS]
CYRILLIC = str.maketrans("abcdefghiklmnorstuwz", "абцдефгхиклмнорстувз")


def rules(tokenizer, pairs, **options):
    config = small_config()
    infer_text_settings(config, tokenizer, as_dataset(pairs), True, None, **options)
    return config.text_rules


def with_extra(source, target):
    """Puts a text that depends on the row into each side."""
    rng = random.Random(0)
    extras = ["".join(rng.choices("abcdefgh", k=6)) for _ in PAIRS]
    return [
        (f"{s[:-1]} {source(x)}.", f"{t[:-1]} {target(x)}.")
        for (s, t), x in zip(PAIRS, extras, strict=True)
    ]


@pytest.mark.parametrize(
    "spoil",
    [
        str.lower,
        str.upper,
        lambda s: s[:-1],
        lambda s: s.replace("ee", "e"),
        lambda s: s.replace("é", "e"),
    ],
    ids=["truecasing", "from capitals", "punctuation", "spelling", "accents"],
)
def test_a_task_that_corrects_its_source_gets_no_rule(tokenizer, spoil):
    assert rules(tokenizer, [(spoil(source), source) for source in SOURCES]) == []


def test_pronunciation_and_summaries_get_only_the_unicode_rule(tokenizer):
    words = [re.sub(r"\W", "", source.lower()) for source in SOURCES]
    assert rules(tokenizer, [(w, " ".join(w.translate(CYRILLIC))) for w in words]) == ["unicode"]
    summaries = [(" ".join(SOURCES[n : n + 5]), PAIRS[n][1]) for n in range(100)]
    assert rules(tokenizer, summaries) == ["unicode"]


@pytest.mark.parametrize(
    ("pairs", "left_out"),
    [
        (PAIRS, None),
        ([(s, t.lower()) for s, t in PAIRS], "case"),
        ([(s[:-1], t) for s, t in PAIRS], "punctuation"),
        (with_extra(lambda x: int(x, 18), lambda _: "viele"), "numbers"),
        (with_extra(str.title, lambda x: x.translate(CYRILLIC).title()), "names"),
        (with_extra(lambda x: f"{x}_id", lambda _: "Kennung"), "identifiers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_translator_gets_each_rule_that_its_pairs_follow(tokenizer, pairs, left_out):
    assert rules(tokenizer, pairs) == [rule for rule in TEXT_RULES if rule != left_out]


def test_the_user_may_choose_all_rules_or_none(tokenizer):
    assert rules(tokenizer, PAIRS, normalize=False) == []
    assert rules(tokenizer, [(s, s) for s in SOURCES], normalize=True) == list(TEXT_RULES)
    assert ALL_RULES == TEXT_RULES
