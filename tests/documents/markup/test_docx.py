import io
import re
import zipfile
from collections import Counter
from functools import cache
from random import Random

import docx
import pytest
from lxml import etree

from seqloom import InputError
from seqloom.documents.markup.docx import WordDocument
from tests.support.fake_translations import copied, results, shouted, sources
from tests.support.markup import adding_syntax, mangling_tags, samples

NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
BODY_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{role}"/></w:r>' for role in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{result}{end}"


RICH = [
    *(
        run("see "),
        '<w:bookmarkStart w:id="0"/>',
        run("bold", "<w:b/>"),
        '<w:bookmarkEnd w:id="0"/>',
    ),
    *(run(" and "), f'<w:hyperlink w:anchor="a">{run("a link", "<w:u/>")}</w:hyperlink>'),
    *(run(" on page "), field("PAGE", run("one")), run(" here.")),
    '<w:r><w:footnoteReference w:id="1"/><w:t xml:space="preserve"> then</w:t><w:tab/></w:r>',
    f"<w:r><w:pict><w:txbxContent><w:p>{run('a box')}</w:p></w:txbxContent></w:pict></w:r>",
    *(run(" visit "), field('HYPERLINK "b"', run("us", "<w:i/>"))),
]


def packed(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_paragraph(*children):
    types = f'<Types><Override PartName="/word/document.xml" ContentType="{BODY_TYPE}"/></Types>'
    body = f'<w:document xmlns:w="{NAMESPACE}"><w:p>{"".join(children)}</w:p></w:document>'
    return packed({"[Content_Types].xml": types, "word/document.xml": body})


def translated(data, model):
    document = WordDocument(data, "a.docx")
    return document.rewritten(results(document, model))


def body(data):
    return etree.fromstring(unpacked(data)["word/document.xml"])


@cache
def letter():
    document = docx.Document()
    paragraph = document.add_paragraph("The ")
    paragraph.add_run("red").bold = True
    paragraph.add_run(" c")
    paragraph.add_run("ar stops.")
    document.add_table(1, 1).cell(0, 0).text = "a cell"
    document.sections[0].header.paragraphs[0].text = "a header"
    document.save(data := io.BytesIO())
    return data.getvalue()


def test_a_sentence_over_runs_is_one_text_and_its_formatting_follows_its_words():
    new = {"The <g1>red</g1> car stops.": "L'auto <g1>rouge</g1> s'arrête."}
    data = translated(letter(), lambda text: new.get(text) or text.upper())
    document = docx.Document(io.BytesIO(data))
    runs = [(each.text, each.bold) for each in document.paragraphs[0].runs]
    assert runs == [("L'auto ", None), ("rouge", True), (" s'arrête.", None)]
    assert document.tables[0].cell(0, 0).text == "A CELL"
    assert document.sections[0].header.paragraphs[0].text == "A HEADER"
    changed = unpacked(data).items() - unpacked(letter()).items()
    assert {name for name, _ in changed} == {"word/document.xml", "word/header1.xml"}


def test_a_place_has_the_part_and_the_first_words():
    places = [str(text.place) for text in WordDocument(letter(), "a.docx").texts]
    assert places == ['1 ("The red car stops.")', '2 ("a cell")', '1 (header1: "a header")']


def test_what_only_the_spelling_checker_sees_splits_no_word():
    data = with_paragraph(run("Hel"), "<w:proofErr/>", run("lo", '<w:lang w:val="de"/>'))
    assert sources(WordDocument(data, "a.docx")) == ["Hello"]


def test_links_fields_notes_and_boxes_stay_in_the_sentence():
    data = with_paragraph(*RICH)
    assert sources(WordDocument(data, "a.docx")) == [
        "see <g1>bold</g1> and <g2>a link</g2> on page <x3/> here.</x4> "
        "then<br><x5/> visit <g6>us</g6>",
        "a box",
    ]
    found = body(translated(data, shouted))
    assert (
        "".join(found.itertext("{*}t"))
        == "SEE BOLD AND A LINK ON PAGE one HERE. THENA BOX VISIT US"
    )
    styled = found.xpath("//w:r[w:rPr/*]", namespaces={"w": NAMESPACE})
    assert [(etree.QName(each[0][0]).localname, each[1].text) for each in styled] == [
        *(("b", "BOLD"), ("u", "A LINK"), ("i", "US"))
    ]


@pytest.mark.parametrize("model", [adding_syntax, mangling_tags])
def test_a_translation_never_changes_the_structure(model):
    def structure(data):
        names = Counter(etree.QName(each).localname for each in body(data).iter())
        marks = [each.values() for each in body(data).iter("{*}fldChar")]
        return {name: names[name] for name in names.keys() - {"r", "rPr", "t"}}, marks

    data = with_paragraph(*RICH)
    for seed in range(40):
        assert structure(translated(data, model(Random(seed)))) == structure(data), seed


def test_the_samples_change_in_their_text_alone():
    for file in samples("docx/*.docx"):
        before = unpacked(data := file.read_bytes())
        assert unpacked(translated(data, copied)) == before
        for name, content in unpacked(translated(data, shouted)).items():
            if re.fullmatch(r"word/(document|footnotes)\.xml", name):
                old, new = (
                    "".join(etree.fromstring(x).itertext("{*}t")) for x in (before[name], content)
                )
                assert new == old.upper()
            else:
                assert content == before[name]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"plain text", "Can't read a.docx as a Word document"),
        (b"\xd0\xcf\x11\xe0", "has a password, or is in Word's old format"),
        (packed({"a.txt": ""}), "holds no Word document"),
        (with_paragraph("\n<w:r>"), "word/document.xml, line 2 is not XML"),
        (with_paragraph(run("a" * 20_000)), "unpacks past the limit"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(data, message, monkeypatch):
    monkeypatch.setattr("seqloom.documents.markup.docx.MAX_ARCHIVE_BYTES", 10_000)
    with pytest.raises(InputError, match=message):
        WordDocument(data, "a.docx")


@pytest.mark.parametrize("text", ["", "see"])
def test_alt_texts_are_translated_but_not_file_names(text):
    picture = (
        """<w:r><w:drawing><docPr name="a b" descr='a dog' title="a.png"/></w:drawing></w:r>"""
    )
    data = with_paragraph(run(text), picture, run(text))
    assert str(WordDocument(data, "a.docx").texts[-1].place) == '1 (alt text "a dog")'
    (found,) = body(translated(data, lambda text: text + ' "&<')).iter("docPr")
    assert dict(found.attrib) == {"name": "a b", "descr": 'a dog "&<', "title": "a.png"}
