import random
from copy import deepcopy

from transformers import AutoTokenizer

from seqloom.modeling.text.tokens import Tokens
from seqloom.training.augment.corpus_statistics import record_statistics
from seqloom.training.augment.token_lexicon import learn_token_lexicons
from tests.support.helpers import small_config
from tests.support.toy_translator import as_dataset, sentence_corpus


def test_the_lexicon_finds_each_tokens_counterpart_and_how_often_it_is_there():
    rng, pairs = random.Random(0), []
    for _ in range(3000):
        source = rng.sample(range(10, 160), 5)
        target = [token + 200 for token in source if token != 10 or rng.random() < 0.5]
        pairs.append(([*source, 2], [*reversed(target), 2]))
    translations, origins = learn_token_lexicons(pairs)
    for token in range(10, 160):
        assert (translations[token][0][0], origins[token + 200][0][0]) == (token + 200, token)
    assert all(translations[token][1] > 0.9 for token in range(11, 160))
    assert 0.4 < translations[10][1] < 0.7


def test_the_statistics_survive_saving_twice(tmp_path):
    tokenizer = sentence_corpus()[1]
    expected = Tokens(tokenizer).statistics
    for name in ("first", "second"):
        tokenizer.save_pretrained(tmp_path / name)
        tokenizer = AutoTokenizer.from_pretrained(tmp_path / name)
    assert Tokens(tokenizer).statistics == expected
    assert (expected.scripts, expected.is_unknown("Dog"), expected.is_unknown("cow")) == (
        ["LATIN"],
        False,
        True,
    )


def test_fine_tuning_adds_to_the_base_models_words_but_not_a_copied_name():
    tokenizer, pairs = (
        deepcopy(sentence_corpus()[1]),
        [("A cow sees Ada.", "Eine Kuh sieht Ada.")] * 3,
    )
    record_statistics(tokenizer, as_dataset(pairs), small_config(), fresh=False)
    is_unknown = Tokens(tokenizer).statistics.is_unknown
    assert list(map(is_unknown, ["dog", "cow", "Ada"])) == [False, False, True]


def test_a_pretrained_model_is_not_taken_to_know_only_the_corpus(tokenizer):
    tokenizer, config = deepcopy(tokenizer), small_config(converted_from="t5")
    record_statistics(tokenizer, as_dataset([("A cow.", "Eine Kuh.")] * 3), config, fresh=False)
    assert not Tokens(tokenizer).statistics.is_unknown("parliament")
