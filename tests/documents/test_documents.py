import gettext
import io
import json

import pytest
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

import seqloom
from seqloom.corpus.glossary_file import read_glossary
from seqloom.documents.base import Place, Text
from seqloom.documents.po import Catalogue
from seqloom.documents.srt import Subtitles
from seqloom.modeling.text.results import Translation, TranslationWarning

SUBTITLES = """1
00:00:01,000 --> 00:00:02,500 X1:40 X2:600
<i>cat sees
one dog</i>

2
00:00:03,000 --> 00:00:04,000
- big dog
- cat dog

3
00:00:05,000 --> 00:00:06,000

4
00:00:07,000 --> 00:00:08,000
♪ ♪
1984

5
00:00:09,000 --> 00:00:10,000
{\\an8}cat dog
"""
CATALOGUE = r"""# A comment, with "marks".
msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

#: a.c:1   b.c:2
msgctxt "red bird"
msgid "cat dog"
msgstr ""

msgid  ""
"big "
"dog\n"
"\tcat dog\n"
msgstr ""

#, c-format
msgid "big dog"
msgid_plural "red bird likes"
msgstr[0] ""
msgstr[1] ""

msgid "blue cat"
msgstr "von   Hand"

#~ msgid "one dog"
#~ msgstr ""
"""
SAVED = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.rstrip().replace("\n", "\r").encode(),
]


def translated(trained, file, content, **options):
    file.write_bytes(content)
    seqloom.translate(trained.output, input=file, output=file.with_name("out"), **options)
    return file.with_name("out").read_bytes()


def rewritten(document, *texts, **fields):
    return document.rewritten([Translation(text, **fields) for text in texts]).decode()


def sources(document):
    return [text.source for text in document.texts]


@pytest.mark.parametrize("saved", SAVED)
def test_subtitles_change_in_their_text_alone(trained, tmp_path, saved):
    expected = SUBTITLES.replace("cat sees\none dog", "Hund eins\nsieht Katze")
    expected = expected.replace("big dog", "Hund groß").replace("cat dog", "Hund Katze")
    assert translated(trained, tmp_path / "film.SRT", saved(SUBTITLES)) == saved(expected)


@pytest.mark.parametrize("saved", SAVED)
def test_a_catalogue_changes_in_its_empty_translations_alone(trained, tmp_path, saved, caplog):
    expected = (
        CATALOGUE.replace('dog"\nmsgstr ""', 'dog"\nmsgstr "Hund Katze"')
        .replace('dog\\n"\nmsgstr ""', 'dog\\n"\nmsgstr ""\n"Hund groß\\n"\n"\\tHund Katze\\n"')
        .replace('[0] ""', '[0] "Hund groß"')
        .replace('[1] ""', '[1] "mag Vogel rot"')
    )
    assert translated(trained, tmp_path / "de.po", saved(CATALOGUE)) == saved(expected)
    assert "1 of its messages are translated already" in caplog.text


def test_every_message_with_a_warning_is_marked_fuzzy():
    catalogue = Catalogue("".join(f'msgid "{id}"\nmsgstr ""\n\n' for id in "abc"), "de.po")
    text = rewritten(catalogue, *"xyz", warnings=(TranslationWarning.of("empty"),))
    assert [message.fuzzy for message in read_po(io.StringIO(text)) if message.id] == [True] * 3


def test_gettext_reads_what_is_written_and_skips_fuzzy_messages():
    def compiled(text):
        binary = io.BytesIO()
        write_mo(binary, read_po(io.StringIO(text)))
        return gettext.GNUTranslations(io.BytesIO(binary.getvalue()))

    texts = ('a "b" \\n 书', "c\n\td\n", "e", "f")
    found = compiled(rewritten(Catalogue(CATALOGUE, "de.po"), *texts))
    assert found.pgettext("red bird", "cat dog") == texts[0]
    assert found.gettext("big dog\n\tcat dog\n") == texts[1]
    assert [found.ngettext("big dog", "red bird likes", n) for n in (1, 2)] == ["e", "f"]
    fuzzy = compiled(
        rewritten(
            Catalogue(CATALOGUE, "de.po"),
            *texts,
            warnings=(TranslationWarning.of("lost_span", ["%s"]),),
        )
    )
    assert fuzzy.pgettext("red bird", "cat dog") == "cat dog"
    assert fuzzy.ngettext("big dog", "red bird likes", 1) == "big dog"
    assert fuzzy.gettext("blue cat") == "von   Hand"


