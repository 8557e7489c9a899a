"""The languages of NLLB, M2M100 and T5: choosing one for a call, and teaching new ones."""

import signal

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import seqloom
from seqloom.hub.loading import load_any
from tests.support.helpers import word_pairs, write_pairs
from tests.support.runs import weights

TWO_SENTENCES = "Red cat sees dog. Big bird likes cat."


@pytest.fixture
def table(tmp_path):
    rows = [("en", "de"), *word_pairs(120)]
    return write_pairs(tmp_path / "pairs.tsv", rows)


@pytest.mark.parametrize(
    ("family", "codes", "tokens"),
    [
        ("nllb", ("deu_Latn", "fra_Latn"), ("deu_Latn", "fra_Latn")),
        ("m2m100", ("de", "fr"), ("__de__", "__fr__")),
        ("t5", ("de", "fr"), None),
    ],
)
def test_the_pipeline_chooses_for_one_call(family, codes, tokens, stock_model, searched, tmp_path):
    languages = {"source_language": "en", "target_language": "de"}
    folder = seqloom.convert(stock_model(family), tmp_path / "m", **languages).output
    (model, tokenizer), _ = load_any(folder)
    translate = pipeline("seqloom-translation", model, tokenizer=tokenizer)

    def sent(call):
        searched.clear()
        call()
        return sorted((tuple(ids), first or 0) for ids, first in searched)

    before = sent(lambda: translate(TWO_SENTENCES))
    chosen = sent(lambda: translate(TWO_SENTENCES, src_lang=codes[0], tgt_lang=codes[1]))
    assert len(set(chosen)) >= 2
    if tokens:
        expected = tuple(tokenizer.convert_tokens_to_ids(tokens))
        assert {(ids[0], first) for ids, first in chosen} == {expected}
    else:
        prefix = tokenizer("translate German to French:").input_ids[:-1]
        assert all(list(ids[: len(prefix)]) == prefix for ids, _ in chosen)
    translator = seqloom.Translator.from_model(model, tokenizer)
    other = {"source_language": "German", "target_language": "fra"}
    assert sent(lambda: translator.translate(TWO_SENTENCES, **other)) == chosen
    assert sent(lambda: translate(TWO_SENTENCES)) == before != chosen


def test_marian_gets_a_tag_for_a_target_that_it_lacks(stock_model, table, fitted):
    _, tokenizer, examples, *_ = fitted(table, from_=stock_model("marian"), both_directions=True)
    for row in (examples[0], examples[-1]):
        tag = tokenizer.convert_tokens_to_ids([">>deu<<", ">>en<<"][row["direction"]])
        assert row["input_ids"] == [tag, *tokenizer(row["source"]).input_ids]


def test_both_directions_use_the_models_own_codes(stock_model, table, fitted):
    model, tokenizer, examples, *_ = fitted(table, from_=stock_model("nllb"), both_directions=True)
    english, german = tokenizer.convert_tokens_to_ids(["eng_Latn", "deu_Latn"])
    starts = {(row["direction"], row["input_ids"][0], row["labels"][0]) for row in examples}
    assert starts == {(0, english, german), (1, german, english)}
    assert model.generation_config.forced_bos_token_id == german


@pytest.mark.parametrize(
    ("family", "code", "relative"),
    [("nllb", "nij_Latn", "ind_Latn"), ("m2m100", "__nij__", "__id__")],
)
def test_a_new_language_gets_its_own_code(
    family, code, relative, stock_model, table, fitted, searched, tmp_path
):
    job = {"source_language": "en", "target_language": "nij", "related_language": "Indonesian"}
    model, tokenizer, examples, *_ = fitted(table, from_=stock_model(family), **job)
    model.save_pretrained(tmp_path / "saved")
    tokenizer.save_pretrained(tmp_path / "saved")
    tokenizer, stock = map(AutoTokenizer.from_pretrained, (tmp_path / "saved", stock_model(family)))
    new, old = tokenizer.convert_tokens_to_ids([code, relative])
    assert old == stock.convert_tokens_to_ids(relative)
    assert new > max(getattr(stock, "id_to_lang_token", stock.get_vocab().values()))
    assert {labels[0] for labels in examples["labels"]} == {new}
    assert model.generation_config.forced_bos_token_id == new
    assert tokenizer.decode([new], skip_special_tokens=True) == ""
    table = model.get_input_embeddings().weight
    assert torch.cosine_similarity(table[new], table).topk(2).indices.tolist() == [new, old]

    translator = seqloom.Translator(tmp_path / "saved")
    for language, token in ((None, new), ("nij", new), ("id", old)):
        translator.translate("red cat", target_language=language)
        assert searched[-1][1] == token


def test_the_relative_is_the_code_under_which_the_texts_are_likeliest(
    stock_model, fitted, tmp_path, caplog
):
    stock, tokenizer = (
        kind.from_pretrained(stock_model("m2m100"))
        for kind in (AutoModelForSeq2SeqLM, AutoTokenizer)
    )
    inputs, (_, *text) = (tokenizer(each).input_ids for each in ("red cat", "Katze rot"))
    codes = list(tokenizer.lang_code_to_id.items())
    written = torch.tensor(
        [[stock.config.decoder_start_token_id, id, *text[:-1]] for _, id in codes]
    )
    logits = stock(torch.tensor([inputs] * len(codes)), decoder_input_ids=written).logits
    scores = logits.log_softmax(-1)[:, range(1, len(text)), text[:-1]].sum(1)

    file = write_pairs(tmp_path / "pairs.tsv", [("red cat", "Katze rot")])
    fitted(file, from_=stock_model("m2m100"), source_language="en", target_language="nij")
    assert f"the new code __nij__, started from {codes[scores.argmax()][0]} " in caplog.text


def test_lora_resumes_with_new_characters(stock_model, tmp_path, after_step):
    file = write_pairs(tmp_path / "pairs.tsv", [("red <cat>", "Ärger"), ("dog", "Öl")])
    job = {"from_": stock_model("flan-t5"), "lora": True, "steps": 2, "source_prefix": ""}
    whole = seqloom.train(file, output=tmp_path / "whole", **job).output
    after_step(1, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(file, output=tmp_path / "m", **job)
    resumed = seqloom.train(file, output=tmp_path / "m", resume=True, **job).output
    assert weights(resumed) == weights(whole)
    tokenizer = AutoTokenizer.from_pretrained(resumed)
    assert tokenizer.decode(tokenizer("<Ärger>").input_ids[:-1]) == "<Ärger>"
