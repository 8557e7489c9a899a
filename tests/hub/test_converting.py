"""Small random models of every family, in and out, against the stock classes and CTranslate2."""

import json
import shutil
from functools import lru_cache

import ctranslate2
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.testing import assert_close
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig, pipeline

import seqloom
from benchmarks.support.random_models import FAMILIES
from tests.support.helpers import (
    FORMS,
    names_in,
    small_model_folder,
    word_pairs,
)

SOURCES, TARGETS = map(list, zip(*word_pairs(6), strict=True))
GERMAN = {"source_language": "en", "target_language": "German"}


@lru_cache(maxsize=4)  # loading is most of these tests' time, and none changes what it has loaded
def load(folder):
    model, report = AutoModelForSeq2SeqLM.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values()), report
    return model, AutoTokenizer.from_pretrained(folder)


def assert_same_model(first, second):
    (ours, tokenizer), (theirs, their_tokenizer) = load(first), load(second)
    batch = tokenizer(SOURCES, padding=True, return_tensors="pt")
    assert_close(dict(their_tokenizer(SOURCES, padding=True, return_tensors="pt")), dict(batch))
    labels = tokenizer(TARGETS, padding=True, return_tensors="pt").input_ids
    mine, expected = (model(**batch, labels=labels).logits for model in (ours, theirs))
    real = labels != tokenizer.pad_token_id
    assert (mine - expected)[real].abs().max() < 1e-4 * expected.abs().max()
    for beams in (1, 3):
        mine, expected = (
            m.generate(**batch, num_beams=beams, max_length=8) for m in (ours, theirs)
        )
        assert_close(mine, expected)
    decoded = (t.batch_decode(mine, skip_special_tokens=True) for t in (tokenizer, their_tokenizer))
    assert next(decoded) == next(decoded)
    return type(ours).__name__, type(theirs).__name__


def assert_ctranslate2_agrees(folder, output):
    """Compare log-probabilities. For a random model, equal tokens would show very little."""
    seqloom.convert(folder, output, to="ctranslate2")
    model, tokenizer = load(folder)[0], AutoTokenizer.from_pretrained(output)
    translator, end = ctranslate2.Translator(str(output)), [tokenizer.eos_token_id]
    banned = model.generation_config.bad_words_ids
    for source, target in zip(SOURCES, TARGETS, strict=True):
        ids, labels = tokenizer(source).input_ids, tokenizer(target).input_ids[:-1]
        logits = model(torch.tensor([ids]), labels=torch.tensor([labels + end])).logits[0]
        if banned:
            logits[:, banned[0]] = -torch.inf
        ours = logits.log_softmax(-1)[range(len(logits)), labels + end]
        (theirs,) = translator.score_batch(
            *([tokenizer.convert_ids_to_tokens(x)] for x in (ids, labels))
        )
        assert_close(torch.tensor(theirs.log_probs), ours, atol=1e-3, rtol=0)


def edit_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | changes))


def edit_weights(folder, edit):
    weights = load_file(folder / "model.safetensors")
    edit(weights)
    save_file(weights, folder / "edited", {"format": "pt"})
    (folder / "edited").replace(folder / "model.safetensors")


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_comes_in_and_goes_out_unchanged(family, stock_model, tmp_path):
    stock, ours, back = stock_model(family), tmp_path / "ours", tmp_path / "back"
    seqloom.convert(stock, ours)
    kind, stock_kind = assert_same_model(ours, stock)
    assert kind == "SeqloomForConditionalGeneration"
    seqloom.convert(ours, back, to="transformers")
    assert assert_same_model(back, stock) == (stock_kind, stock_kind)
    assert not list(back.glob("*.py"))
    assert_ctranslate2_agrees(ours, tmp_path / "ct2")


def test_a_trained_model_goes_out_as_pegasus(trained, tmp_path, cli):
    status, out, _ = cli("convert", trained.output, tmp_path / "stock", "--to", "transformers")
    assert (status, f"{trained.parameters:,} parameters" in out) == (0, True)
    assert assert_same_model(trained.output, tmp_path / "stock")[1].startswith("Pegasus")
    assert_ctranslate2_agrees(trained.output, tmp_path / "ct2")


@pytest.mark.parametrize(("form", "kind"), [("post", "Marian"), ("pre-plain", "Pegasus")])
def test_a_model_of_our_own_finds_its_stock_class(form, kind, tokenizer, tmp_path):
    ours = small_model_folder(tmp_path / "ours", tokenizer, **FORMS[form])
    seqloom.convert(ours, tmp_path / "stock", to="transformers")
    assert assert_same_model(ours, tmp_path / "stock")[1].startswith(kind)
    assert_ctranslate2_agrees(ours, tmp_path / "ct2")