@pytest.mark.parametrize(
    ("flag", "source", "text", "is_fuzzy"),
    [
        ("c-format", "%d percent", "%d Prozent", False),
        ("c-format", "%d percent", "%d % fertig", True),
        ("c-format", "has % d dogs", "hat % Hunde", True),
        ("python-brace-format", "Hello {name}", "Hallo name", True),
        ("no-c-format", "5 percent", "5 %", False),
    ],
)
def test_a_message_that_would_break_its_format_is_fuzzy(flag, source, text, is_fuzzy, caplog):
    found = rewritten(Catalogue(f'#, {flag}\nmsgid "{source}"\nmsgstr "" # mine\n', "a.po"), text)
    assert found.endswith(f'msgstr "{text}" # mine\n')
    assert ("fuzzy" in found) is ("line 2 may break its format" in caplog.text) is is_fuzzy


def test_escaped_bytes_are_one_character():
    assert sources(Catalogue('msgid "Caf\\303\\251 \\"书"\nmsgstr ""', "")) == ['Café "书']


@pytest.mark.parametrize("arrow", ["—>", "–>", "-", "→"])
def test_a_cue_with_another_arrow_is_still_a_cue(arrow):
    texts = sources(Subtitles(SUBTITLES, ""))
    changed = SUBTITLES.replace("-->", arrow) + "At 5:30 --> the end\n"
    assert sources(Subtitles(changed, "")) == [*texts[:-1], f"{texts[-1]} At 5:30 --> the end"]


@pytest.mark.parametrize("other", ["null", "3", '["Fuchs", "Rotfuchs"]'])
def test_a_json_glossary_is_never_taken_for_a_table(tmp_path, other):
    (file := tmp_path / "terms.json").write_text(f'{{"dog": "Hund", "fox": {other}}}')
    with pytest.raises(seqloom.InputError, match="the term 'fox' must have one text"):
        read_glossary(file)


def test_a_language_of_one_form_gets_the_plural():
    assert sources(Catalogue('msgid "a"\nmsgid_plural "b\\x21\\041"\nmsgstr[0] ""', "")) == ["b!!"]


def test_another_encoding_is_named_and_the_header_follows(trained, tmp_path):
    content = CATALOGUE.replace("UTF-8", "ISO-8859-1").replace("von ", "für ").encode("latin-1")
    with pytest.raises(seqloom.InputError, match=r"line 25 is not UTF-8.*`encoding`"):
        translated(trained, tmp_path / "de.po", content)
    result = translated(trained, tmp_path / "de.po", content, encoding="latin-1")
    assert read_po(io.BytesIO(result))["blue cat"].string == "für   Hand"


def test_a_cue_is_wrapped_between_words_and_never_left_empty():
    cue = "1\n0:00:01.0 --> 0:00:02.0\n{}\n"
    subtitles = Subtitles(cue.format("<i>你好，</i>\n<i>世界</i>"), "")
    assert subtitles.texts == [Text("<i>你好，世界</i>", Place(3, "cue 1"))]
    for text, wrapped in (
        ('a <font color="red">b</font>', 'a\n<font color="red">b</font>'),
        ("你好，世界。", "你好，\n世界。"),
        ("word", "word"),
        ("", "<i>你好，</i>\n<i>世界</i>"),
    ):
        assert rewritten(subtitles, text) == cue.format(wrapped)


