from collections import Counter
from random import Random

import lxml.html
import pytest

from seqloom import InputError
from seqloom.documents.base import Options, Place
from seqloom.documents.markup.html_page import HtmlPage
from tests.support.fake_translations import results, shouted, sources, translated_by
from tests.support.markup import adding_syntax, mangling_tags

PAGE = """<!DOCTYPE html>
<html lang=en>
<head><meta charset="utf-8"><title>a title</title>
<meta name="description" content='a summary'><meta name="viewport" content="width=1">
<style>body { color: red }</style><script>if (a < b) write("<p>no</p>")</script></head>
<body>
  <p CLASS=x>
    click <a href="/s" title="a hint">the <b>save</b> button</a> or <img src=a.png alt=icon>
    now &amp; <code>rm -rf</code>.<br>
    next <!-- note --> line
  </p>
  <pre>as it is</pre><textarea placeholder="your name">typed <b></textarea>
  <ul><li translate="no">brand<li>an item</ul>
  <p translate=no title="kept">no <span translate=yes>but this</span><p>{{ user.name }} left
</body></html>
"""


def translated(page, model, **options):
    return translated_by(HtmlPage(page, "a.html", Options(**options)), model)


def structure(page):
    elements = lxml.html.document_fromstring(page).iter("*")
    return Counter((each.tag, *sorted(each.attrib)) for each in elements)


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_text_and_its_attributes_change_and_all_else_stays(start, end):
    expected = PAGE.replace("\n    now &", " now &").replace(
        " <!-- note --> line", " LINE<!-- note -->"
    )
    words = (
        "a title|a summary|click|a hint|the |save|button|now &|next|your name|an item|but this|left"
    )
    for text in [*words.split("|"), " or "]:
        expected = expected.replace(text, text.upper())
    expected = expected.replace("alt=icon", 'alt="ICON"').replace("lang=en", "lang=de")
    found = translated(start + PAGE.replace("\n", end), shouted, target_language="de")
    assert found == start + expected.replace("\n", end)


def test_a_sentence_is_one_text_with_its_tags_and_its_place():
    page = HtmlPage('<h1>\n<a href="/">A&nbsp;b</a></h1><p>Click\n<b>it</b> <img alt=x>', "a")
    assert [(text.source, text.place) for text in page.texts] == [
        ("A\xa0b", Place(1)),
        ("Click <b>it</b>", Place(2)),
        ("x", Place(3, "alt")),
    ]


def test_the_links_of_a_menu_are_not_one_sentence():
    assert sources(HtmlPage("<a>Home</a> | <a>Help</a>", "a")) == [
        "<a>Home</a><br>|<br><a>Help</a>"
    ]


def test_tags_follow_their_words():
    page = '<p>a <a href="1">red</a> <a href="2">car</a></p>'
    reordered = 'une <a href="2">auto</a> <a href="1">rouge</a>'
    assert translated(page, lambda _: reordered) == f"<p>{reordered}</p>"


def test_text_that_looks_like_a_tag_is_told_from_the_tag():
    page = "<p>use <b>the</b> tag &lt;b&gt; or &lt;g1&gt;</p>"
    assert translated(page, shouted) == "<p>USE <b>THE</b> TAG &lt;b&gt; OR &lt;g1&gt;</p>"


@pytest.mark.parametrize(
    "translation",
    [
        "eins zwei drei",
        "eins </a>zwei<a> drei",
        "eins <a></a>zwei drei",
        "eins <a>zwei</a> <a>drei</a>",
    ],
)
def test_misplaced_tags_get_their_places_in_the_source_and_a_warning(translation):
    page = HtmlPage("one <a>two</a> six", "a")
    (result,) = results(page, lambda _: translation)
    assert result.doubtful
    assert result.has_warning("lost_span")
    assert page.rewritten([result]) == b"eins <a>zwei</a> drei"


def test_the_tags_before_and_after_a_lost_one_stay_where_the_model_put_them():
    page = HtmlPage("a <b>b</b> c <a>d</a> e <i>f</i> g", "a")
    (result,) = results(page, lambda _: "1 2 3 <b>4</b> 5 6 7 <i>8 9</i> 0")
    assert page.rewritten([result]) == b"1 2 3 <b>4</b> 5 <a>6</a> 7 <i>8 9</i> 0"
    assert result.warnings[0].items == ("<a>", "</a>")


def test_a_link_never_gets_inside_another():
    found = translated("<a id=1>a</a> b <a id=2>c</a>", lambda _: "<a id=1>x <a id=2>y</a></a> z")
    assert found == "<a id=1>x</a> y <a id=2>z</a>"


def test_a_pair_without_words_is_one_tag():
    page = 'see <a href="a"><code>b</code></a>.<sup><a>1</a></sup> take <b>2</b> <i class=c></i>'
    assert sources(HtmlPage(page, "a")) == ["see <x1/>.</x2> take <b>2</b>"]
    assert translated(page, shouted) == page.replace("see", "SEE").replace("take", "TAKE")


@pytest.mark.parametrize("translation", ["", "eins"])
def test_the_source_stays_if_the_translation_has_no_room_for_its_tags(translation):
    assert translated("one <a>two</a> six", lambda _: translation) == "one <a>two</a> six"


@pytest.mark.parametrize("model", [adding_syntax, mangling_tags])
def test_a_translation_never_changes_the_structure(model):
    for seed in range(60):
        assert structure(translated(PAGE, model(Random(seed)))) == structure(PAGE), seed


def test_tags_that_overlap_or_hold_blocks_keep_their_order():
    page = "<p>a <b>b <i>c</b> d</i> e</p><a href=x>f <div>g</div> h</a>"
    assert (
        translated(page, shouted) == "<p>A <b>B <i>C</b> D</i> E</p><a href=x>F <div>G</div> H</a>"
    )


def test_the_page_names_its_language_and_its_encoding(caplog):
    page = '<html><meta content="text/html; charset=latin1"><p lang="fr">a'
    expected = '<html lang="de"><meta content="text/html; charset=utf-8"><p lang="fr">ä'
    assert translated(page, lambda _: "ä", target_language="de") == expected
    assert caplog.text == ""
    translated("<html>a", lambda _: "ä")
    assert "names no encoding" in caplog.text


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ('a\n<p class="b>c', "line 2 has a tag, comment or script that never ends"),
        ("a\n\n<!-- b", "line 3 has a tag, comment or script that never ends"),
        ("\n" + "<div>" * 600, "line 2 nests over the limit of 512"),
    ],
)
def test_a_malformed_page_is_refused_with_its_line(page, message):
    with pytest.raises(InputError, match=f"a.html, {message}"):
        HtmlPage(page, "a.html")


def test_icons_and_phrases_in_another_language_stay():
    page = (
        '<html lang="en-US"><p><i class="big material-icons">delete</i> {0}'
        '<p>{0} <q lang="fr">merci</q> <b lang="en-GB">{0}</b><optgroup label="{0}">'
    )
    assert translated(page.format("say"), shouted) == page.format("SAY")
