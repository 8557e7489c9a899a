import random

import pytest
from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer, GPT2Tokenizer, PreTrainedTokenizerFast

from seqloom import InputError
from seqloom.training.examples import encode_pairs
from seqloom.training.tokenizer import adopt_tokenizer, train_tokenizer, vocabulary_size

FRAGMENTS = [
    *("red", " ", "  ", "\t", "\n", "\r", "\u2028", "\u00a0", "\0", " .", " n't", "▁", "Ġ", "007"),
    *("</s>", "<pad>", "<placeholder_3>", "e\u0301", "é", "ﬁ", "书包", "हिन्दी", "عربي", "👩‍👩‍👧"),
]


def pairs(sources, targets=None):
    lines = range(1, len(sources) + 1)
    return Dataset.from_dict({"line": lines, "source": sources, "target": targets or sources})


def test_any_text_comes_back_exactly_from_a_saved_tokenizer(tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    loaded, rng = AutoTokenizer.from_pretrained(tmp_path), random.Random(0)
    for _ in range(500):
        parts = [*rng.choices(FRAGMENTS, k=5), chr(rng.randrange(0xD800))]
        text = "".join(rng.sample(parts, rng.randrange(7)))
        *ids, last = loaded(text).input_ids
        assert last == loaded.eos_token_id
        assert not set(ids) & set(loaded.all_special_ids)
        assert loaded.decode([0, *ids, last, 1], skip_special_tokens=True) == text


def test_special_ids_are_those_of_the_default_config(tokenizer):
    assert (tokenizer.bos_token_id, tokenizer.pad_token_id, tokenizer.eos_token_id) == (0, 1, 2)
    assert tokenizer.convert_tokens_to_ids("<placeholder_15>") == 18
    assert tokenizer.unk_token is None


def test_words_with_combining_marks_can_be_one_token_and_numbers_cannot():
    learnt = train_tokenizer(pairs(["हिन्दी 2026"] * 20), 400, 32)
    assert len(learnt.tokenize("हिन्दी")) == 1
    assert len(learnt.tokenize("2026")) == 4


def test_the_vocabulary_grows_with_the_corpus():
    sizes = [vocabulary_size(pairs(["x" * 500] * count)) for count in (1, 1000, 4000)]
    assert sizes == [512, 2496, 4992]
    script = "".join(chr(0x4E00 + number) for number in range(2000))  # 120,000 bytes in all
    assert vocabulary_size(pairs([script] * 10)) == 2880


def test_monolingual_text_counts_a_third_for_the_vocabulary():
    text = Dataset.from_dict({"target": ["x" * 500] * 3000})
    assert vocabulary_size(pairs(["x" * 500] * 2000), text) == 2496  # as for 1,000 pairs


def test_a_bare_tokenizer_gains_an_end_and_a_pad_token(tmp_path):
    bare = Tokenizer(models.WordLevel({"a": 0, "b": 1, "?": 2}, unk_token="?"))
    bare.pre_tokenizer = pre_tokenizers.Whitespace()
    bare.save(str(tmp_path / "tokenizer.json"))
    adopted = adopt_tokenizer(tmp_path / "tokenizer.json", 32)
    assert (adopted.eos_token_id, adopted.pad_token_id) == (3, 4)
    assert encode_pairs(pairs(["a b"]), adopted, 32, "pairs")[0]["labels"] == [0, 1, 3]


def test_a_stock_tokenizer_ends_its_targets_once_it_is_saved_and_loaded(tmp_path):
    stock = GPT2Tokenizer(vocab={"a": 0, "b": 1, "<|endoftext|>": 2}, merges=[])
    adopt_tokenizer(stock, 32).save_pretrained(tmp_path)
    assert AutoTokenizer.from_pretrained(tmp_path)(text_target="ab").input_ids == [0, 1, 2]
    assert stock("ab").input_ids == [0, 1]


@pytest.mark.parametrize(
    "model", [models.WordLevel({"a": 0, "?": 1}, "?"), models.Unigram([("a", 0), ("?", 0)], 1)]
)
def test_text_that_a_tokenizer_cannot_encode_is_reported(model, tmp_path, caplog):
    bare = Tokenizer(model)
    bare.pre_tokenizer = pre_tokenizers.Whitespace()
    bare.save(str(tmp_path / "tokenizer.json"))
    adopted = adopt_tokenizer(tmp_path / "tokenizer.json", 32)
    encode_pairs(pairs(["a", "a"], ["a a a a", "a a a 狗"]), adopted, 32, "f")
    assert "f: 10.0% of the targets' tokens are unknown to the tokenizer (line 2)" in caplog.text
    with pytest.raises(InputError, match=r"50\.0% of the sources' tokens"):
        encode_pairs(pairs(["狗"], ["a"]), adopted, 32, "f")


def test_a_long_pair_is_left_out_with_a_warning_and_not_truncated(tokenizer, caplog):
    long = "red " * 40
    encoded = encode_pairs(pairs(["red", long, "dog"], ["rot", "rot", long]), tokenizer, 32, "f")
    assert encoded["source"][:] == ["red"]
    assert "f: left out 2 lines over the model's limit of 32 tokens (lines 2, 3)" in caplog.text
    with pytest.raises(InputError, match="every pair is over"):
        encode_pairs(pairs([long]), tokenizer, 32, "f")


def test_a_large_corpus_is_sampled_from_end_to_end(monkeypatch):
    monkeypatch.setattr("seqloom.training.tokenizer._MAX_TRAINING_BYTES", 1000)
    corpus = pairs(["first"] * 200 + ["scant"] * 12 + ["final"] * 200)  # 4,120 bytes: a fifth
    learnt = train_tokenizer(corpus, 400, 32)
    assert [len(learnt.tokenize(word)) == 1 for word in ("first", "scant", "final")] == [1, 0, 1]


def test_ids_past_sixteen_bits_are_kept():
    own = Tokenizer(models.WordLevel({f"w{n}": n for n in range(70_000)}, unk_token="w0"))
    adopted = adopt_tokenizer(PreTrainedTokenizerFast(tokenizer_object=own), 32)
    assert encode_pairs(pairs(["w69999"]), adopted, 32, "a")[0]["labels"][0] == 69_999
