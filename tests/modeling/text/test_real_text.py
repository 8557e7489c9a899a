"""The text rules and the warnings together, around a stand-in that has a small model's faults."""

import random
import re

import pytest

from seqloom.modeling.text.glossary import Glossary
from seqloom.modeling.text.statistics import CorpusStatistics
from tests.support.toy_translator import _tokens, kinds, translate, word_for_word


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BIG DOG SEES CAT.", "GROẞ HUND SIEHT KATZE."),
        ("BIG DOG SEES {name} AT www.a.org", None),
        ("Big Dog Sees Cat.", "Groß Hund sieht Katze."),
        ("big dog sees cat.", "Groß Hund sieht Katze."),
        ("big dog sees cat", "groß Hund sieht Katze"),
        ("Dog sees BIG cat.", "Hund sieht groß Katze."),
        ("Big do\xadg\xa0sees  \u200ecat.", "Groß Hund sieht Katze."),
        ("Big dog’s ﬁsh sees cafe\u0301.", "Groß Hundes Fisch sieht Café."),
        ("Ｄｏｇ sees cat.\u200e Cat sees dog.", "Hund sieht Katze. Katze sieht Hund."),
        ("Dog sees 4817 fish.", "Hund sieht 4817 Fisch."),
        ("Dog sees 12.75 fish.", "Hund sieht 12.75 Fisch."),
        ("Dog sees -15 fish.", "Hund sieht -15 Fisch."),
        ("Dog\u200bsees\u3000cat.", "Hund sieht Katze."),
        ("Dog sees O'Neill.", "Hund sieht O'Neill."),
        ("Dog sees ① cat.", "Hund sieht ① Katze."),
        ("Dog sees $1 fish.", "Hund sieht $1 Fisch."),
        ("Dog sees Anneliese Kowalczyk.", "Hund sieht Anneliese Kowalczyk."),
        ("DOG SEES BIG HEIDELBERG.", "HUND SIEHT GROẞ HEIDELBERG."),
        ("Dog likes --no-owner and /etc/app.conf.", "Hund mag --no-owner und /etc/app.conf."),
        ("DOG LIKES search_path", "HUND MAG search_path"),
        ("Dog sees Привет мир and cat.", "Hund sieht Привет мир und Katze."),
        ("Dog sees cat?", "Hund sieht Katze?"),
        ("Dog sees cat?!", "Hund sieht Katze?!"),
        ("Dog sees cat:", "Hund sieht Katze:"),
        ("Dog sees cat…", "Hund sieht Katze…"),
        ("Big dog", "Groß Hund"),
        ("red", "rot"),
        ("“Dog sees cat.”", "“Hund sieht Katze.”"),
        ('"Dog sees cat. Cat sees dog!"', '"Hund sieht Katze. Katze sieht Hund!"'),
        ('Dog sees "big cat".', 'Hund sieht "groß Katze".'),
        ("Dog (big) sees cat.", "Hund (groß) sieht Katze."),
        ("-v, --verbose", "-v, --verbose"),
    ],
)
def test_real_text_comes_out_right_and_without_a_warning(text, expected):
    result, _ = translate(text)
    if expected is None:
        assert re.fullmatch(r"GROẞ HUND SIEHT \{name\} [A-Z]+ www.a.org", result.text)
    else:
        assert (result.text, kinds(result)) == (expected, [])


def test_the_stand_in_fails_without_the_rules():
    result, asked = translate("BIG DOG sees 4817 Heidelberg?", normalize=False)
    assert (result.text, kinds(result)) == ("Ding Ding sieht 17 Ding.", [])
    assert asked == ["BIG DOG sees 4817 Heidelberg?"]


@pytest.mark.parametrize("written", ["Hund sieht 1.250,5 Fisch.", "Hund sieht 1 250,50 Fisch."])
def test_a_number_stays_visible_and_may_be_written_the_targets_way(written):
    result, asked = translate("Dog sees 1,250.50 fish.", lambda _: written)
    assert (result.text, asked) == (written, ["Dog sees 1,250.50 fish."])


def test_only_what_was_lost_is_hidden():
    result, asked = translate("Dog sees 17 big Heidelberg.")
    assert result.text == "Hund sieht 17 groß Heidelberg."
    assert asked == ["Dog sees 17 big Heidelberg.", "Dog sees 17 big <placeholder_0>."]


@pytest.mark.parametrize(("word", "expected"), [(" drei", "drei"), ("", "3"), (" eins", "3")])
def test_a_small_number_may_become_the_word_that_the_corpus_has_for_it(word, expected):
    result, _ = translate("Dog sees 3 fish.", lambda s: word_for_word(s).replace(" 17", word))
    assert (result.text, kinds(result)) == (f"Hund sieht {expected} Fisch.", [])


def test_a_sentence_that_lacks_the_space_before_it_gets_one():
    assert translate("Dog sees cat.Cat sees fish.")[1] == ["Dog sees cat.", "Cat sees fish."]
    assert "`a cat.Cat b`" in translate("Dog sees `a cat.Cat b`.")[0].text


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Dog sees CloudSync 3.14", "3.14"), ("Dog sees Fish 2.5 small", "2,5")],
)
def test_a_version_keeps_its_point_and_a_decimal_need_not(text, expected):
    result, _ = translate(text, lambda source: source.replace(".", ","))
    assert expected in result.text


