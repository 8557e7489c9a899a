"""What the text layer does with a memory: approved sentences, and matches for the model."""

import copy

import pytest

from seqloom.memory.memory import Entry, Lookup, Memory
from seqloom.modeling.text.engine import SearchOptions
from seqloom.modeling.text.memory_lookup import Match
from seqloom.modeling.text.tokens import Tokens
from seqloom.modeling.text.translator import TextTranslator
from tests.support.toy_translator import ToyEngine, sentence_corpus, word_for_word


def translate(text, pairs, write=word_for_word, **fields):
    """The result, and the model's inputs without their last end token."""
    config, tokenizer = copy.deepcopy(sentence_corpus()[0]), sentence_corpus()[1]
    config.update(fields)
    translator = TextTranslator(config, Tokens(tokenizer))
    engine = ToyEngine(translator, lambda source: write(source.partition("</s>")[0]))
    plan = translator.plan(text, memory=Lookup(Memory(Entry(*p) for p in pairs), "", None))
    ((_, (result,)),) = translator.translate(engine, [plan], SearchOptions(scored=True))
    return result, [" ".join(each.replace("</s>", " | ").split()) for each in engine.asked]


def test_an_approved_text_skips_the_model_and_its_length_limit():
    text = "Big dog. " + "cat " * 600
    result, asked = translate(text, [(text, "kurz")])
    assert (result.text, result.origin, result.confidence, asked) == ("kurz", "memory", 1, [])
    assert (result.doubtful, result.match) == (False, Match(text, "kurz", 1))


def test_only_the_other_sentences_go_to_the_model():
    result, asked = translate(
        "Big dog. Cat. <b>Fish 5.</b>", [("Big dog.", "A!"), ("Fish 4.", "4 B")]
    )
    assert (result.text, result.origin, asked) == ("A! Katze. <b>5 B</b>", "model", ["Cat."])


def test_approved_sentences_are_joined_as_their_script_needs():
    result, _ = translate("你好。再见。", [("你好。", "Hello."), ("再见。", "Bye.")])
    assert (result.text, result.origin, result.warnings) == ("Hello. Bye.", "memory", ())


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "Big dog sees."),
        ({"match_threshold": 0.75}, "Big dog sees. | 7 | Katze groß."),
        ({"match_threshold": 0.8}, "Big dog sees."),
        ({"match_threshold": 0.5, "max_position_embeddings": 7}, "Big dog sees."),
    ],
)
def test_a_model_that_reads_matches_gets_one_that_is_near_and_fits(fields, expected):
    result, asked = translate("Big dog sees.", [("Big cat sees.", "Katze groß.")], **fields)
    assert asked == [expected]
    assert result.match == Match("Big cat sees.", "Katze groß.", 0.75)


def test_every_retry_has_the_match():
    _, asked = translate(
        "Big dog sees 25.", [("Big cat sees 25.", "Katze.")], lambda _: "Hund.", match_threshold=0.5
    )
    assert len(set(asked)) > 1
    assert all(each.endswith("| Katze.") for each in asked)


def test_the_quality_signs_ignore_the_match():
    pairs = [("Big cat sees.", "cat fish green café")]
    plain, _ = translate("Big dog sees.", pairs)
    helped, _ = translate("Big dog sees.", pairs, match_threshold=0.5)
    assert helped.signs == plain.signs
