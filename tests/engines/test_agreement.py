"""CTranslate2 against torch, which the tests of the model compare with transformers."""

import json
import random
from unittest.mock import Mock

import pytest
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer

import seqloom
from benchmarks.support.random_models import FAMILIES
from seqloom import Translator
from seqloom.engines.choice import load_model
from seqloom.engines.portable.search import CTranslate2Engine
from seqloom.engines.portable.tokenizer import PlainTokenizer
from seqloom.modeling.text.engine import SearchOptions
from tests.support.fake_translations import random_syntax, random_words
from tests.support.helpers import END, FORMS, random_rows, word_pairs

ENGINES = ("ctranslate2", "torch")
SOURCES = [source for source, _ in word_pairs(6)]


def searched(folder, engine, options, precision="fp32"):
    found = load_model(folder, engine, precision, "cpu").engine.search(random_rows(0, 8), options)
    return [hypotheses[0] for _, hypotheses in sorted(found)]


def assert_same_search(folder, options):
    ours, theirs = (searched(folder, engine, options) for engine in ENGINES)
    assert [(h.ids, h.finished) for h in ours] == [(h.ids, h.finished) for h in theirs]
    return [h.score for h in ours], [h.score for h in theirs]


@pytest.mark.parametrize("form", sorted(FORMS.keys() - {"rotary", "pointer"}))
def test_greedy_search_gives_the_same_tokens_and_scores(form, saved):
    fields = {name: value for name, value in FORMS[form].items() if "tie" not in name}
    ours, theirs = assert_same_search(saved(**fields), SearchOptions(1, scored=True))
    assert ours == pytest.approx(theirs, abs=1e-4)


SETTINGS = """max_length max_new_tokens min_length min_new_tokens no_repeat_ngram_size
    repetition_penalty bad_words_ids suppress_tokens forced_bos_token_id""".split()


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_generation_setting_has_the_same_effect(setting, saved):
    file = (folder := saved()) / "generation_config.json"
    usual, greedy = json.loads(file.read_text()), SearchOptions(1)
    ids = max((h.ids for h in searched(folder, "torch", greedy)), key=lambda ids: len(set(ids)))
    if setting.startswith("min"):  # then the model would end at once
        usual["eos_token_id"] = [END, ids[1]]
    file.write_text(json.dumps(usual))
    before = searched(folder, "torch", greedy)
    values = {"bad_words_ids": [ids[1:3]], "suppress_tokens": ids[1:2], "no_repeat_ngram_size": 2}
    values["repetition_penalty"] = 1.5
    file.write_text(json.dumps(usual | {setting: values.get(setting, 4)}))
    assert searched(folder, "torch", greedy) != before
    assert_same_search(folder, greedy)


def test_whole_texts_come_out_alike(trained, unseen):
    texts = [source for source, _ in unseen[:20]] + ["big <b>dog</b> sees %s", "", "red bird"]
    settings = {"glossary": {"bird": "Amsel"}, "device": "cpu", "precision": "fp32"}
    ours, theirs = (Translator(trained.output, engine=e, **settings) for e in ENGINES)
    for options in ({"beams": 1, "n_best": 1}, {"n_best": 2}):
        found = ours.translate(texts, **options), theirs.translate(texts, **options)
        for a, b in zip(*found, strict=True):
            assert (a.text, a.warnings) == (b.text, b.warnings)
            if "Amsel" in a.text or "%s" in a.text:  # torch's constraint adds a bonus to a score
                continue
            assert (a.score, a.confidence) == pytest.approx((b.score, b.confidence), abs=1e-3)
            assert len(a.alternatives) == len(b.alternatives)


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "pegasus"])
def test_a_stock_family_keeps_its_tokens_and_its_languages(family, stock_model, tmp_path):
    languages = {} if family == "bart" else {"source_language": "en", "target_language": "de"}
    folder = seqloom.convert(stock_model(family), tmp_path / "m", **languages).output
    plain = load_model(folder, "ctranslate2", "fp32", None).tokenizer
    assert isinstance(plain, PlainTokenizer) == (family not in ("marian", "m2m100"))
    own, draw = AutoTokenizer.from_pretrained(folder), random.Random(0)
    texts = [f"{random_words(draw)} {random_syntax(seed)} . </s>" for seed in range(30)]
    rows = own(texts).input_ids
    assert plain(texts)["input_ids"] == rows
    for ids in rows:
        assert plain.decode(ids, skip_special_tokens=True) == own.decode(
            ids, skip_special_tokens=True
        )
    # Only transformers counts the start token in an n-gram, so the model must not write it.
    settings = json.loads((file := folder / "generation_config.json").read_text())
    file.write_text(json.dumps(settings | {"suppress_tokens": [own.pad_token_id]}))
    options = {"beams": 1, "target_language": "fr" if languages else None, "device": "cpu"}
    options["precision"] = "fp32"
    options["normalize"] = False  # the rules would search again, with beams
    ours, theirs = (seqloom.translate(folder, SOURCES, engine=e, **options) for e in ENGINES)
    assert ours == theirs


