import gettext
import io
import re

import pytest
from babel.messages.mofile import write_mo
from babel.messages.pofile import escape, read_po

import seqloom
from seqloom.documents.base import Options
from seqloom.documents.po import Catalogue
from seqloom.modeling.text.results import TranslationWarning
from tests.support.fake_translations import (
    SAVED,
    copied,
    random_syntax,
    results,
    rewritten,
    sources,
    translated,
)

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


def test_a_language_of_one_form_gets_the_plural():
    assert sources(Catalogue('msgid "a"\nmsgid_plural "b\\x21\\041"\nmsgstr[0] ""', "")) == ["b!!"]


def test_another_encoding_is_named_and_the_header_follows(trained, tmp_path):
    content = CATALOGUE.replace("UTF-8", "ISO-8859-1").replace("von ", "für ").encode("latin-1")
    with pytest.raises(seqloom.InputError, match=r"line 25 is not UTF-8.*`encoding`"):
        translated(trained, tmp_path / "de.po", content)
    result = translated(trained, tmp_path / "de.po", content, encoding="latin-1")
    assert read_po(io.BytesIO(result))["blue cat"].string == "für   Hand"


@pytest.mark.parametrize(
    "charset", ["charset=ISO-8859-1", 'charset="\n"CP1252', 'charset=CP"\n"1252']
)
def test_a_catalogue_names_the_charset_that_it_is_written_in(charset, caplog):
    header = 'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; {}\\n"\n'.format
    assert Catalogue(header(charset), "a.po").rewritten([]).decode() == header("charset=UTF-8")
    assert "charset becomes UTF-8" in caplog.text


def test_the_singular_is_translated_for_the_form_that_a_count_of_one_takes():
    header = 'msgid ""\nmsgstr "Plural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;\\n"\n'
    entry = 'msgid "day"\nmsgid_plural "days"\nmsgstr[0] ""\nmsgstr[1] ""\nmsgstr[2] ""\n'
    assert sources(Catalogue(header + entry, "a.po")) == ["days", "day", "days"]


STALE = """#: a.c:1
#, fuzzy, c-format
#| msgid "open %s"
msgid "close %s"
msgstr ""
"%s öffnen"

#, fuzzy
#| msgid "cat"
msgid "dog"
msgstr "Katze"

msgid "bird"
msgstr "Vogel"
"""


def test_fuzzy_messages_stay_unless_they_are_asked_for(caplog):
    assert rewritten(Catalogue(STALE, "de.po")) == STALE
    assert "the 2 fuzzy ones among them again, give `retranslate_fuzzy=True`" in caplog.text


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("doubtful", [False, True])
def test_a_message_that_is_translated_again_is_fuzzy_only_if_it_is_doubtful(saved, doubtful):
    catalogue = Catalogue(saved(STALE).decode(), "de.po", Options(retranslate_fuzzy=True))
    expected = re.sub(r"#\|.*\n", "", STALE).replace('""\n"%s öffnen"', '"%s zu"')
    expected = expected.replace("Katze", "Hund")
    if not doubtful:
        expected = expected.replace("#, fuzzy\n", "").replace(" fuzzy,", "")
    assert rewritten(catalogue, "%s zu", "Hund", doubtful=doubtful).encode() == saved(expected)


def test_a_copy_fills_in_the_sources_and_any_translation_stays_a_string():
    labels = ["Re_name", "{n, plural, other {# cats}} here", "a line that is wrapped\nin two"]
    for seed, source in enumerate([*labels, *map(random_syntax, range(60))]):
        catalogue = Catalogue(f'msgid {escape(source)}\nmsgstr ""\n', "a.po")
        assert [result.text for result in results(catalogue, copied)] == [source]
        content = rewritten(catalogue, text := random_syntax(seed + 100))
        found = read_po(io.BytesIO(content.encode()))
        assert [(each.id, each.string) for each in found if each.id] == [(source, text)]
