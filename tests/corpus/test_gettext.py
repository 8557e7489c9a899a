"""PO and MO files as corpora. Babel writes the files, and Python's gettext checks the reading."""

import gettext
import io

import pytest
from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import write_po

from seqloom import InputError, read_pairs
from tests.support.pair_files import texts

TRICKY = 'Say "größer"\\\n\tand go on, ' + "for longer than one line can hold " * 3


def written(catalog, suffix):
    stream = io.BytesIO()
    (write_po if suffix == "po" else write_mo)(stream, catalog)
    return stream.getvalue()


def german(**options):
    catalog = Catalog("de", fuzzy=False, **options)
    catalog.add("May", "Mai", context="month")
    catalog.add("May", "Darf", context="verb")
    catalog.add(TRICKY, TRICKY.upper())
    catalog.add(("%d key", "%d keys"), ("%d Schlüssel", "%d Schlüssel!"))
    catalog.add("Guess", "Geraten", flags=["fuzzy"])
    return catalog


def rows(file, **options):
    return {(r["context"], r["source"], r["target"]) for r in read_pairs(file, **options)}


ROWS = {
    ("month", "May", "Mai"),
    ("verb", "May", "Darf"),
    ("", TRICKY, TRICKY.upper()),
    ("", "%d key", "%d Schlüssel"),
    ("", "%d keys", "%d Schlüssel!"),
}


@pytest.mark.parametrize("suffix", ["po", "mo"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1", "gb18030"])
def test_contexts_plurals_and_the_declared_charset(save, suffix, charset):
    file = save(f"a.{suffix}", written(german(charset=charset), suffix))
    assert rows(file) == rows(file, encoding="cp1251") == ROWS


@pytest.mark.parametrize(
    ("name", "change", "options"),
    [
        ("a.po", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), {}),
        ("a.po", lambda text: text.replace("\n", "\r"), {}),
        ("a.po", lambda text: text.replace("=utf-8", "=iso-8859-1"), {}),
        ("a.po", lambda text: text.replace("=utf-8", "=CHARSET"), {}),
        ("a.po", lambda text: text.replace("ü", r"\303\274"), {}),
        ("a.po", lambda text: text.replace("=utf-8", "=latin1").replace("ü", r"\374"), {}),
        ("a.po", lambda text: text.encode("utf-16"), {"encoding": "utf-16"}),
        ("a.po", lambda text: text.encode("cp1252"), {"encoding": "cp1252"}),
        ("A.PO.gz", str, {}),
    ],
)
def test_a_catalogue_saved_in_another_way(save, name, change, options):
    assert rows(save(name, change(written(german(), "po").decode())), **options) == ROWS


@pytest.mark.parametrize("suffix", ["po", "mo"])
@pytest.mark.parametrize("language", ["ar", "ru", "lv", "fr"])
def test_the_singular_is_the_form_that_gettext_gives_for_one(save, language, suffix):
    catalog = Catalog(language, fuzzy=False)
    catalog.add(("day", "days"), [f"form {n}" for n in range(catalog.num_plurals)])
    theirs = gettext.GNUTranslations(io.BytesIO(written(catalog, "mo")))
    one, *counts = (theirs.ngettext("day", "days", n) for n in (1, *range(200), 10**6))
    expected = {("day", one)} | {("days", form) for form in counts if form != one}
    assert set(texts(save(f"a.{suffix}", written(catalog, suffix)))) == expected


def test_unfinished_entries_are_counted_by_reason(save):
    lines = [
        *("#, fuzzy", "#, c-format", 'msgid "a"', 'msgstr "A"'),
        *('msgid "b"', 'msgstr ""'),
        *("#, fuzzy", '#~ msgid "c"', '#~ msgstr "C"'),
        *('msgid "d"', 'msgstr "D"'),
        *('msgid "e"', 'msgid_plural "es"', 'msgstr[0] "E"'),
    ]
    left_out = {}
    pairs = read_pairs(save("a.po", "\n".join(lines)), left_out=left_out)
    assert list(pairs) == [
        {"line": 10, "source": "d", "target": "D"},
        {"line": 13, "source": "es", "target": "E"},
    ]
    assert {reason: found.first for reason, found in left_out.items()} == {
        "marked fuzzy": [3],
        "without a translation": [5],
        "with an obsolete entry": [8],
    }


@pytest.mark.parametrize(
    "sides",
    [{"source": "de"}, {"target": "en"}, {"source": "German", "target": "en"}, {"source": 2}],
)
def test_a_catalogue_is_read_backwards(save, sides):
    file = save("a.po", written(german(), "po"))
    assert rows(file, **sides) == {(context, b, a) for context, a, b in ROWS}


@pytest.mark.parametrize(
    ("name", "contents", "options", "message"),
    [
        ("a.po", 'msgid "a"\nmsgstr "b\n', {}, r"a\.po, line 2 doesn't follow"),
        ("a.po", 'msgid "a"\nmsgstr "ü"\n'.encode("cp1252"), {}, "line 2 is not.*`encoding`"),
        ("a.pot", 'msgid "a"\nmsgstr ""\n', {}, "no pairs.*1 line without a translation"),
        ("a.mo", written(german(), "mo")[:-30], {}, "as MO .it is cut off"),
        ("a.po", written(german(), "po"), {"target": "fr"}, "no target language fr.*among de"),
        ("a.po", written(german(), "po"), {"target": "Notes"}, "`target` must be a language"),
    ],
)
def test_a_fault_is_named(read, name, contents, options, message):
    with pytest.raises(InputError, match=message):
        read(name, contents, **options)


def test_plain_text_with_such_an_extension_is_still_plain_text(save):
    assert texts(save("a.mo", "one\n"), save("a.po", "jeden\n")) == [("one", "jeden")]
    assert texts(save("b.po", "one\tjeden\n")) == [("one", "jeden")]
