import pytest
import torch
from transformers import TextIteratorStreamer, pipeline

import seqloom
from seqloom.hub.loading import load_checkpoint
from seqloom.modeling.engine_seqloom import TorchEngine
from seqloom.modeling.text.engine import Hypothesis, SearchOptions
from seqloom.modeling.text.settings import splits_sentences
from tests.support.helpers import END, random_model, random_rows, small_config


@pytest.fixture
def translate(trained):
    model, tokenizer = load_checkpoint(trained.output)
    return pipeline("seqloom-translation", model=model, tokenizer=tokenizer)


@pytest.fixture
def scripted(translate, monkeypatch):
    """Lets a function of the source stand in for the search. Returns the sources that it got."""
    tokenizer, asked = translate.tokenizer, []
    translate.model.config.text_rules = []  # test_real_text.py has those

    def script(answers):
        def search(engine, sources, options):
            for row, ids in enumerate(sources):
                asked.append(tokenizer.decode(ids[:-1]))
                texts = (answers(asked[-1]) * options.count)[: options.count]
                yield row, [Hypothesis([0, *tokenizer(t).input_ids]) for t in texts]

        monkeypatch.setattr(TorchEngine, "search", search)
        return asked

    return script


def text_of(results):
    return results[0]["translation_text"]


def test_a_paragraph_goes_in_as_the_checkpoint_or_the_caller_says(translate, scripted):
    asked = scripted(lambda source: [source.upper()])
    assert text_of(translate("  One. Two.\n\n---\n三。四。")) == "  ONE. TWO.\n\n---\n三。四。"
    translate("Five. Six.", split_sentences=False)
    translate.model.config.split_sentences = False
    translate("Seven. Eight.")
    assert asked == ["One.", "Two.", "三。", "四。", "Five. Six.", "Seven. Eight."]


def test_a_paragraph_may_be_longer_than_the_model_but_no_sentence(translate, scripted):
    scripted(lambda source: ["Ja."])
    assert text_of(translate("Big dog. " * 600)) == "Ja. " * 600
    with pytest.raises(ValueError, match=r"Text 1, sentence 2 has \d+ tokens"):
        translate("Big dog. Big " + "dog " * 2000)


@pytest.mark.parametrize(
    ("settings", "splits"),
    [
        ({}, False),
        ({"converted_from": "bart"}, False),
        ({"converted_from": "t5", "source_prefix": "summarize: "}, False),
        ({"converted_from": "t5", "source_prefix": "translate English to German: "}, True),
        ({"converted_from": "marian"}, True),
        ({"converted_from": "marian", "split_sentences": False}, False),
    ],
)
def test_without_a_record_only_converted_translators_split(settings, splits):
    assert splits_sentences(small_config(**settings)) is splits


def test_each_sentence_keeps_marians_language(translate, scripted):
    asked = scripted(lambda source: ["Ja."])
    translate.model.config.converted_from = "marian"
    assert text_of(translate(">>de<< One. Two.")) == "Ja. Ja."
    assert asked == [">>de<< One.", ">>de<< Two."]


@pytest.mark.filterwarnings("error")
def test_a_taught_model_puts_placeholders_and_terms_where_their_words_go(translate, trained):
    cases = {
        "cat sees {name}": "{name} sieht Katze",
        "%1$s likes big dog": "Hund groß mag %1$s",
        "https://example.org/a.b sees {{x.y}}": "{{x.y}} sieht https://example.org/a.b",
    }
    assert [found["translation_text"] for found in translate(list(cases))] == [*cases.values()]
    assert seqloom.translate(trained.output, cases) == [*cases.values()]
    terms = {"dog": "Dackel", "cat": "Katze"}
    assert text_of(translate("cat sees dog", glossary=terms)) == "Dackel sieht Katze"


@pytest.mark.parametrize(
    ("answers", "attempts"),
    [
        ({"a {x} b": ["A {x} B"]}, 1),
        ({"a {x} b": ["A x B"], "a XY1 b": ["A XY1 B"]}, 2),
        ({"a {x} b": ["A x B"], "a XY1 b": ["A B", "XY1 XY1", "A XY1 B"]}, 3),
    ],
)
@pytest.mark.filterwarnings("error")
def test_an_untaught_model_is_checked_and_asked_again(translate, scripted, answers, attempts):
    asked = scripted(answers.get)
    translate.model.config.placeholders = "checked"
    assert (text_of(translate("a {x} b")), len(asked)) == ("A {x} B", attempts)


def test_what_is_lost_for_good_is_put_back_and_reported(translate, scripted, trained, cli):
    scripted(lambda source: ["Ja" * source.startswith("a")])
    with pytest.warns(UserWarning, match=r"lost or misplaced '\{x\}' in text 2"):
        assert translate(["a", "a {x} b"])[1] == {"translation_text": "Ja {x}"}
    command = ("translate", trained.output, "--engine", "torch", "--no-normalize")
    status, output, errors = cli(*command, stdin="a\n\na %s b\na one. b one.")
    assert (status, output) == (0, "Ja\n\nJa %s\nJa \n")
    assert "lost or misplaced '%s' in line 3" in errors
    assert "came out empty, as a whole or for a sentence (line 4)" in errors


