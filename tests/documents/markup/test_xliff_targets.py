# ruff: noqa: E501
import re
from collections import Counter
from random import Random

import pytest
from lxml import etree

import seqloom
from seqloom.documents.base import Options, Place
from seqloom.documents.markup.xliff import Xliff
from seqloom.modeling.text.results import Translation
from tests.support.fake_translations import copied, shouted, sources, translated_by
from tests.support.markup import adding_syntax, mangling_tags, samples

DRAFT = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
VERSION_1 = """<?xml version="1.0"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en" original="ü"><body>
  <trans-unit id="1" resname="save">
    <source>a <g id="1">b</g> &amp; <x id="2"/> c <bpt id="3">&lt;i></bpt>d<ept id="3">&lt;/i></ept></source>
    <target state='new'/>
  </trans-unit>
  <trans-unit id="2">
    <source>e <mrk mtype="protected">brand</mrk> <ph id="1">%s</ph></source>
    <alt-trans><source>f</source><target/></alt-trans>
  </trans-unit>
  <trans-unit id="3"><source>g</source><target state="needs-review-translation">x</target></trans-unit>
  <trans-unit id="4"><source>h</source><target state="final"/></trans-unit>
  <group translate="no"><trans-unit id="5"><source>i</source></trans-unit></group>
  <trans-unit id="6"><source>j</source><target state="needs-translation">j</target></trans-unit>
</body></file></xliff>
"""
VERSION_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">
<file id="f"><unit id="u">
  <originalData><data id="d">{name}</data></originalData>
  <segment><source>a <pc id="1">b</pc> <ph id="2" dataRef="d"/> <sc id="3"/>c<ec startRef="3"/></source></segment>
  <ignorable><source> </source></ignorable>
  <segment state="final"><source>d</source><target>x</target></segment>
