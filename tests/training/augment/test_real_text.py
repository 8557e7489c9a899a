import random
import re
from collections import Counter

import pytest

from seqloom.configuration import TEXT_RULES
from seqloom.training.augment.real_text import RealTextCollator
from seqloom.training.augment.word_alignment import Lexicon
from tests.support.toy_translator import DICTIONARY, sentence_corpus, sentence_pairs

PAIRS = sentence_pairs()
LEXICON = Lexicon(PAIRS)


def changed_pairs(rules=TEXT_RULES, typos=False, limit=64):
    tokenizer = sentence_corpus()[1]
    collator = RealTextCollator(rules, typos, LEXICON, tokenizer, limit, list)
    examples = [dict(tokenizer(source, text_target=target)) for source, target in PAIRS]
    batches = [random.Random(seed).sample(examples, 21) for seed in range(150)]
    assert list(map(collator, batches[:20])) == list(map(collator, batches[:20]))
    found = [each for batch in batches for each in collator(batch) if each not in batch]
    assert all(len(ids) <= limit for each in found for ids in each.values())
    return [
        [tokenizer.decode(each[side][:-1]) for side in ("input_ids", "labels")] for each in found
    ]


def units(text):
    return re.findall(r"[\w']+|\S", text.lower())


def test_an_augmented_pair_is_still_a_true_translation():
    found, kinds = changed_pairs(), Counter()
    assert 0.08 < len(found) / (150 * 21) < 0.25
    for source, target in found:
        for here, there in zip(units(source), units(target), strict=True):
            assert there in (DICTIONARY.get(here, here).lower(), here)
        kinds.update(
            kind
            for kind, pattern in {
                "word": r"^\w+$",
                "question": r"\?$",
                "heading": r" \w+$",
                "clauses": ", ",
                "number": r"\d",
                "lower case": r"^[a-z].*\.$",
                "name": r" [A-Z][a-z]",
            }.items()
            if re.search(pattern, source)
        )
    assert len(kinds) == 7


def test_a_typo_changes_the_source_alone():
    targets = {target for _, target in PAIRS}
    found = changed_pairs(["completeness"], typos=True)
    typos = [target for source, target in found if set(units(source)) - {*DICTIONARY, "."}]
    assert len(typos) > 30
    assert set(typos) <= targets


def test_without_a_rule_there_is_none_of_its_augmentation():
    for source, _ in changed_pairs(["completeness"]):
        assert any(source.lower() in whole.lower() for whole, _ in PAIRS)


@pytest.mark.parametrize("limit", [4, 9])
def test_no_augmented_pair_is_over_the_length_limit(limit):
    assert changed_pairs(limit=limit)


def test_the_dictionary_has_each_word_in_its_usual_case():
    entries = dict(LEXICON.entries())
    assert entries.items() <= DICTIONARY.items()
    assert (entries["dog"], entries["red"]) == ("Hund", "rot")