def test_a_term_whose_placeholder_is_written_twice_comes_out_once(translate, scripted):
    scripted(lambda source: ["Ein <placeholder_0> und <placeholder_0>"])
    with pytest.warns(UserWarning, match="lost or misplaced 'Dackel'"):
        assert text_of(translate("big dog", glossary={"dog": "Dackel"})) == "Ein Dackel und"


def test_placeholders_that_a_program_fills_by_order_keep_it(translate):
    with pytest.warns(UserWarning, match=r"another order, so number them.*\(texts 1, 2\)"):
        found = translate(["%s sees %d", "{} likes {}"])
    assert [each["translation_text"] for each in found] == ["%s sieht %d", "{} mag {}"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("search", [{}, {"num_beams": 1}, {"do_sample": True}])
def test_the_search_is_constrained_to_write_each_placeholder_once(translate, search):
    torch.manual_seed(0)
    translate.model.config.text_rules = []  # they rightly warn of the words that it loses
    spans = ["{a}", "{b}", "{c}", "{d}", "{e}", "<b>", "</b>", "🎉"]
    text = text_of(translate("{a} red {b} {c} <b>cat</b> {d} 🎉 sees {e}", **search))
    assert [text.count(span) for span in spans] == [1] * len(spans)
    assert text.index("<b>") < text.index("</b>")


@pytest.mark.filterwarnings("error")
def test_a_summariser_may_leave_an_address_out(translate, scripted):
    asked = scripted(lambda source: ["Short."])
    translate.model.config.update({"split_sentences": False, "placeholders": "off"})
    assert text_of(translate("See www.a.org. Long.")) == "Short."
    assert asked == ["See www.a.org. Long."]


def test_a_model_without_a_record_keeps_its_output_but_a_loss_is_named(translate, scripted):
    asked = scripted(lambda source: ["Short."])
    translate.model.config.update({"split_sentences": None, "placeholders": None})
    with pytest.warns(UserWarning, match="lost or misplaced 'www.a.org' in text 1"):
        assert text_of(translate("See www.a.org. Long.")) == "Short."
    assert asked == ["See www.a.org. Long."]


def test_a_converted_translator_gets_no_bare_numbers_or_bullets(translate, scripted):
    asked = scripted(lambda source: ["Ja."])
    unrecorded = {"split_sentences": None, "placeholders": None, "translatable": "digits"}
    translate.model.config.update(unrecorded | {"converted_from": "marian"})
    assert (text_of(translate("12:30\n1. Yes.")), asked) == ("12:30\n1. Ja.", ["Yes."])


def test_an_unknown_token_on_either_side_is_reported(translate, scripted):
    scripted(lambda source: ["Ja" + "~" * source.startswith("b")])
    translate.tokenizer.unk_token = "~"
    with pytest.warns(UserWarning, match=r"has no token \(texts 2, 3\)"):
        translate(["a", "a~", "b"])


def test_a_translation_that_is_only_a_placeholder_counts_as_empty(translate, scripted):
    scripted(lambda source: ["<placeholder_0>"])
    with pytest.warns(UserWarning, match="came out empty"):
        translate("big dog {x}")


def test_the_candidates_of_a_paragraph_are_those_of_its_sentences(trained, translate):
    texts = ["cat dog", "red bird likes"]
    first, second = seqloom.translate(trained.output, texts, n_best=2)
    (both,) = seqloom.translate(trained.output, "\n".join(texts), n_best=2)
    assert [each.text for each in both] == [
        f"{a.text}\n{b.text}" for a, b in zip(first, second, strict=True)
    ]
    assert both[0].score == pytest.approx((3 * first[0].score + 4 * second[0].score) / 7, abs=1e-4)
    ids = translate("\n".join(texts), return_tensors=True)[0]["translation_token_ids"]
    assert translate.tokenizer.decode(ids[1:-1]) == both[0].text


def test_a_streamer_gets_one_search(translate):
    streamer = TextIteratorStreamer(translate.tokenizer, skip_special_tokens=True)
    found = text_of(translate("cat dog\nbig {x}", streamer=streamer))
    assert "".join(streamer) == found


@pytest.mark.parametrize("sample", [False, True])
@pytest.mark.parametrize("attention", ["sdpa", "eager"], ids=["fast loop", "stock loop"])
def test_a_search_without_beams_scores_as_a_forward_pass_does(attention, sample):
    model = random_model(output_bias=True, attn_implementation=attention)
    with torch.no_grad():
        model.lm_head.bias[END] += 4  # so that rows end at different steps
    engine, sources = TorchEngine(model, max_new_tokens=9), random_rows(0, 12)
    found = dict(engine.search(sources, SearchOptions(1, scored=True, sample=sample)))
    targets = [found[row][0].ids[1:] for row in range(12)]
    assert len(set(map(len, targets))) > 1
    totals = engine.log_probabilities(sources, targets)
    expected = [total / len(ids) for total, ids in zip(totals, targets, strict=True)]
    assert [found[row][0].score for row in range(12)] == pytest.approx(expected, abs=1e-4)


def test_an_end_that_the_cap_forces_counts_as_a_cut(tokenizer):
    model = random_model(vocab_size=len(tokenizer), output_bias=True)
    model.generation_config.forced_eos_token_id = END
    for bias, finished in ((-100, False), (100, True)):
        with torch.no_grad():
            model.lm_head.bias[END] = bias
        ((_, (found,)),) = TorchEngine(model, max_new_tokens=4).search([[20, END]], SearchOptions())
        assert (found.ids[-1], found.finished) == (END, finished)