</unit><unit id="v" translate="no"><segment><source>e</source></segment></unit></file></xliff>
"""


def translated(content, model, **options):
    return translated_by(Xliff(content, "a.xlf", Options(**options)), model)


def test_version_1_gets_marked_targets_with_the_tags_of_their_sources():
    first = (
        'A <g id="1">B</g> &amp; <x id="2"/> C <bpt id="3">&lt;i></bpt>D<ept id="3">&lt;/i></ept>'
    )
    second = 'E <mrk mtype="protected">brand</mrk> <ph id="1">%s</ph>'
    expected = (
        VERSION_1.replace("<target state='new'/>", f"<target {DRAFT}>{first}</target>")
        .replace("</ph></source>", f"</ph></source>\n    <target {DRAFT}>{second}</target>")
        .replace('state="needs-translation">j', f"{DRAFT}>J")
        .replace('original="ü"', 'original="ü" target-language="de"')
    )
    assert translated(VERSION_1, shouted, target_language="de") == expected


def test_version_2_gets_marked_segments():
    target = 'A <pc id="1">B</pc> <ph id="2" dataRef="d"/> <sc id="3"/>C<ec startRef="3"/>'
    expected = (
        VERSION_2.replace('"3"/></source>', f'"3"/></source><target>{target}</target>')
        .replace("<segment>", '<segment state="initial" subState="seqloom:machine-translation">', 1)
        .replace('srcLang="en"', 'srcLang="en" trgLang="de"')
    )
    assert translated(VERSION_2, shouted, target_language="de") == expected


def test_a_text_has_its_units_name_and_the_originals_markup():
    first, second, _ = Xliff(VERSION_1, "a.xlf").texts
    assert (first.place, first.context) == (Place(5, "unit save"), "save")
    assert first.source == 'a <g id="1">b</g> & <x id="2"/> c <i>d</i>'
    assert second.source == "e <x1/> %s"


def test_the_branches_of_a_plural_are_translated():
    plural = '{n, plural, =1 {a file} other {<x id="n" equiv-text="{{n}}"/> files}}'
    found = translated(
        VERSION_1.replace("<source>j<", f"<source>{plural}<").replace(">j<", "><"), shouted
    )
    assert f">{plural.replace('a file', 'A FILE').replace('files', 'FILES')}</target>" in found


def test_drafts_are_translated_again_on_request():
    assert sources(Xliff(VERSION_1, "a", Options(retranslate_fuzzy=True)))[2:] == ["g", "j"]


@pytest.mark.parametrize("content", [VERSION_1, VERSION_2])
def test_only_an_approved_translation_is_read_back_as_finished(content, tmp_path):
    document = Xliff(content, "a.xlf", Options("de"))
    texts = [shouted(text) for text in sources(document)]
    found = {}
    for origin in ("model", "memory"):
        output = document.rewritten([Translation(text, origin=origin) for text in texts]).decode()
        output = output.replace('"needs-review-translation">x', '"final">x')
        (file := tmp_path / "a.xlf").write_text(output, "utf-8")
        found[origin] = len(seqloom.read_pairs(file))
    assert found == {"model": 1, "memory": 1 + len(texts)}


@pytest.mark.parametrize("content", [VERSION_1, VERSION_2])
@pytest.mark.parametrize("model", [adding_syntax, mangling_tags])
def test_a_target_always_has_the_elements_of_its_source(content, model):
    def elements(parent):
        return Counter((each.tag, *each.items()) for each in parent.iterdescendants())

    for seed in range(40):
        root = etree.fromstring(translated(content, model(Random(seed))).encode())
        for target in (each for each in root.iter("{*}target") if each.xpath("string()")):
            assert elements(target) == elements(target.getprevious()), seed


def test_a_copy_fills_the_samples_targets_and_changes_nothing_else():
    def without_targets(xml):
        return re.sub(r"(?s)\s*<target\b.*?</target>| (?:subS|s)tate=\"[^\"]*\"", "", xml)

    for file in samples("xliff/*.xliff"):
        content = file.read_bytes().decode()
        assert without_targets(translated(content, copied)) == without_targets(content)
        output = translated(without_targets(content), copied)
        assert without_targets(output) == without_targets(content)
        for source in etree.fromstring(output.encode()).iter("{*}source"):
            if text := source.xpath("string()"):
                assert source.getnext().xpath("string()") == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VERSION_1.replace("&amp;", "&"), "line 5 is not XML"),
        ('<!DOCTYPE x [\n<!ENTITY a "b">]><xliff>&a;</xliff>', "line 2 has the XML entity &a;"),
        ("<xliff>" + "<group>" * 300, "line 1 nests over the limit of 200"),
        ("<tmx/>", "is XML, but not XLIFF"),
        (VERSION_2.replace("srcLang", 'trgLang="fr" srcLang'), "line 1 asks for French.* German"),
    ],
)
def test_a_file_that_cannot_be_filled_is_refused_with_the_cause(content, message):
    with pytest.raises(seqloom.InputError, match=message):
        Xliff(content, "a.xlf", Options("de"))


def unit(source, target, attributes=""):
    both = f"<source>x</source><seg-source>{source}</seg-source>{target}"
    content = (
        f"<xliff><file><body><trans-unit{attributes}>{both}</trans-unit></body></file></xliff>"
    )
    return re.sub(r"\[(\d)(\w*)\]", r'<mrk mtype="seg" mid="\1">\2</mrk>', content)


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        ("[1a] [2b]", "[1] [2]", "[1A] [2B]"),
        ('<g id="7">[1a]</g>', '<g id="7">[1]</g>', '<g id="7">[1A]</g>'),
        ("[1a] [2b] [3c]", "[1] [2mine] [3]", "[1A] [2mine] [3C]"),
    ],
)
def test_the_empty_segments_of_a_unit_are_filled(source, before, after):
    content = unit(source, f"<target>{before}</target>").replace("></mrk>", "/>")
    assert translated(content, shouted) == unit(source, f"<target {DRAFT}>{after}</target>")


def test_a_locked_unit_stays():
    assert sources(Xliff(unit("a", "", ' xmlns:mq="MQXliff" mq:locked="locked"'), "a")) == []
