import shutil
import subprocess

import polib
import pytest

from seqloom.documents.base import Options
from seqloom.documents.po import Catalogue
from tests.support.fake_translations import shouted, translated_by

HEADER = r"""# A title.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: PACKAGE VERSION\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

"""
ENTRIES = """#, c-format
msgid "%d day"
msgid_plural "%d days"
msgstr[0] ""
msgstr[1] ""

#, c-format
msgid "one cat"
msgid_plural "%d cats"
msgstr[0] ""
msgstr[1] ""
"""
OF_DJANGO = HEADER.replace("Language: ", "Language: en").replace("INTEGER", "2")
OF_DJANGO = OF_DJANGO.replace("EXPRESSION", "(n != 1)")


def translated(content, language):
    return translated_by(Catalogue(content, "a.pot", Options(language)), shouted)


@pytest.mark.parametrize("header", [HEADER, OF_DJANGO, ""], ids=["xgettext", "django", "none"])
@pytest.mark.parametrize(
    ("language", "days", "is_fuzzy"),
    [
        ("pt-BR", ["%d DAY", "%d DAYS"], False),
        ("ja", ["%d DAYS"], False),
        ("ru", ["%d DAY", "%d DAYS", "%d DAYS"], True),  # "one cat" would be shown for 21
    ],
)
def test_a_template_gets_its_language_and_its_plural_forms(header, language, days, is_fuzzy):
    found = polib.pofile(translated(header + ENTRIES, language))
    assert found.metadata["Language"] == language.replace("-", "_")
    assert found.metadata["Plural-Forms"].startswith(f"nplurals={len(days)};")
    assert not found.metadata_is_fuzzy
    assert list(found[0].msgstr_plural.values()) == days
    assert [entry.fuzzy for entry in found] == [False, is_fuzzy]


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
@pytest.mark.parametrize("language", ["de", "zh-Hans", "ru", "ar", "sl", "fur", "jv", "szl"])
def test_msgfmt_accepts_a_translated_template(language, tmp_path):
    for header in (HEADER, ""):
        content = translated(header + ENTRIES, language).encode()
        subprocess.run(["msgfmt", "-c", "-o", tmp_path / "a.mo", "-"], input=content, check=True)


def test_without_a_target_the_header_waits(caplog):
    assert translated(HEADER + ENTRIES, None).startswith(HEADER.replace("CHARSET", "UTF-8"))
    assert "no plural forms. Give `target_language`" in caplog.text


def test_a_header_of_another_language_stays_with_a_warning(caplog):
    header = OF_DJANGO.replace(": en", ": fr").replace("CHARSET", "UTF-8")
    assert translated(header + ENTRIES, "de").startswith(header)
    assert "its header says fr, but the target is de" in caplog.text
