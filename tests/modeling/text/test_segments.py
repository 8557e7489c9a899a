"""Splitting texts and protecting their spans, with a function in the model's place."""

import random

import pytest

from seqloom.modeling.text.glossary import Glossary
from seqloom.modeling.text.placeholder_tokens import ReservedPlaceholders
from seqloom.modeling.text.placeholders import (
    PLACEHOLDER,
    assign_placeholders,
    lost_spans,
    protect,
    repair,
    restore,
)
from seqloom.modeling.text.segments import Segment, Segmenter, assemble
from seqloom.modeling.text.spans import PLACEHOLDERS, parse, source_of, spans_of
from seqloom.modeling.text.tokens import Tokens

SENTENCES = Segmenter(True, True, "letters")


def through(model, text, segmenter=SENTENCES):
    layout, results = segmenter.layout(text), []
    for parts in (item.parts for item in layout if isinstance(item, Segment)):
        placeholders = assign_placeholders(spans_of(parts))
        results.append(restore(model(protect(parts, placeholders).strip()), parts, placeholders))
    return assemble(layout, results)


def given(text, segmenter=SENTENCES):
    return [source_of(item.parts) for item in segmenter.layout(text) if isinstance(item, Segment)]


@pytest.mark.parametrize(
    "span",
    [
        *"{name} {} {0:>8} {{x.y}} ${total} %s %1$s %-5.2f %lu %(user)s %@ %1 %% %PATH%".split(),
        *"$HOME &nbsp; <br/> </b> <0> </s> <placeholder_3> jo.x+y@mail.example.org".split(),
        *"https://example.org/a_(b)?c=1.2#d www.example.org https://zh.example.org/wiki/书".split(),
        *"😀 ❤️ 👍🏽 👨‍👩‍👧 🇩🇪 1️⃣ 🎉🎉".split(),
        *('<a href="/x?a>b. C">', "{{ user.name }}", "{% if x %}", "`ls -l`", PLACEHOLDERS[0]),
        *"%n %m %L1 %Y %<PRIu64> %<name>s &amp; &lt; müller@bücher.de HTTP://A.ORG/B".split(),
        *("<%= name %>", "<!DOCTYPE html>", '<?xml version="1.0"?>', "<a title='a > b'>"),
        *("`git commit -m 'x'`", "```python", "<code>print it</code>"),
        "{n, plural, one {# file} other {# files}}",
    ],
)
def test_a_span_is_found_whole_and_no_further(span):
    for text in (f"See {span}, then.", f"(see {span})", f"See {span}."):
        assert [found.source for found in spans_of(parse(text))] == [span]


@pytest.mark.parametrize(
    "text",
    ["50% of 3 < 4 > 2", "eine 50%ige Lösung", "$5, 100%", "tom &apos;s", "a@b", "`a' or `b'"],
)
def test_ordinary_text_has_no_span(text):
    assert parse(text) == [text]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("a %1%2, %H:%M", ["%1", "%2", "%H", "%M"]),
        ("写信给jo@example.org了解", ["jo@example.org"]),
        ("[1] ![a cat](img/cat.png)", ["![", "](img/cat.png)"]),
    ],
)
def test_spans_among_close_neighbours(text, spans):
    assert [found.source for found in spans_of(parse(text))] == spans


def test_a_link_keeps_its_target_and_a_speaker_the_dash():
    text = "See [the dog](docs/dog.md) now.\n-Who?\n<i>- Me.</i>\n-5 degrees"
    assert given(text)[1:] == ["Who?", "Me.", "-5 degrees"]
    assert through(str.upper, text) == text.upper().replace("DOCS/DOG.MD", "docs/dog.md").replace(
        "I>", "i>"
    )


def test_a_text_to_be_summarised_is_not_cut_at_its_ninth_term():
    text, segmenter = (
        "A virus. " * 11 + "End.",
        Segmenter(False, False, "digits", Glossary({"virus": "V"})),
    )
    assert given(text, segmenter) == [text]
    assert through(str, text, segmenter) == text.replace("virus", "V", 8)


def test_a_term_matches_however_it_was_typed():
    glossary = Glossary({"face mask": "1", "dog's bowl": "2", "café": "3"})
    assert [given for *_, given in glossary.find("face\xa0mask dog’s bowl cafe\u0301")] == [*"123"]
    assert list(glossary.find("a  face \xa0mask  café")) == [(3, 13, "1"), (15, 19, "3")]
    assert list(Glossary({"face  mask": "1"}).find("face mask")) == [(0, 9, "1")]


def test_an_address_ends_where_chinese_goes_on():
    assert spans_of(parse("访问https://example.org/a了解。"))[0].source == "https://example.org/a"


