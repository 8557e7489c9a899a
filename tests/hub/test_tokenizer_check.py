"""A folder that holds another model's tokenizer."""

import json
import shutil

import pytest
from transformers import AutoTokenizer

import seqloom
from seqloom.hub.loading import load_any, load_checkpoint
from tests.support.helpers import random_model


def edit_json(file, edit):
    contents = json.loads(file.read_bytes())
    edit(contents)
    file.write_text(json.dumps(contents))


def smaller(tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    del vocabulary[max(vocabulary, key=vocabulary.get)], tokenizer["model"]["merges"][-1]


def larger(tokenizer):
    tokenizer["model"]["vocab"]["another"] = len(tokenizer["model"]["vocab"])


def reordered(tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    vocabulary["a"], vocabulary["b"] = vocabulary["b"], vocabulary["a"]


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained.output, tmp_path / "model")


@pytest.mark.parametrize("edit", [smaller, larger, reordered])
def test_another_vocabulary_is_refused(folder, edit):
    edit_json(folder / "tokenizer.json", edit)
    with pytest.raises(seqloom.InputError, match=r"tokenizer\.json in .* is another model's"):
        load_checkpoint(folder)


def test_an_older_record_still_shows_a_smaller_tokenizer(folder):
    edit_json(folder / "training_record.json", lambda record: record.pop("vocabulary_sha256"))
    load_checkpoint(folder)
    edit_json(folder / "tokenizer.json", smaller)
    with pytest.raises(seqloom.InputError, match="is another model's"):
        load_checkpoint(folder)


@pytest.mark.parametrize(("rows", "warns"), [(8000, True), (401, True), (448, False)])
def test_without_a_record_spare_rows_are_allowed(tokenizer, tmp_path, caplog, rows, warns):
    random_model(vocab_size=rows).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    load_checkpoint(tmp_path)
    assert ("may be another model's" in caplog.text) == warns


def test_a_record_of_other_weights_proves_nothing(folder):
    edit_json(folder / "tokenizer.json", larger)
    random_model(vocab_size=len(AutoTokenizer.from_pretrained(folder))).save_pretrained(folder)
    load_checkpoint(folder)


@pytest.mark.parametrize("family", ["t5", "bart", "nllb", "m2m100", "marian"])
def test_a_converted_tokenizer_may_be_extended_and_saved_again(
    stock_model, family, tmp_path, caplog
):
    seqloom.convert(stock_model(family), tmp_path / "model")
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "model")
    tokenizer.add_tokens([f"<new{n}>" for n in range(5)])
    tokenizer.save_pretrained(tmp_path / "model")
    load_checkpoint(tmp_path / "model")
    assert "another model's" not in caplog.text


def test_a_stock_model_with_a_larger_tokenizer_is_refused(stock_model, tmp_path):
    folder = shutil.copytree(stock_model("t5"), tmp_path / "model")
    AutoTokenizer.from_pretrained(stock_model("bart")).save_pretrained(folder)
    with pytest.raises(seqloom.InputError, match="is another model's"):
        load_any(folder)


def test_a_tokenizer_of_another_kind_is_named(stock_model, tmp_path):
    folder = shutil.copytree(stock_model("t5"), tmp_path / "model")
    shutil.copy(stock_model("bart") / "tokenizer.json", folder)
    with pytest.raises(seqloom.InputError, match=r"tokenizer\.json .*another model's"):
        load_any(folder)