def test_a_number_that_is_lost_for_good_is_put_back_and_named():
    result, _ = translate("Dog sees 4817 fish.", lambda _: "Hund sieht Fisch.")
    assert "4817" in result.text
    assert [(each.kind, each.items) for each in result.warnings] == [("changed_number", ("4817",))]


def test_a_sentence_in_an_unknown_script_is_passed_through_and_flagged():
    result, asked = translate("Big dog. Сегодня\u200e хорошая погода.")
    assert result.text == "Groß Hund. Сегодня\u200e хорошая погода."
    assert (kinds(result), asked) == (["unknown_script"], ["Big dog."])
    assert translate("你好。")[0].confidence == 0


@pytest.mark.parametrize("joint", [", ", "; ", " and "])
@pytest.mark.parametrize("count", [3, 8])
def test_a_long_sentence_is_translated_in_clauses(joint, count):
    result, _ = translate(
        joint.join(["Big dog sees red cat", *["big dog sees red cat"] * count]) + "!"
    )
    clauses = ["Groß Hund sieht rot Katze", *["groß Hund sieht rot Katze"] * count]
    assert (result.text, kinds(result)) == (joint.replace("and", "und").join(clauses) + "!", [])


@pytest.mark.parametrize(
    ("text", "written", "kind", "items"),
    [
        ("Big dog sees red cat.", "Groß Hund sieht.", "omission", ("red", "cat")),
        ("Big dog sees.", "Groß Hund sieht sieht.", "repetition", ()),
        ("Dog chien voit cat.", "Hund sieht mag Katze.", "unfamiliar_input", ("chien", "voit")),
    ],
)
def test_a_doubtful_translation_says_why(text, written, kind, items):
    result, _ = translate(text, lambda _: written)
    assert [(each.kind, each.items) for each in result.warnings] == [(kind, items)]
    assert result.doubtful
    assert result.confidence < translate("Big dog sees red cat.")[0].confidence < 1


@pytest.mark.parametrize("kept", [1.0, 0.8])
def test_without_a_lexicon_a_long_sentence_is_compared_with_its_clauses(kept, monkeypatch):
    monkeypatch.setattr(_tokens(), "statistics", CorpusStatistics())
    text = ", ".join(f"dog {n} sees cat {n + 1} and fish {n + 2}" for n in range(10)) + "."
    text = re.sub(r"\d+", lambda found: "x" * (1 + int(found[0]) % 7), text).capitalize()

    def write(source):
        return source[: int(kept * len(text))].upper() if source == text else source.swapcase()

    result, _ = translate(text, write)
    assert (len(result.text), result.text.isupper()) == (len(text), kept == 1)


def test_words_that_are_omitted_or_copied_are_named():
    assert translate("Big dog sees cat.", lambda _: "Groß Hund sees Katze.")[0].untranslated == (
        "sees",
    )
    assert "untranslated" in kinds(translate("Big dog sees red cat.", lambda source: source)[0])


def test_a_wider_search_finds_the_word_beside_a_placeholder():
    answers = ["Hund <placeholder_0> Fisch.", "Hund sieht <placeholder_0> Fisch."]
    assert (
        translate("Dog sees {name} fish.", lambda _: answers)[0].text == "Hund sieht {name} Fisch."
    )


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("red cat", "Dog sees red cat.", "Hund sieht red cat."),
        ("red cat", "BIG DOG SEES red cat.", "GROẞ HUND SIEHT red cat."),
        (r"\[\[.*?\]\]", "Dog sees [[One. {x} <b>]].", "Hund sieht [[One. {x} <b>]]."),
        ("x*", "Big dog.", "Groß Hund."),
    ],
)
def test_a_users_pattern_is_kept(pattern, text, expected):
    result, _ = translate(text, keep=[re.compile(pattern)])
    assert (result.text, kinds(result)) == (expected, [])


def test_a_term_is_found_through_a_soft_hyphen_and_keeps_its_case():
    terms = Glossary({"fish": "eFisch"})
    assert translate("BIG DOG SEES FI\xadSH.", glossary=terms)[0].text == "GROẞ HUND SIEHT eFisch."


@pytest.mark.parametrize("seed", range(10))
def test_whatever_must_be_kept_is_kept_or_flagged(seed):
    rng = random.Random(seed)
    kept = "--all a_b /x/y.z CloudSync Ctrl+S %@ {x} Okonkwo 4817 3.75 мир → <b>dog</b> 😀".split()
    other = [
        *"dog BIG Cat sees and , ; ( ) \" ' * ? ... . \0 \1 \xad İ ß 好 - \u0301".split(" "),
        "\n",
    ]
    for _ in range(60):
        words = rng.choices(kept, k=rng.randrange(12)) + rng.choices(other, k=rng.randrange(25))
        rng.shuffle(words)
        result, _ = translate(" ".join(words))
        for word in {*words} & {*kept} - {"<b>dog</b>"}:
            assert result.warnings or word.lower() in result.text.lower()
        assert 0 <= result.confidence <= 1
        assert not re.search("[\ufdd0-\ufddf]", result.text)
