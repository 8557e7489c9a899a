import re

import pytest
from lxml import etree

from seqloom import InputError
from seqloom.documents.android import AndroidStrings
from tests.support.fake_translations import (
    SAVED,
    copied,
    places,
    random_syntax,
    results,
    rewritten,
    shouted,
    sources,
    translated_by,
)

# What stands in «» is text to translate.
MARKED = r"""<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- für später -->
    <string name="app" translatable="false">cloud</string>
    <string name="cant">«can\'t».\n«try» \"«it»\" &amp; «go»</string>
    <string name="tags" note="a > b">
        «see» <a href="x?a=1&amp;b=2">«the» <b>«file»</b></a>
    </string>
    <string name="kept"><xliff:g>%d</xliff:g> «in» <xliff:g id="p">My Drive</xliff:g></string>
    <string name="html"><![CDATA[«a» <i>«word»</i>]]></string>
    <string name="escaped">«a» &lt;i&gt;«word»&lt;/i&gt;</string>
    <string name="quoted">"  «spaced» "</string>
    <string name="other">@string/app</string>
    <string name="empty"/>
    <color name="sky">blue</color>
    <plurals name="cats"><item quantity="one">%1$d «cat»</item></plurals>
    <string-array name="days"><item>«sun»</item><item>«mon»</item></string-array>
    <string-array name="ids" translatable="false"><item>sun</item></string-array>
</resources>
"""
STRINGS = re.sub("[«»]", "", MARKED)


def file_of(xml):
    return AndroidStrings(f'<resources><string name="a">{xml}</string></resources>', "a.xml")


def written(xml, text):
    return re.fullmatch('.*?"a">(.*)</string>.*', rewritten(file_of(xml), text))[1]


@pytest.mark.parametrize("saved", SAVED)
def test_only_the_translatable_strings_change(saved):
    expected = re.sub("«(.*?)»", lambda found: found[1].upper(), MARKED)
    strings = AndroidStrings(saved(STRINGS).decode(), "strings.xml")
    assert translated_by(strings, shouted).encode() == saved(expected)
    assert translated_by(strings, copied).encode() == saved(STRINGS)
    assert places(strings)[-3:] == ["16 (key cats.one)", "17 (key days.0)", "17 (key days.1)"]


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        ("two\n    lines", "two lines"),
        (r"\@home\u2026 \uD83D\uDE00 &#169; \\n", "@home… 😀 © \\n"),
        ('a "  b\'s " c', "a   b's  c"),
        ('in <xliff:g id="p">My Drive</xliff:g>', "in {My_Drive}"),
    ],
)
def test_the_model_gets_what_the_app_shows(xml, text):
    assert sources(file_of(xml)) == [text]


@pytest.mark.parametrize(
    ("xml", "text", "expected"),
    [
        ("a", "@b <i>'c'</i>  ", r"\@b &lt;i&gt;\'c\'&lt;/i&gt; \u0020"),
        ("%d percent", "%d % fertig", "%d %% fertig"),
        ("5 percent", "5 %", "5 %"),
        ("<![CDATA[a]]>", "b]]>", "b]]&gt;"),
    ],
)
def test_a_translation_is_escaped(xml, text, expected):
    assert written(xml, text) == expected


def test_any_translation_stays_text():
    def tags(content):
        return [element.tag for element in etree.fromstring(content.encode()).iter()]

    for xml in ("a", '"a"', "<![CDATA[a]]>", "a <u>b</u>"):
        for seed in range(100):
            text = random_syntax(seed) + "<u>b</u>" * ("<u>" in xml)
            content = rewritten(file_of(xml), text)
            assert tags(content) == ["resources", "string", *["u"] * ("<u>" in xml)]
            assert sources(AndroidStrings(content, "a.xml")) == [text]


def test_a_string_whose_tags_do_not_nest_stays_with_a_warning():
    (result,) = results(file_of("a <b>c</b>"), lambda _: "x </b>y<b>")
    assert (result.text, result.warnings[0].items) == ("a <b>c</b>", ("<b>", "</b>"))


def test_the_declaration_names_the_encoding_that_is_written():
    content = '<?xml version="1.0" encoding="{}"?><resources/>'.format
    assert rewritten(AndroidStrings(content("ISO-8859-1"), "a.xml")) == content("UTF-8")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<resources>\n<string>a & b</string></resources>", "a.xml, line 2 is not XML"),
        ("<manifest/>", "has no Android <resources>"),
        ("<resources>" * 100_000, "line 1 nests over the limit of 200"),
    ],
    ids=range(3),
)
def test_a_malformed_file_is_refused_with_its_place(content, message):
    with pytest.raises(InputError, match=message):
        AndroidStrings(content, "a.xml")


@pytest.mark.parametrize("quote", ['"', '\\"', "\\'"])
def test_the_tags_in_cdata_stay_as_they_are_written(quote):
    xml = f"<![CDATA[{{0}} <a href={quote}b{quote}>{{0}}</a>]]>"
    assert xml.format("GO") in translated_by(file_of(xml.format("go")), shouted)