def test_the_format_can_be_named_for_a_pipe(trained, cli):
    status, output, _ = cli("translate", trained.output, "--format", "srt", stdin=SUBTITLES)
    assert (status, output.splitlines()[:3:2]) == (0, ["1", "<i>Hund eins"])


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.srt", "cat dog\n", {}, "no line of times"),
        ("a.srt", SUBTITLES.replace("00:00:03", "OO:00:03"), {}, "line 7 has times"),
        ("a.srt", SUBTITLES, {"n_best": 2}, "Leave out `n_best`"),
        ("a.srt", SUBTITLES, {"format": "xyz"}, "`format` must be .* but is 'xyz'"),
        ("a.po", "", {}, "no messages"),
        ("a.po", 'msgid "a"\nmsgstr "b" c"\n', {}, "line 2 doesn't follow"),
        ("a.po", 'msgid "a"\nmsgid "b"\nmsgstr ""\n', {}, "line 2 doesn't follow"),
        ("a.po", 'msgid "a"\n', {}, "without line 1's msgstr"),
        ("a.txt", "cat", {"glossary": "missing.csv"}, "missing.csv doesn't exist"),
        ("a.txt", "cat", {"glossary": {"cat": ""}}, "must be two texts"),
    ],
)
def test_a_file_that_cannot_be_translated_gets_the_cause(
    trained, tmp_path, name, content, options, message
):
    with pytest.raises(seqloom.InputError, match=message):
        translated(trained, tmp_path / name, content.encode(), **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tsv", "dog\tDackel\n"),
        ("terms.csv", "Term;Translation\ndog;Dackel\nterm;Begriff\ndog;Mops\n"),
        ("terms.json", '{"dog": "Dackel", "dog": "Mops"}'),
        ("terms.json", json.dumps({"en": ["dog"], "de": ["Dackel"]})),
    ],
)
def test_a_glossary_is_any_file_of_pairs_and_never_the_output(trained, tmp_path, name, content):
    (file := tmp_path / name).write_text(content)
    assert seqloom.translate(trained.output, ["big dog", "dog"], glossary=file) == [
        *("Dackel groß", "Dackel")
    ]
    with pytest.raises(seqloom.InputError, match="input file too"):
        seqloom.translate(trained.output, "dog", glossary=file, output=file)


@pytest.mark.parametrize(
    "charset", ["charset=ISO-8859-1", 'charset="\n"CP1252', 'charset=CP"\n"1252']
)
def test_a_catalogue_names_the_charset_that_it_is_written_in(charset, caplog):
    header = 'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; {}\\n"\n'.format
    assert Catalogue(header(charset), "a.po").rewritten([]).decode() == header("charset=UTF-8")
    assert "charset becomes UTF-8" in caplog.text


def test_a_glossary_with_unclear_columns_is_told_about_its_own_options(tmp_path):
    (file := tmp_path / "terms.tsv").write_text("en\tde\tfr\ndog\tHund\tchien\n")
    remedy = r"3 'fr'; choose two with `glossary_source` and `glossary_target`\.$"
    with pytest.raises(seqloom.InputError, match=remedy):
        read_glossary(file)


def test_the_first_translation_of_a_term_counts_with_a_warning(tmp_path, caplog):
    (file := tmp_path / "terms.tsv").write_text("dog\tDackel\ndog\tDackel\n dog\tMops\n")
    assert read_glossary(file) == {"dog": "Dackel"}
    assert "1 line whose term has another translation further up (line 3)" in caplog.text


def test_the_singular_is_translated_for_the_form_that_a_count_of_one_takes():
    header = 'msgid ""\nmsgstr "Plural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;\\n"\n'
    entry = 'msgid "day"\nmsgid_plural "days"\nmsgstr[0] ""\nmsgstr[1] ""\nmsgstr[2] ""\n'
    assert sources(Catalogue(header + entry, "a.po")) == ["days", "day", "days"]