def test_int8_tolerates_a_final_norm_with_a_huge_gain(saved):
    folder, options = saved(d_model=64), SearchOptions(1, scored=True)
    expected = [h.ids[:2] for h in searched(folder, "torch", options)]
    weights = {name: t.clone() for name, t in load_file(folder / "model.safetensors").items()}
    for name in ("decoder.norm.weight", "decoder.norm.bias"):  # the same function
        weights[name][0] *= 2000
    weights["lm_head.weight"][:, 0] /= 2000
    save_file(weights, folder / "model.safetensors")
    assert_same_search(folder, options)
    found = [h.ids[:2] for h in searched(folder, "ctranslate2", options, "int8")]
    assert sum(a == b for a, b in zip(found, expected, strict=True)) >= 6


@pytest.mark.parametrize("beams", [1, 4])
def test_without_padding_no_result_depends_on_the_others_in_its_call(saved, beams):
    folder, sources = saved(d_model=64), random_rows(1, 60, longest=25)
    options = SearchOptions(beams, scored=True)
    for precision in ("int8", "fp32"):
        engine = load_model(folder, "ctranslate2", precision, None, padding=False).engine
        for row, (found,) in engine.search(sources, options):
            ((_, (alone,)),) = engine.search([sources[row]], options)
            score = alone.score if precision == "int8" else pytest.approx(alone.score, abs=1e-5)
            assert (found.ids, found.score) == (alone.ids, score)


def test_a_repeated_sentence_is_searched_once_but_sampled_each_time(trained, monkeypatch):
    translator, done = (
        Translator(trained.output, engine="ctranslate2", split_sentences=True),
        Mock(),
    )
    batches = Mock(wraps=CTranslate2Engine._batches)
    monkeypatch.setattr(CTranslate2Engine, "_batches", lambda *arguments: batches(*arguments))
    found = translator.translate(["big dog", "big dog\nbig dog", "big dog"], on_done=done)
    assert [each.text for each in found] == ["Hund groß", "Hund groß\nHund groß", "Hund groß"]
    assert ([len(call.args[1]) for call in batches.call_args_list], done.call_count) == ([1], 3)
    samples = translator.translate(["big dog"] * 8, sample=True, temperature=3)
    assert len({each.text for each in samples}) > 1


def test_a_seed_draws_as_on_torch_unless_the_model_has_changed(saved):
    folder, options = saved(), {"sample": True, "seed": 3}
    ours, theirs, late = (Translator(folder, engine=e, device="cpu") for e in (*ENGINES, "auto"))
    assert ours.translate(SOURCES, **options) == theirs.translate(SOURCES, **options)
    saved(seed=1)
    with pytest.raises(seqloom.InputError, match="files, which have changed"):
        late.translate(SOURCES, **options)


def test_batches_mix_lengths_and_are_shared_among_the_workers(saved):
    engine = load_model(saved(), "ctranslate2", "int8", None).engine._model.engine
    engine.workers, sources = 2, [(5,) * length for length in range(1, 11)]
    engine._loaded = Mock(num_active_batches=1)
    assert engine._batches(sources, 1) == [sources[5:], sources[:5]]
    engine.pads, alike = False, sources[:1] * 4
    assert engine._batches([*alike, sources[1]], 1) == [[sources[1]], alike]
