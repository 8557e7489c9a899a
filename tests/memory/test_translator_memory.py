"""`Translator` with a memory. The model is untrained, so a right answer is the memory's."""

import pytest
from datasets import Dataset

import seqloom
from tests.support.helpers import small_config, write_pairs


@pytest.fixture
def translator(tokenizer):
    model = seqloom.SeqloomForConditionalGeneration(small_config(vocab_size=len(tokenizer)))
    return lambda **options: seqloom.Translator.from_model(model, tokenizer, **options)


def test_a_dataset_is_a_memory(translator):
    memory = Dataset.from_dict({"source": ["big dog"], "target": ["Dogge"]})
    exact, near, far = translator(memory=memory).translate(["big dog", "big cat", "red"], beams=1)
    assert (exact.text, exact.origin, exact.match.similarity) == ("Dogge", "memory", 1)
    assert (near.origin, near.match.target, near.match.similarity) == ("model", "Dogge", 0.5)
    assert (far.origin, far.match) == ("model", None)


def test_remember_counts_at_once_and_writes_nothing(translator, tmp_path):
    file = write_pairs(tmp_path / "memory.tsv", [("big dog", "Dogge")])
    for each in (translator(), translator(memory=file)):
        each.remember("big dog", "Bello")
        each.remember("big dog", "Chef", context="slang")
        results = each.translate(["big dog"] * 2, contexts=[None, "slang"])
        assert [result.text for result in results] == ["Bello", "Chef"]
    assert file.read_text() == "big dog\tDogge\n"


def test_a_memory_of_many_languages_needs_a_choice_and_keeps_to_it(translator):
    memory = Dataset.from_dict({"en": ["2 dogs"], "de": ["2 Hunde"], "pl": ["2 psy"]})
    with pytest.raises(seqloom.InputError, match="`memory_source` and `memory_target`"):
        translator(memory=memory)
    polish = translator(memory=memory, memory_source="en", memory_target="pl")
    three, five = polish.translate(["3 dogs", "5 dogs"], beams=1)
    assert (three.text, five.origin) == ("3 psy", "model")
    with pytest.raises(seqloom.InputError, match="is German, but the memory holds Polish"):
        polish.translate("2 dogs", target_language="de")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda make: make(memory="no.tsv"), "The memory no.tsv doesn't exist"),
        (lambda make: make(memory_target="de"), "`memory_target` chooses a part of a memory"),
        (lambda make: make().remember("dog", " "), "The target is empty"),
        (lambda make: make().remember("\udcff", "a"), "The source is not valid Unicode"),
        (lambda make: make().translate(["a", "b"], contexts=["c"]), "1 items for 2 texts"),
    ],
)
def test_a_mistake_is_named(translator, call, message):
    with pytest.raises(seqloom.InputError, match=message):
        call(translator)


def test_a_memory_in_another_language_than_the_models_is_named(tokenizer, caplog):
    config = small_config(vocab_size=len(tokenizer), source_language="en", target_language="de")
    translator = seqloom.Translator.from_model(
        seqloom.SeqloomForConditionalGeneration(config), tokenizer
    )
    translator.with_memory(Dataset.from_dict({"en": ["dog"], "de_AT": ["Hund"]}))
    assert "The model writes" not in caplog.text
    translator.with_memory(Dataset.from_dict({"de": ["Hund"], "en": ["dog"]}))
    assert "writes German, but the memory's translations are in English" in caplog.text