@pytest.mark.parametrize(
    ("option", "to"),
    [
        ({"positions": "rotary"}, "transformers"),
        ({"positions": "rotary"}, "ctranslate2"),
        ({"gated_ffn": True}, "transformers"),
        ({"head_dim": 4}, "transformers"),
        ({"layer_norm_eps": 0.01}, "transformers"),
    ],
)
def test_an_option_with_no_equivalent_is_refused_by_name(option, to, tokenizer, tmp_path):
    ours = small_model_folder(tmp_path / "ours", tokenizer, **option)
    with pytest.raises(seqloom.InputError, match="{}={!r}".format(*option, *option.values())):
        seqloom.convert(ours, tmp_path / "out", to=to)
    assert names_in(tmp_path) == {"ours"}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda f: edit_weights(f, lambda w: w.pop("model.encoder.layers.1.fc1.bias")),
            "layers.1.fc1.bias is missing",
        ),
        (lambda f: edit_weights(f, lambda w: w.update(stray=torch.ones(2))), "stray is left over"),
        (lambda f: edit_config(f, model_type="led"), "a 'led' model. seqloom converts BART"),
        (lambda f: edit_config(f, decoder_attention_heads=4), "decoder_attention_heads=4"),
        (lambda f: edit_config(f, activation_function="tanh"), "activation .* 'tanh'"),
        (lambda f: (f / "tokenizer.json").unlink(), "has no tokenizer"),
    ],
)
def test_a_failure_is_named_and_leaves_nothing(damage, message, stock_model, tmp_path):
    damage(shutil.copytree(stock_model("bart"), tmp_path / "stock"))
    with pytest.raises(seqloom.InputError, match=message):
        seqloom.convert(tmp_path / "stock", tmp_path / "out")
    assert names_in(tmp_path) == {"stock"}


def test_an_empty_folder_is_filled_and_no_other(stock_model, tmp_path):
    stock, out = shutil.copytree(stock_model("t5"), tmp_path / "stock"), tmp_path / "out"
    (stock / "LICENSE").write_text("Terms")
    (stock / "README.md").write_text("---\nlicense: cc-by-4.0\n---\n")
    out.mkdir()
    seqloom.convert(stock, out)
    assert (out / "LICENSE").read_text() == "Terms"
    card = (out / "README.md").read_text("utf-8")
    assert "license: cc-by-4.0" in card
    assert "Converted from: `stock`" in card
    assert len({file.stat().st_mode for file in out.iterdir()}) == 1
    for taken in (out, stock, stock / "LICENSE"):
        with pytest.raises(seqloom.InputError, match="nothing is overwritten"):
            seqloom.convert(stock, taken)


@pytest.mark.parametrize(
    ("family", "source", "target"),
    [("m2m100", "__fr__", "__de__"), ("nllb", "fra_Latn", "deu_Latn")],
)
def test_the_chosen_languages_are_saved(family, source, target, stock_model, tmp_path, caplog):
    seqloom.convert(stock_model(family), tmp_path / "open")
    assert "Give `source_language` and `target_language`" in caplog.text
    seqloom.convert(
        tmp_path / "open", tmp_path / "m", source_language="French", target_language="deu"
    )
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "m")
    encoded = tokenizer("red", text_target="rot")
    first = GenerationConfig.from_pretrained(tmp_path / "m").forced_bos_token_id
    ids = [encoded.input_ids[0], encoded.labels[0], first]
    assert tokenizer.convert_ids_to_tokens(ids) == [source, target, target]
    assert pipeline(
        "translation", str(tmp_path / "m"), trust_remote_code=True, tgt_lang=tokenizer.tgt_lang
    )("red")
    with pytest.raises(ValueError, match=r"The model has no 'xx'\. Choose among"):
        pipeline("translation", str(tmp_path / "m"), trust_remote_code=True, tgt_lang="xx")
    with pytest.raises(seqloom.InputError, match="Give `source_language`"):
        seqloom.convert(tmp_path / "open", tmp_path / "half", target_language="de")


@pytest.mark.parametrize(
    ("family", "language", "message"),
    [("nllb", "zh", "could be zho_Hans or zho_Hant"), ("marian", "it", "closest of deu, fra")],
)
def test_an_unclear_language_is_refused(family, language, message, stock_model, tmp_path):
    with pytest.raises(seqloom.InputError, match=message):
        seqloom.convert(
            stock_model(family), tmp_path / "m", **GERMAN | {"target_language": language}
        )


