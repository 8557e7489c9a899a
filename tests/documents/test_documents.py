"""What holds for every format: refusals, and glossaries."""

import json

import pytest

import seqloom
from seqloom.corpus.glossary_file import read_glossary
from tests.support.fake_translations import translated

SUBTITLES = (
    "1\n00:00:01,000 --> 00:00:02,500\ncat sees\none dog\n\n2\n00:00:03,000 --> 00:00:04,000\n"
)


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


@pytest.mark.parametrize("other", ["null", "3", '["Fuchs", "Rotfuchs"]'])
def test_a_json_glossary_is_never_taken_for_a_table(tmp_path, other):
    (file := tmp_path / "terms.json").write_text(f'{{"dog": "Hund", "fox": {other}}}')
    with pytest.raises(seqloom.InputError, match="the term 'fox' must have one text"):
        read_glossary(file)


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


def test_a_glossary_with_unclear_columns_is_told_about_its_own_options(tmp_path):
    (file := tmp_path / "terms.tsv").write_text("en\tde\tfr\ndog\tHund\tchien\n")
    remedy = r"3 'fr'; choose two with `glossary_source` and `glossary_target`\.$"
    with pytest.raises(seqloom.InputError, match=remedy):
        read_glossary(file)


def test_the_first_translation_of_a_term_counts_with_a_warning(tmp_path, caplog):
    (file := tmp_path / "terms.tsv").write_text("dog\tDackel\ndog\tDackel\n dog\tMops\n")
    assert read_glossary(file) == {"dog": "Dackel"}
    assert "1 line whose term has another translation further up (line 3)" in caplog.text
