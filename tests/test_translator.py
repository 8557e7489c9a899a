import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from transformers import AutoModel, AutoTokenizer

import seqloom
from seqloom import Translator
from seqloom.hub.convert.language_pair import Languages
from tests.support.helpers import random_model


@pytest.fixture(scope="module")
def translator(trained):
    return Translator(trained.output)


def test_each_text_gets_a_result_with_its_warnings_as_data(trained, capsys, caplog):
    translator = Translator(trained.output)
    plain, blank, reordered = translator.translate(["big dog", " ", "%s sees %d"])
    assert (plain.text, plain.warnings, plain.origin) == ("Hund groß", (), "model")
    assert (blank.text, blank.warnings) == (" ", ())
    (warning,) = reordered.warnings
    assert (warning.kind, "Number them" in warning.message) == ("placeholder_order", True)
    (alone,) = translator.translate("big dog")
    assert alone == replace(plain, confidence=pytest.approx(plain.confidence, abs=1e-3))
    assert translator.translate([]) == []
    assert (*capsys.readouterr(), caplog.text) == ("", "", "")


def test_alternatives_come_with_scores(translator):
    (result,) = translator.translate("big dog", n_best=3)
    scores = [each.score for each in (result, *result.alternatives)]
    assert (result.text, len(scores)) == ("Hund groß", 3)
    assert scores == sorted(scores, reverse=True)


def test_a_bad_text_is_named_by_its_index(translator):
    for call in (translator.translate, translator.validate):
        with pytest.raises(seqloom.InputError, match=r"^Text 2 has \d+ tokens") as caught:
            call(["big dog", "dog " * 2000])
        assert pickle.loads(pickle.dumps(caught.value)).index == 1
        with pytest.raises(TypeError, match="Text 1 must be a string"):
            call([None])


@pytest.mark.parametrize("option", ["engine", "device", "precision"])
def test_a_bad_setting_is_named(trained, option):
    with pytest.raises(seqloom.InputError, match=f"`{option}"):
        Translator(trained.output, **{option: "abacus"})


@pytest.mark.parametrize(
    "setting", [{"beams": 2.5}, {"n_best": 0}, {"seed": 2**70, "sample": True}]
)
def test_a_bad_search_setting_is_named(translator, setting):
    with pytest.raises(seqloom.InputError, match=f"`{next(iter(setting))}` must") as caught:
        translator.translate("big dog", **setting)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.args, copy.message.arguments) == ((str(copy),), caught.value.message.arguments)


def test_threads_get_what_they_would_get_alone(translator, unseen):
    jobs = [
        ([source for source, _ in unseen[start : start + 5]], settings)
        for start in range(0, 20, 5)
        for settings in ({"beams": 1}, {"n_best": 2}, {"sample": True, "seed": 1, "temperature": 3})
    ]

    def translate(job):
        return translator.translate(job[0], **job[1])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(translate, jobs)) == list(map(translate, jobs))


def test_threads_may_load_at_once(trained):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: seqloom.translate(trained.output, "big dog"), range(8)))
    assert found == [["Hund groß"]] * 8
    model = AutoModel.from_pretrained(trained.output)
    assert model.lm_head.weight is model.get_input_embeddings().weight


@pytest.mark.parametrize(
    ("family", "source"), [("m2m100", "it"), ("nllb", "it"), ("marian", None), ("t5", None)]
)
def test_a_call_chooses_its_languages_as_converting_would(family, source, stock_model, tmp_path):
    def converted(**languages):
        folder = tmp_path / languages["target_language"]
        return seqloom.convert(stock_model(family), folder, **languages).output

    def search(translator, **languages):
        (result,) = translator.translate("big dog", n_best=1, **languages)
        return result.text, result.score

    french = {"source_language": source, "target_language": "fr"}
    folder = converted(source_language="en", target_language="de")
    german = Translator(folder, precision="fp32")
    before = search(german)
    assert search(german, **french) == search(Translator(converted(**french), precision="fp32"))
    assert search(german, **french) != before == search(german)


def test_a_language_that_the_model_lacks_is_refused(stock_model, tmp_path):
    folder = seqloom.convert(stock_model("marian"), tmp_path / "m", target_language="de").output
    with pytest.raises(seqloom.InputError, match="not among the model's languages"):
        Translator(folder).translate("big dog", target_language="Polish")


def kinds(translator, **languages):
    (result,) = translator.translate("big dog", **languages)
    return [warning.kind for warning in result.warnings]


def test_a_model_knows_its_languages_without_its_record(translator, trained, tmp_path):
    assert kinds(translator, target_language="fr") == ["unchecked_language"]
    folder = seqloom.convert(trained.output, tmp_path / "m", target_language="Deutsch").output
    (folder / "training_record.json").unlink()  # which a model on the Hub lacks
    german = Translator(folder)
    assert kinds(german, target_language="de-AT") == []
    with pytest.raises(seqloom.InputError, match="is French, but the model was made for German"):
        german.translate("big dog", target_language="fr")


@pytest.mark.parametrize(
    ("prefix", "source", "target", "expected", "checked"),
    [
        ("translate French to German: ", None, "de", None, True),
        ("translate French to German: ", "en", None, "translate English to German: ", True),
        ("translate English to German: ", None, "ja", "translate English to Japanese: ", False),
        ("translate my way: ", "en", "de", None, False),
    ],
)
def test_t5s_prefix_changes_only_as_asked(prefix, source, target, expected, checked, tokenizer):
    model = random_model(converted_from="t5", source_prefix=prefix)
    pair = Languages(model, tokenizer, (None, None)).pair(source, target)
    assert (pair.prefix, pair.checked) == (expected, checked)


def test_a_model_in_memory_and_its_tokenizer_stay_as_they_are(trained):
    model, tokenizer = (auto.from_pretrained(trained.output) for auto in (AutoModel, AutoTokenizer))
    tokenizer.backend_tokenizer.enable_truncation(2)
    before = model.config.to_dict(), tokenizer.backend_tokenizer.to_str()
    (result,) = Translator.from_model(model, tokenizer).translate("cat sees one dog")
    assert result.text == "Hund eins sieht Katze"
    assert (model.config.to_dict(), tokenizer.backend_tokenizer.to_str()) == before
