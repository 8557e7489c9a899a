"""A trained tokenizer learns a corpus's characters, and its model gets embeddings for them."""

import random

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoTokenizer

from seqloom.training.alphabet import add_missing_characters, initial_mixtures, similar_tokens
from seqloom.training.vocabulary import add_embeddings
from tests.support.helpers import WORDS, random_model

NEW = "ÜŊŋő<ж"


def texts(seed, letters):
    """Words of the toy language, each with one of `letters` somewhere."""
    rng = random.Random(seed)

    def word():
        plain = rng.choice(list(WORDS.values()))
        cut = rng.randint(0, len(plain))
        return plain[:cut] + rng.choice(letters) + plain[cut:]

    return [" ".join(word() for _ in range(3)) for _ in range(30)]


@pytest.mark.parametrize("family", ["t5", "nllb", "m2m100", "marian"])
def test_new_characters_come_back_and_other_text_keeps_its_ids(family, stock_model, tmp_path):
    before, tokenizer = (AutoTokenizer.from_pretrained(stock_model(family)) for _ in range(2))
    old, unseen = texts(0, [""]), texts(1, NEW)
    assert before.batch_decode(before(unseen).input_ids, skip_special_tokens=True) != unseen

    new = add_missing_characters(tokenizer, texts(2, NEW))
    assert set(new) == set(NEW)
    assert min(new.values()) > max(*before.get_vocab().values(), *before("").input_ids)
    tokenizer.save_pretrained(tmp_path)
    for each in (tokenizer, AutoTokenizer.from_pretrained(tmp_path)):
        assert each(old).input_ids == before(old).input_ids
        assert each.get_vocab().items() >= (before.get_vocab() | new).items()
        assert each.batch_decode(each(unseen).input_ids, skip_special_tokens=True) == unseen


def test_a_tokenizer_of_bytes_lacks_nothing(tokenizer):
    assert add_missing_characters(tokenizer, [NEW]) == {}


def test_a_character_starts_from_those_like_it(stock_model):
    tokenizer = AutoTokenizer.from_pretrained(stock_model("t5"))
    new = add_missing_characters(tokenizer, ["Ü ő <"])
    u, o = tokenizer.convert_tokens_to_ids(["ü", "o"])
    assert similar_tokens(new, tokenizer) == {new["Ü"]: {u: 1}, new["ő"]: {o: 1}, new["<"]: {}}
    mixtures, unknown = initial_mixtures(new, tokenizer), tokenizer.unk_token_id
    assert mixtures[new["ő"]] == {o: 0.5, unknown: 0.5}


@pytest.mark.parametrize("form", [{}, {"tie_word_embeddings": False, "output_bias": True}])
def test_new_embeddings_leave_the_old_ones_alone(form):
    old, model = random_model(**form).state_dict(), random_model(**form)
    add_embeddings(model, {40: {5: 1, 6: -1}, 41: {}}, noise=0)
    assert model.config.vocab_size == 42
    for name, weight in model.state_dict().items():
        if "embed_tokens" in name or "lm_head" in name:
            rows = torch.stack([old[name][5] - old[name][6], old[name].mean(0)])
            assert_close(weight, torch.cat([old[name], rows]))
        else:
            assert weight.equal(old[name])
