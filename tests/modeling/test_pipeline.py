import pytest
from datasets import Dataset
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

import seqloom
from seqloom.modeling.fast.model import FastModel

TEXTS = ["cat sees one dog", "big dog", "red bird likes"]
RESULTS = [
    {"translation_text": text} for text in ("Hund eins sieht Katze", "Hund groß", "mag Vogel rot")
]


@pytest.fixture(scope="module")
def translate(trained):
    return pipeline("translation", str(trained.output), trust_remote_code=True)


def test_results_have_the_shapes_of_the_stock_pipeline(translate):
    assert translate(TEXTS[0]) == RESULTS[:1]
    assert translate(TEXTS) == RESULTS
    assert translate([]) == []
    several = translate(TEXTS, num_return_sequences=2)
    assert [(len(row), row[0]) for row in several] == [(2, result) for result in RESULTS]
    (found,) = translate(TEXTS[1], return_tensors=True)
    assert found["translation_token_ids"][1:].tolist() == translate.tokenizer("Hund groß").input_ids


def test_datasets_and_generators_give_a_result_for_each_row(translate):
    table = Dataset.from_dict({"text": TEXTS})
    for rows in (KeyDataset(table, "text"), table, iter(TEXTS)):
        assert list(translate(rows)) == [[result] for result in RESULTS]
    assert translate(table["text"]) == RESULTS
    assert len(translate(KeyDataset(table, "text"))) == 3
    with pytest.raises(ValueError, match=r"columns \['text'\]"):
        translate(table.to_pandas())
    with pytest.raises(TypeError):
        translate(None)
    with pytest.raises(ValueError, match=r"columns \['text', 'id'\]"):
        list(translate(table.add_column("id", [1, 2, 3])))


@pytest.mark.parametrize(("size", "batches"), [(None, [3]), (1, [1, 1, 1]), (2, [2, 1])])
def test_batching_changes_no_result(translate, size, batches, monkeypatch):
    """The batches are counted in the fast path's encoder. A hook would turn that path off."""
    seen, encode = [], FastModel.encode

    def counting(self, ids, padding):
        seen.append(len(ids))
        return encode(self, ids, padding)

    monkeypatch.setattr(FastModel, "encode", counting)
    assert translate(TEXTS, batch_size=size) == RESULTS
    assert seen == batches


def test_generation_arguments_hold_for_the_pipeline_or_for_one_call(trained):
    short = pipeline("translation", str(trained.output), trust_remote_code=True, max_new_tokens=1)
    with pytest.warns(UserWarning, match="1 of the translations reached the length cap"):
        assert short("big dog") == [{"translation_text": "Hund"}]
    assert short("big dog", max_new_tokens=9) == RESULTS[1:2]
    assert len(short("big dog", do_sample=True, num_return_sequences=3, max_new_tokens=9)) == 3
    with pytest.raises(ValueError, match="no_such_setting"):
        short("big dog", no_such_setting=1)


def test_nothing_is_cut_unless_asked(translate):
    with pytest.raises(ValueError, match=r"Text 2 has \d+ tokens, over the limit of 1024"):
        translate(["big dog", "dog " * 2000])
    assert len(translate("dog " * 2000, truncation=True, num_beams=1)) == 1
    assert translate(["", "big dog"]) == [{"translation_text": ""}, RESULTS[1]]
    with pytest.raises(TypeError, match="Text 1 must be a string"):
        translate([None])


def test_the_command_gives_the_same_translations(translate, trained, unseen):
    texts = [source + " unheard of" for source, _ in unseen[:10]]
    found = [result["translation_text"] for result in translate(texts)]
    assert seqloom.translate(trained.output, texts, engine="torch") == found


def test_precision_is_fixed_when_the_pipeline_is_made(translate):
    with pytest.raises(ValueError, match=r"Give precision to pipeline\(\)"):
        translate("big dog", precision="int8")


def test_truncation_in_another_thread_cuts_no_source(translate, monkeypatch):
    """The other thread's call comes at the worst moment: just after ours has set its options."""
    shared = translate.tokenizer
    set_options = type(shared).set_truncation_and_padding

    def interrupted(self, *args, **kwargs):
        set_options(self, *args, **kwargs)
        shared.backend_tokenizer.enable_truncation(2)

    monkeypatch.setattr(type(shared), "set_truncation_and_padding", interrupted)
    assert len(shared(TEXTS[0]).input_ids) == 2
    assert translate(TEXTS) == RESULTS
