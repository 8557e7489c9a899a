"""Corpora of several files: folders, and `add`."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

import seqloom
from seqloom import InputError, read_pairs
from seqloom.corpus.read import refuse_many_files
from seqloom.evaluation.references import read_references
from tests.support.pair_files import texts


def po(translation, language=""):
    header = f'msgid ""\nmsgstr "Language: {language}\\n"\n'
    return f'{header}msgid "dog"\nmsgstr "{translation}"\n'


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def tree(files):
        for name, contents in files.items():
            Path("t", name).parent.mkdir(parents=True, exist_ok=True)
            Path("t", name).write_text(contents, encoding="utf-8")
        return "t"

    return tree


def targets(folder, **options):
    return read_pairs(folder, **options)["target"][:]


def test_every_file_is_counted_or_named(tree):
    files = {
        "b/app.po": po("Hund", "de") + 'msgctxt "pet"\nmsgid "cat"\nmsgstr "Katze"\n',
        "b/app.mo": "",
        "b/app.pot": po(""),
        "a.tsv": "big\tgroß\nsmall\t\n",
        "c.jsonl": '{"de": "Hund", "en": "dog"}\n',
        "README.txt": "a\tb\n",
        "package.json": '{"name": "app", "version": "1"}',
        "words.json": '{"menu": {"a": "Open", "b": "Save"}, "help": {"a": "Opens", "b": "Saves"}}',
        ".git/old.tsv": "a\tb\n",
    }
    folder = tree(files)
    Path("t/loop").symlink_to(".")
    assert [tuple(row.values()) for row in read_pairs(folder)] == [
        (1, "big", "groß", "", "t/a.tsv"),
        (3, "dog", "Hund", "", "t/b/app.po"),
        (6, "cat", "Katze", "pet", "t/b/app.po"),
        (1, "dog", "Hund", "", "t/c.jsonl"),
    ]
    audit = seqloom.check(folder)
    assert audit.files.pairs == {"t/a.tsv": 1, "t/b/app.po": 2, "t/c.jsonl": 1}
    skipped = ["b/app.mo", "b/app.pot", "README.txt", "package.json", "words.json", ".git", "loop"]
    assert {f for each in audit.files.skipped.values() for f in each} == {f"t/{f}" for f in skipped}
    for text in ("2 from t/b/app.po", "empty side (line 2 of t/a.tsv)", "1 (line 1 of t/c.jsonl)"):
        assert text in str(audit)
    assert all(name in str(audit) for name in skipped)
    assert json.loads(json.dumps(asdict(audit)))["duplicates"]["first"] == [["t/c.jsonl", 1]]


LANGUAGES = {
    "de/LC_MESSAGES/a.po": po("de 1", "fr"),
    "other/a.po": po("de 2", "de_DE"),
    "app.de_AT.po": po("at"),
    "pt/a.po": po("pt"),
    "pt-br.po": po("br"),
    "fr/pairs.tsv": "dog\tfr 1\n",
    "pairs.csv": "English,French\ndog,fr 2\n",
    "x.po": po("hans", "zh_CN"),
    "y.po": po("hant", "zh_TW"),
    "z.po": po("latin", "sr@latin"),
    "es_MX.po": po("mx"),
    "en.po": po(""),
    "en_GB.po": po("gb"),
    "unknown.po": po("?"),
}


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        *[(name, ["de 1", "de 2"]) for name in ("de", "German", "deu", "de-DE", "de_CH")],
        ("de-at", ["at"]),
        ("pt", ["pt"]),
        ("pt_BR", ["br"]),
        ("fr", ["fr 1", "fr 2"]),
        ("zh-Hans", ["hans"]),
        ("zh-Hant", ["hant"]),
        ("sr-Latn", ["latin"]),
        ("es", ["mx"]),
        ("en-GB", ["gb"]),
    ],
)
def test_the_target_chooses_among_languages(tree, caplog, target, expected):
    folder = tree(LANGUAGES)
    assert targets(folder, target=target) == targets(folder, source="en", target=target) == expected
    assert "1 file of unknown language (t/unknown.po)" in caplog.text
    assert (f"has no {target}, so" in caplog.text) == (target in ("de_CH", "es"))


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ({}, "10 target languages. Choose with `target` among de, de_AT, en_GB, es_MX, fr, pt,"),
        ({"target": "ja"}, "no target language ja.*among de, de_AT"),
        ({"target": "es-AR"}, "no target language es-AR"),
        ({"source": "de", "target": "pt"}, "no target language pt"),
    ],
)
def test_a_language_is_never_guessed(tree, sides, message):
    with pytest.raises(InputError, match=message):
        read_pairs(tree(LANGUAGES), **sides)


def test_a_tree_is_read_backwards(tree):
    assert texts(tree(LANGUAGES), source="de", target="en") == [("de 1", "dog"), ("de 2", "dog")]


def test_an_untranslated_catalogue_is_no_second_language(tree):
    assert targets(tree({"en.po": po(""), "de.po": po("Hund"), "x.tsv": "a\tb"})) == ["Hund", "b"]


def test_a_faulty_file_in_a_folder_is_an_error(tree):
    with pytest.raises(InputError, match=r"t/b\.po, line 5"):
        read_pairs(tree({"a.po": po("Hund"), "b.po": po("Hund") + "<<<<<<< HEAD\n"}))


def test_added_corpora_follow_in_order(tree):
    files = {"x/de.po": po("Hund"), "x/fr.po": po("chien"), "a.tsv": "cat\tKatze\n"}
    tree(files | {"b.en": "\nbig\n", "b.de": "\ngroß\n", "empty.tsv": ""})
    add = ["t/a.tsv", ("t/b.en", "t/b.de")]
    assert [tuple(row.values()) for row in read_pairs("t/x", target="de", add=add)] == [
        (3, "dog", "Hund", "t/x/de.po"),
        (1, "cat", "Katze", "t/a.tsv"),
        (2, "big", "groß", "t/b.en and t/b.de"),
    ]
    audit = seqloom.check("t/x", target="de", add=add, valid="t/a.tsv")
    assert (audit.pairs, audit.validation.overlap.first) == (3, [1])
    assert targets("t/b.en", target_file="t/b.de", add="t/a.tsv") == ["groß", "Katze"]
    with pytest.raises(InputError, match=r"no pairs in t/empty\.tsv"):
        read_pairs("t/a.tsv", add=["t/empty.tsv"])
    with pytest.raises(InputError, match=r"Each `add` is one corpus.*has 3 files"):
        read_pairs("t/a.tsv", add=[["t/a.tsv"] * 3])


def test_an_added_corpus_is_turned_round_or_named_if_its_languages_differ(tree, caplog):
    tree({"de.po": po("Hund"), "fr.po": po("chien"), "a.csv": "de,en\nKatze,cat\n"})
    assert targets("t/de.po", add=["t/a.csv", "t/fr.po"]) == ["Hund", "Katze", "chien"]
    assert caplog.text.count("first corpus") == caplog.text.count("t/fr.po has fr where") == 1


def test_a_list_of_lines_names_each_file_once(tree):
    audit = seqloom.check(tree({"a.tsv": "x\ty\n" * 3, "b.tsv": "x\ty\n"}))
    assert str(audit.duplicates) == "lines 2, 3 of t/a.tsv, 1 of t/b.tsv"


def test_several_corpora_as_plain_arguments_are_pointed_to_add(tree, caplog):
    tree({"a.po": po("Hund"), "b.po": po("Köter"), "a.tsv": "a\tb\n", "b.tsv": "c\td\ne\tf\n"})
    hint = "their folder, or give each further .* with `add`"
    for files in (["t/a.po", "t/b.po"], ["t/a.tsv", "t/b.tsv"], ["t", "t"]):
        refuse_many_files(files)
        with pytest.raises(InputError, match=hint):
            read_pairs(*files)
    with pytest.raises(InputError, match=f"3 files.*{hint}"):
        refuse_many_files(["a.po", "b.po", "c.po"])
    read_pairs("t/a.tsv", "t/a.tsv")
    assert "with `add`" in caplog.text


def test_references_know_their_files(tree):
    test = read_references([tree({"a.po": po("Hund"), "b.po": po("Köter")})], None, [])
    assert list(map(str, test.lines)) == ["3 of t/a.po", "3 of t/b.po"]
    assert test.texts == [("Hund",), ("Köter",)]
