"""`convert --to onnx`: what the folder holds beside the graphs, and what is refused."""

import json
import re
import shutil
import subprocess

import pytest
import sentencepiece
import yaml
from tokenizers import Tokenizer
from torch.testing import assert_close
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, ByT5Tokenizer, M2M100Tokenizer

import seqloom
from seqloom.common.errors import InputError
from seqloom.hub.convert.onnx import libraries, save, site
from seqloom.hub.convert.onnx.tokenizer_file import from_sentencepiece
from tests.hub.test_onnx_graphs import sessions, stepwise_logits
from tests.support.helpers import ROOT, small_model_folder, word_pairs

TEXTS = [text for pair in word_pairs(40, seed=5) for text in pair] + ["  ﬁ  cat 猫犬 dog ", "Ωbig"]


def read(file):
    return json.loads(file.read_text("utf-8"))


@pytest.fixture
def without_npm(monkeypatch):
    def add_libraries(folder):
        (folder / "lib").mkdir()
        (folder / libraries.RUNTIME).touch()

    monkeypatch.setattr(save, "add_libraries", add_libraries)


@pytest.mark.parametrize(
    ("family", "prefix", "source_token", "first_token"),
    [
        ("flan-t5", "translate French to German: ", None, None),
        ("marian", ">>deu<< ", None, None),
        ("bart", "", None, None),
        ("nllb", "", "fra_Latn", "deu_Latn"),
        ("m2m100", "", "__fr__", "__de__"),
    ],
)
def test_a_stock_model_keeps_its_logits_tokens_and_languages(
    family, prefix, source_token, first_token, stock_model, tmp_path, without_npm
):
    source, languages = stock_model(family), {"source_language": "fr", "target_language": "de"}
    folder = seqloom.convert(source, tmp_path / "out", to="onnx", web=True, **languages).output
    stock, tokenizer = (
        AutoModelForSeq2SeqLM.from_pretrained(source),
        AutoTokenizer.from_pretrained(folder),
    )
    assert type(tokenizer) is type(AutoTokenizer.from_pretrained(source))

    texts, portable = [prefix + t for t in TEXTS], Tokenizer.from_file(f"{folder}/tokenizer.json")
    rows = tokenizer(texts).input_ids
    assert [each.ids for each in portable.encode_batch(texts)] == rows
    assert portable.decode(tokenizer(TEXTS[1]).input_ids) == TEXTS[1]

    batch = tokenizer(texts[:4], padding=True, return_tensors="pt")
    inputs = batch.input_ids, batch.attention_mask, batch.input_ids[:, :3]
    found = stepwise_logits(sessions(folder), *inputs, 1)
    assert_close(found, stock(*inputs).logits, atol=1e-4, rtol=1e-4)

    settings, page = read(folder / "generation_config.json"), read(folder / "site.json")
    assert settings["no_repeat_ngram_size"] == 2
    assert read(folder / "config.json")["prefix"] == page["directions"][0]["prefix"] == prefix
    assert page["saved_source_token"] == (source_token and portable.token_to_id(source_token))
    assert settings.get("forced_bos_token_id") == (
        first_token and portable.token_to_id(first_token)
    )
    front_matter = yaml.safe_load((folder / "README.md").read_text("utf-8").split("---")[1])
    assert front_matter == {"title": "French to German", "sdk": "static", "app_file": "index.html"}


def test_sentencepieces_byte_pairs_merge_in_the_same_order(tmp_path):
    """The published M2M100 has such a model, where the random one has a unigram model."""
    texts = [text for pair in word_pairs(200) for text in pair]
    settings = {"vocab_size": 60, "model_type": "bpe", "minloglevel": 2, "character_coverage": 1}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_prefix=tmp_path / "bpe", **settings
    )
    trained = sentencepiece.SentencePieceProcessor(str(tmp_path / "bpe.model"))
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *map(trained.id_to_piece, range(59, 2, -1))]
    (tmp_path / "vocab.json").write_text(json.dumps({p: i for i, p in enumerate(pieces)}))
    stock = M2M100Tokenizer(str(tmp_path / "vocab.json"), str(tmp_path / "bpe.model"))
    found = from_sentencepiece(stock).encode_batch(TEXTS)
    assert [each.ids for each in found] == stock(TEXTS).input_ids


def test_the_manuals_loop_translates_as_generate_does(trained, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained.output, "my-model")
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/onnx.md").read_text("utf-8"), re.S)
    exec(code.replace("A dog runs.", "big red dog"), {})
    assert capsys.readouterr().out == "Hund rot groß\n"


@pytest.fixture
def refusal(tokenizer, tmp_path):
    def refusal(source=None):
        source = source or small_model_folder(tmp_path / "model", tokenizer)
        with pytest.raises(InputError) as caught:
            seqloom.convert(source, tmp_path / "out", to="onnx", web=True)
        assert not (tmp_path / "out").exists()
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal


def test_the_site_needs_npm(refusal, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "needs npm" in refusal()


def test_a_failure_of_npm_is_quoted(refusal, monkeypatch):
    failed = subprocess.CompletedProcess([], 1, "", "npm error code ENOTFOUND\nnpm error more\n")
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: failed)
    assert "(npm error code ENOTFOUND)" in refusal()


def test_the_site_needs_a_multilingual_models_languages(refusal, stock_model):
    assert "Give `source_language` and `target_language`" in refusal(stock_model("nllb"))


def test_a_model_too_large_for_a_browser_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(site, "MAX_WEIGHTS", 1000)
    assert "Leave out `web=True`" in refusal()


def test_a_tokenizer_that_javascript_lacks(refusal, tmp_path, caplog):
    source = small_model_folder(
        tmp_path / "bytes", ByT5Tokenizer(), decoder_layers=1, pad_token_id=0, eos_token_id=1
    )
    assert "ByT5Tokenizer has no tokenizer.json" in refusal(source)
    seqloom.convert(source, tmp_path / "out", to="onnx")
    assert "ONNX Runtime only" in caplog.text
