import pytest

from seqloom import InputError, read_pairs


def version_1(*bodies, languages=("de", "fr")):
    files = "".join(
        f'<file source-language="en" target-language="{language}"><body>{body}</body></file>'
        for body, language in zip(bodies, languages, strict=False)
    )
    return f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">{files}</xliff>'


def version_2(body):
    return (
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" '
        f'trgLang="de"><file id="f">{body}</file></xliff>'
    )


def unit(source, target, attributes="", state="", more=""):
    sides = f"<source>{source}</source><target {state}>{target}</target>"
    return f"<trans-unit {attributes}>{sides}{more}</trans-unit>\n"


def segment(source, target, state=""):
    return f"<segment {state}><source>{source}</source><target>{target}</target></segment>\n"


def test_only_finished_units_of_version_1_count(save):
    other = "<alt-trans><source>x</source><target>X</target></alt-trans>"
    units = [
        unit("a", "A", more=other),
        unit("b", "B", 'approved="no"', 'state="translated"'),
        unit("c", "C", state='state="needs-review-translation"'),
        unit("d", "D", 'approved="no"'),
        unit("e", "E", state='state-qualifier="mt-suggestion"'),
        unit("f", "f", state='state="new"'),
        f"<trans-unit><source>g</source>{other}</trans-unit>\n",
        f'<group translate="no">{unit("h", "h")}</group>',
    ]
    left_out = {}
    pairs = read_pairs(save("a.xlf", version_1("".join(units))), left_out=left_out)
    assert pairs[:] == {"line": [1, 2], "source": ["a", "b"], "target": ["A", "B"]}
    assert {reason: lines.first for reason, lines in left_out.items()} == {
        "marked for review": [3, 4, 5],
        "marked as not yet translated": [6],
        "without a translation": [7],
        "marked as not to be translated": [8],
    }


def test_each_finished_segment_of_version_2_is_a_pair(save):
    body = segment("a", "A") + "<ignorable><source> </source></ignorable>"
    body += segment("b", "B", 'state="final"') + segment("c", "c", 'state="initial"')
    pairs = read_pairs(save("a.xliff", version_2(f'<unit id="1" name="menu">{body}</unit>')))
    assert [tuple(row.values()) for row in pairs] == [(1, "a", "A", "menu"), (2, "b", "B", "menu")]


def test_contexts(save):
    def context(kind, text):
        return f'<context-group><context context-type="{kind}">{text}</context></context-group>'

    plurals = context("x-gettext-msgctxt", "disk") + unit("d", "D") + unit("ds", "Ds")
    units = [
        unit("a", "A", 'resname="menu.open"'),
        unit("b", "B", more=context("sourcefile", "app.html")),
        unit("c", "C", 'resname="c"', more=context("x-gettext-msgctxt", "verb")),
        f'<group restype="x-gettext-plurals">{plurals}</group>',
    ]
    pairs = read_pairs(save("a.xlf", version_1("".join(units))))
    assert pairs["context"][:] == ["menu.open", "", "verb", "disk", "disk"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<bpt id="1">&lt;b></bpt>a<ept id="1">&lt;/b></ept> <ph id="2">%s</ph>', "<b>a</b> %s"),
        ('<g id="1" ctype="bold">a</g><x id="2"/>', '<g id="1">a</g><x id="2"/>'),
        ('<mrk mtype="seg" mid="1">a &amp; <![CDATA[<i>]]></mrk>', "a & <i>"),
        ('a <x id="NAME" equiv-text="{{ name }}"/>', "a {{ name }}"),
    ],
)
def test_inline_markup_of_version_1(read, markup, expected):
    assert read("a.xlf", version_1(unit(markup, markup))) == [(expected, expected)]


def test_inline_markup_of_version_2_and_a_target_that_gives_only_ids(read):
    data = '<data id="s">&lt;b></data><data id="e">&lt;/b></data><data id="n">%d</data>'
    source = '<pc id="1" dataRefStart="s" dataRefEnd="e">a</pc> <ph id="2" dataRef="n"/>'
    target = '<ph id="2"/> <pc id="1"><sm id="m"/>A<em startRef="m"/></pc><cp hex="0007"/>'
    body = f"<unit><originalData>{data}</originalData>{segment(source, target)}</unit>"
    assert read("a.xlf", version_2(body)) == [("<b>a</b> %d", "%d <b>A</b>\a")]


def test_a_file_of_two_languages_needs_a_target(read):
    contents = version_1(unit("dog", "Hund"), unit("dog", "chien"))
    assert read("a.xml", contents, target="fr") == [("dog", "chien")]
    assert read("a.xlf", contents, source="de", target="en") == [("Hund", "dog")]
    with pytest.raises(InputError, match="`target` among de, fr"):
        read("a.xlf", contents)


def test_the_declared_encoding_is_used(read):
    contents = '<?xml version="1.0" encoding="UTF-16"?>' + version_1(unit("big", "groß"))
    assert read("a.xlf", contents.encode("utf-16")) == [("big", "groß")]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (version_1(unit("a", "A"))[:-20], r"a\.xlf, line 2"),
        ('<!DOCTYPE xliff [<!ENTITY e "x">]>' + version_1(unit("&e;", "A")), "entity &e;"),
        (version_1(unit("a", '<cp hex="D800"/>')), "line 1: <cp> names no character"),
        (version_1(""), "no pairs"),
    ],
)
def test_a_fault_is_named(read, contents, message):
    with pytest.raises(InputError, match=message):
        read("a.xlf", contents)


def test_indentation_is_a_space_unless_it_is_preserved(save):
    units = unit("a\n  b\nc", "A") + unit("a\n  b", "A", 'xml:space="preserve"')
    assert read_pairs(save("a.xlf", version_1(units)))["source"][:] == ["a b\nc", "a\n  b"]