@pytest.mark.parametrize(
    ("family", "choice", "prefix"),
    [
        ("t5", GERMAN, "translate English to German: "),
        ("t5", GERMAN | {"source_prefix": "big dog "}, "big dog "),
        ("marian", GERMAN, ">>deu<< "),
    ],
)
def test_the_prefix_is_remembered(family, choice, prefix, stock_model, tmp_path):
    seqloom.convert(stock_model(family), tmp_path / "m", **choice)
    stock, tokenizer = load(stock_model(family))

    def stock_translation(texts):
        output = stock.generate(**tokenizer(texts, padding=True, return_tensors="pt"))
        return tokenizer.batch_decode(output, skip_special_tokens=True)

    expected = stock_translation([prefix + text for text in SOURCES])
    assert expected != stock_translation(SOURCES)
    found = seqloom.translate(tmp_path / "m", SOURCES, beams=1, normalize=False, precision="fp32")
    assert found == expected


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(seqloom.InputError, match=r"`to` must be one of seqloom, .* 'gguf'"):
        seqloom.convert(tmp_path, tmp_path / "out", to="gguf")


def test_a_dropout_rate_with_no_equivalent_gets_a_warning(tokenizer, tmp_path, caplog):
    ours = small_model_folder(tmp_path / "ours", tokenizer, embedding_dropout=0.25)
    seqloom.convert(ours, tmp_path / "stock", to="transformers")
    assert "can't keep embedding_dropout=0.25" in caplog.text


def test_a_missing_extra_is_named(stock_model, tmp_path, monkeypatch):
    marian = stock_model("marian")
    monkeypatch.setattr("seqloom.common.errors.find_spec", lambda name: None)
    for to, extra in (("ctranslate2", "ctranslate2"), ("seqloom", "sentencepiece")):
        with pytest.raises(seqloom.InputError, match=rf"pip install '\.\[{extra}\]'"):
            seqloom.convert(marian, tmp_path / "m", to=to)
    with pytest.raises(seqloom.InputError, match=r"pip install '\.\[peft\]'"):
        seqloom.train("pairs.tsv", output=tmp_path / "m", from_=marian, lora=True)


def stale_head(weights):
    weights["lm_head.weight"] = torch.randn_like(weights["model.shared.weight"])


@pytest.mark.parametrize("family", ["marian", "bart", "m2m100"])
def test_a_stale_output_layer_is_ignored_where_the_config_ties_it(
    family, stock_model, tmp_path, caplog
):
    edit_weights(shutil.copytree(stock_model(family), tmp_path / "stock"), stale_head)
    seqloom.convert(tmp_path / "stock", tmp_path / "ours")
    assert_same_model(tmp_path / "ours", stock_model(family))
    assert load(tmp_path / "ours")[0].config.tie_word_embeddings
    assert "lm_head.weight that differs" in caplog.text


def test_an_output_layer_that_the_config_does_not_tie_is_kept(tokenizer, tmp_path, caplog):
    ours = small_model_folder(tmp_path / "ours", tokenizer, tie_word_embeddings=False)
    seqloom.convert(ours, tmp_path / "stock", to="transformers")
    seqloom.convert(tmp_path / "stock", tmp_path / "back")
    assert_same_model(tmp_path / "back", ours)
    assert "lm_head" not in caplog.text


def without_positions(weights):
    for stack in ("encoder", "decoder"):
        del weights[f"model.{stack}.embed_positions.weight"]


def with_positions(weights):
    weights["model.encoder.embed_positions.weights"] = torch.zeros(258, 16)


@pytest.mark.parametrize(
    ("family", "edit"), [("pegasus", without_positions), ("m2m100", with_positions)]
)
def test_sinusoid_tables_are_optional(family, edit, stock_model, tmp_path):
    edit_weights(shutil.copytree(stock_model(family), tmp_path / "stock"), edit)
    seqloom.convert(tmp_path / "stock", tmp_path / "ours")
    assert_same_model(tmp_path / "ours", stock_model(family))


def test_learned_positions_are_not_optional(stock_model, tmp_path):
    edit_weights(shutil.copytree(stock_model("bart"), tmp_path / "stock"), without_positions)
    with pytest.raises(seqloom.InputError, match=r"embed_positions\.weight is missing"):
        seqloom.convert(tmp_path / "stock", tmp_path / "ours")


@pytest.mark.parametrize(
    ("file", "setting"),
    [
        ("config.json", {"share_encoder_decoder_embeddings": False}),
        ("tokenizer_config.json", {"separate_vocabs": True}),
    ],
)
def test_a_marian_with_two_vocabularies_is_refused(file, setting, stock_model, tmp_path):
    file = shutil.copytree(stock_model("marian"), tmp_path / "stock") / file
    file.write_text(json.dumps(json.loads(file.read_bytes()) | setting))
    with pytest.raises(seqloom.InputError, match="a vocabulary for each language"):
        seqloom.convert(tmp_path / "stock", tmp_path / "ours")