def test_the_model_gets_sentences_and_nothing_that_has_no_words():
    text = "  - One. Two?\r\n\r\n---\n😀\n\t12:30\n<p><i>Three. Four</i> 🎉</p>{x}: %s\nFive<br>six"
    assert given(text) == ["One.", "Two?", "Three.", "Four", "Five", "six"]
    assert through(str.upper, text) == (
        "  - ONE. TWO?\r\n\r\n---\n😀\n\t12:30\n<p><i>THREE. FOUR</i> 🎉</p>{x}: %s\nFIVE<br>SIX"
    )
    assert given("See <a title='A. B'>it</a>. <b>Go</b> on! 😀 Bye") == [
        *("See <a title='A. B'>it</a>.", "<b>Go</b> on!", "Bye")
    ]


def test_a_model_of_whole_texts_gets_all_but_the_outer_spaces():
    assert given(" One.\n\nTwo {x}. \n", Segmenter(False, False, "letters")) == ["One.\n\nTwo {x}."]


@pytest.mark.parametrize(("least", "count"), [("letters", 1), ("digits", 2), ("symbols", 3)])
def test_the_config_says_what_is_worth_translating(least, count):
    assert given("a\n4 2\n.-\n ", Segmenter(True, False, least)) == ["a", "4 2", ".-"][:count]


def test_the_target_decides_on_the_space_between_sentences():
    assert through(lambda _: "Good.", "好。好。") == "Good. Good."
    assert through(lambda _: "好。", "Good. Good.  Good.") == "好。好。  好。"


@pytest.mark.parametrize("seed", range(10))
def test_a_model_that_copies_gives_the_text_back(tokenizer, seed):
    rng, tokens = random.Random(seed), ReservedPlaceholders(Tokens(tokenizer))
    forms = "W W W W, W. W? (W) {a} %s %2$d <b>W</b> <i><u>W</u></i> <b>{b}</b> W😀 😀 <br> \n ---"
    forms += " [W](a.md)"
    words = ["Dog", "Größe", "Www", "42", "Tom's", "https://example.org/?a=1&b=2/"]

    def model(text):
        return tokens.decode(tokens.encode([" " + text])[0])

    for _ in range(20):
        chosen = rng.choices(forms.split(" "), k=rng.randrange(40))
        text = " ".join(form.replace("W", rng.choice(words[:-1]), 1) for form in chosen)
        text += rng.choice(["", " " + words[-1]])
        assert through(model, text) == text


def test_placeholders_leave_the_words_their_tokens(tokenizer):
    parts = parse("red <b>big cat</b> sees {x}, dog")
    (ids,) = ReservedPlaceholders(Tokens(tokenizer)).encode(
        [protect(parts, assign_placeholders(spans_of(parts)))]
    )
    assert [id for id in ids if 3 <= id <= 18] == [11, 15, 3]
    assert [id for id in ids if not 3 <= id <= 18] == tokenizer("red big cat sees , dog").input_ids


@pytest.mark.parametrize(
    ("source", "written", "lost", "repaired"),
    [
        ("a {x} b {y}", "B 1 A 0", [], "B {y} A {x}"),
        ("a {x} b {y}", "A 0 B", ["{y}"], "A {x} B {y}"),
        ("a {x} b", "A 0 B 0 5", ["{x}"], "A {x} B"),
        ("a <b>b</b> c", "Ac B8 C", ["<b>", "</b>"], "A <b>B</b> C"),
        ("a <b>b</b> c", "A B C", ["<b>", "</b>"], "<b>A B C</b>"),
        ("a <b>b</b> <i>c</i>", "A9 Cd8 Bc", [], "A <i>C</i> <b>B</b>"),
        ("a <b>b</b> <i>c</i>", "A8 B9 Cc Dd", ["<i>", "</i>"], "A <b>B</b> C <i>D</i>"),
        ("at www.a.org now", "AT0NOW", [], "AT www.a.org NOW"),
    ],
)
def test_lost_spans_are_named_and_repaired(source, written, lost, repaired):
    """Digits and small letters are placeholders here, by their hexadecimal number."""
    written = written.translate(str.maketrans("0123456789abcdef", PLACEHOLDERS))
    parts = parse(source)
    placeholders = assign_placeholders(spans_of(parts))
    assert lost_spans(parts, restore(written, parts, placeholders)) == lost
    text = restore(repair(written, placeholders) if lost else written, parts, placeholders)
    assert (text, lost_spans(parts, text), PLACEHOLDER.search(text)) == (repaired, [], None)


def test_terms_match_whole_words_and_the_longest_first():
    terms = {
        "case": "Fall",
        "active case": "aktiver Fall",
        "WHO": "WGO",
        "病毒": "virus",
        "C++": "C",
    }
    segmenter = Segmenter(True, True, "letters", Glossary(terms))
    text = "Active case, who showcases WHO's CASE {case} in C++? 新病毒。"
    assert (
        through(str, text, segmenter)
        == "aktiver Fall, who showcases WGO's Fall {case} in C? 新virus。"
    )


@pytest.mark.parametrize("terms", [{"a": ""}, {" ": "b"}, {"a": 1}, ["a"]])
def test_a_glossary_holds_texts(terms):
    with pytest.raises((TypeError, ValueError), match="glossary"):
        Glossary(terms)
