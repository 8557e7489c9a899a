import csv
import io
import os
import pickle
import random

import pytest

from seqloom import InputError
from seqloom.corpus.columns import ColumnChoiceError
from seqloom.corpus.pairs import UnequalFilesError
from seqloom.corpus.read import read_pairs

CLEAN = [("Good day", "Guten Tag"), ("Yes, please", "Ja, bitte"), ("Größe", "size")]
BODY = "".join(f"{source}\t{target}\n" for source, target in CLEAN)
AWKWARD = ["null", "NA", "007", '"open', '"Whole."', "a\u2028b", "a\rb", "a\x85b", "</s>", " x "]


@pytest.fixture
def read(tmp_path):
    def read(*contents, suffix=".tsv", **options):
        files = [tmp_path / f"{name}{suffix}" for name in "ab"[: len(contents)]]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(pair["source"], pair["target"]) for pair in read_pairs(*files, **options)]

    return read


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        BODY.rstrip(),
        BODY.replace("\n", "\r"),
        "\ufeff" + BODY.replace("\n", "\r\n"),
        "\n" + BODY.replace("\n", "\n\t\n\n"),
        BODY.replace("\n", "\t\t\n"),
        BODY.replace("\n", "\tCC-BY\n"),
        "".join(f"\t{line}\n" for line in BODY.splitlines()),
        "source\ttarget\n" + BODY,
        " EN \tde-AT\n" + BODY,
        "Term\tTranslation\n" + BODY,
        "eng\tdeu\n" + BODY,
        "eng_Latn\tdeu_Latn\n" + BODY,
        "text_en\ttext_de\n" + BODY,
        "en\tid\n" + BODY,
        "English\tDeutsch\n" + BODY,
        "英语\t德语\n" + BODY,
        "Source (EN)\tTarget (DE)\n" + BODY,
        "English (United States)\tGerman (Germany)\n" + BODY,
        "EN\tDE\n" + BODY.replace("Yes", "en\tde\nYes"),
        *(
            as_csv([titles, *((n, *pair) for n, pair in enumerate(CLEAN))])
            for titles in [
                ("No", "English", "Deutsch"),
                ("Sr", "English", "Translation"),
                ("No", "English", "Chinese (Simplified)"),
                ("sentence_no", "source", "target"),
                ("sentence_no", "en", "de"),
            ]
        ),
        as_csv([("Key", "English (en)", "German (de)"), *(("menu.open", *p) for p in CLEAN)]),
        as_csv([("en", "de", "source_term", "target_term"), *((*p, "a", "b") for p in CLEAN)]),
        "en\tde\n" + BODY.replace("Yes", "en\tde\nYes"),
        "sourceLang\ttargetLang\tsourceString\ttargetString\n"
        + "".join(f"en\tde\t{line}\n" for line in BODY.splitlines()),
        "en\tde\tcat\tsrc_id\n" + BODY.replace("\n", "\tnews\t1\n"),
        "My corpus\n\nEnglish\tGERMAN\n" + BODY,
        "Exported\t2026\nSource text\tTranslation\n" + BODY,
        as_csv([("id", "Target", "Source"), *((n, t, s) for n, (s, t) in enumerate(CLEAN))]),
        as_csv(CLEAN, delimiter=";"),
        as_csv(CLEAN, delimiter="\t", quoting=csv.QUOTE_ALL),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, text):
    assert read(text) == CLEAN


def test_text_comes_through_exactly(read):
    expected = list(zip(AWKWARD, reversed(AWKWARD), strict=True))
    assert read("".join(f"{source}\t{target}\n" for source, target in expected)) == expected
    lines = "\n".join([*AWKWARD, "a\tb"])
    assert read(lines, lines) == [(text, text) for text in [*AWKWARD, "a\tb"]]


def test_quoted_dialogue_keeps_its_marks(read):
    assert read('"Hello."\t„Hallo.“\n' + BODY)[0] == ('"Hello."', "„Hallo.“")


@pytest.mark.parametrize(
    "rows",
    [
        [('"Go away.', "Geh weg."), ('I mean it."', "Im Ernst.")],
        [("Go away.", '"Geh weg.'), ("I mean it.", 'Im Ernst."')],
        [("Go away.", '"Geh weg.'), ('I mean it."', "Im Ernst.")],
        [('"Go away.', 'Geh weg."')],
    ],
)
def test_a_quotation_over_several_cells_merges_none(read, caplog, rows):
    assert read("".join(f"{s}\t{t}\n" for s, t in rows) + BODY) == rows + CLEAN
    assert "are kept as text" in caplog.text


def test_tabs_with_only_some_cells_quoted(read):
    for_commas = 'Yes\tJa\n"Yes, now"\t"Ja, jetzt"\nI know it\t"Ich weiß, was"\n'
    assert read(for_commas)[1:] == [("Yes, now", "Ja, jetzt"), ("I know it", "Ich weiß, was")]
    rows = [*CLEAN, (2024, 2024)]
    but_numbers = as_csv(rows, delimiter="\t", quoting=csv.QUOTE_NONNUMERIC)
    assert read(but_numbers) == [*CLEAN, ("2024", "2024")]


def test_rows_whose_texts_may_have_moved_are_named(read, caplog):
    read("en,de,note\ndog,Hund,\ncat,Katze,ok\n", suffix=".csv")
    read("en,de,note\ndog,Hund\ncat,Katze,ok\nbig,groß\nold,alt\n", suffix=".csv")
    assert "unusual" not in caplog.text
    read("en,de,note\ndog,Hund,\nHello, world,Hallo Welt,\ncat,Katze,\n", suffix=".csv")
    read(BODY.replace("\n", "\tCC-BY\n") + "Hello\tCC-BY\n")
    for line in (3, 4):
        assert f"unusual number of cells, and are read from the left (line {line})" in caplog.text


def test_row_numbers_without_a_title_shift_no_column(read):
    text = "en\tde\n" + "".join(f"{n}\t{line}\n" for n, line in enumerate(BODY.splitlines()))
    for columns in ({}, {"source": "en", "target": "de"}):
        with pytest.raises(InputError, match="a number that has no title"):
            read(text, **columns)
    assert read(text, source=2, target=3) == CLEAN


def test_one_of_several_targets_is_chosen(read):
    text = "source\treference\tsecond\ndog\tHund\tKöter\ncat\tKatze\nbig\tgroß\n"
    assert read(text, target="second") == read(text, target=3) == [("dog", "Köter")]


def test_another_variant_than_the_one_asked_for_is_named(read, caplog):
    assert read("en-GB\tpt-PT\n" + BODY, source="en", target="pt-BR") == CLEAN
    assert caplog.text.count("has no column") == caplog.text.count("pt-BR, so pt-PT is read") == 1


def test_a_table_as_one_of_two_files_is_named(read, caplog):
    read(BODY, "a\nb\nc\n")
    assert "a.tsv looks like a table" in caplog.text
    assert "b.tsv" not in caplog.text


def test_what_is_no_corpus_is_refused_by_its_type():
    with pytest.raises(TypeError, match="not a list"):
        read_pairs(CLEAN)
    with pytest.raises(ValueError, match="role must be"):
        read_pairs("pairs.tsv", role="dev")


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("seed", range(5))
def test_what_a_spreadsheet_writes_comes_back(read, separator, seed):
    rng = random.Random(seed)
    parts = ["word", " ", '"', ",", ";", "\n", "书"]
    rows = [tuple("x" + "".join(rng.choices(parts, k=3)) for _ in "st") for _ in range(40)]
    assert read(as_csv(rows, delimiter=separator)) == rows


@pytest.mark.parametrize(
    "columns",
    [
        {"source": 2, "target": "1"},
        {"source": "GERMAN", "target": "en"},
        {"source": "de"},
        {"target": "english"},
    ],
)
def test_columns_are_chosen_by_number_name_or_language(read, columns):
    assert read("English\tGerman\n" + BODY, **columns) == [pair[::-1] for pair in CLEAN]


def test_a_header_of_any_words_is_found_by_the_names_given(read):
    assert read("before\tafter\n" + BODY, source="Before", target="after") == CLEAN


def test_words_that_look_like_language_codes_are_a_pair_among_pairs(read, caplog):
    assert read("dog\tperro\nmy\tmi\ncat\tgato\n") == [
        ("dog", "perro"),
        ("my", "mi"),
        ("cat", "gato"),
    ]
    assert "line 2 is read as a pair" in caplog.text
    assert read("My words\nen\tde\n" + BODY) == CLEAN
    assert read("Exported\t2026\nen\tde\n" + BODY, source="en", target="de") == CLEAN


@pytest.mark.parametrize(
    "rows",
    [
        [("dog", "Hund"), ("word", "translation")],
        [("her", "hin")],
        [("English", "Englisch"), ("German (Austria)", "Deutsch (Österreich)")],
    ],
)
def test_a_word_list_loses_no_pair_to_a_header(read, rows):
    assert read("".join(f"{s}\t{t}\n" for s, t in rows) + BODY) == rows + CLEAN


def test_a_reference_among_further_columns_is_no_target(read):
    assert read("Term\tÜbersetzung\tReference\ndog\tHund\tISO 1\n")[-1] == ("dog", "Hund")


def test_three_letter_words_are_not_taken_for_codes(read):
    assert read("cat\tkat\n" + BODY) == [("cat", "kat"), *CLEAN]
    assert read(BODY + "spa\tGerman\n") == [*CLEAN, ("spa", "German")]


def test_rows_that_name_their_languages_are_no_header(read):
    text = "".join(f"eng\tdeu\t{line}\n" for line in BODY.splitlines())
    assert read(text, source=3, target=4) == CLEAN


def test_cr_ends_lines_only_where_nothing_else_does(read):
    rows = [*CLEAN, ("two\nlines", "zwei Zeilen")]
    assert read(as_csv(rows).replace("\r\n", "\r"), suffix=".csv") == rows
    assert read("a\rb,c\nd,e\n", suffix=".csv") == [("a\rb", "c"), ("d", "e")]
    assert read("a\rb\r", "1\n2\n") == [("a", "1"), ("b", "2")]


def test_a_space_after_each_comma_is_kept_with_a_warning(read, caplog):
    assert read("one, eins\ntwo, zwei\n", suffix=".csv") == [("one", " eins"), ("two", " zwei")]
    assert "the space after each ','" in caplog.text


def test_a_quoted_cell_may_be_as_long_as_a_line(read):
    rows = [*CLEAN, ("a, " * 100_000, "b")]
    assert read(as_csv(rows), suffix=".csv") == rows


def test_a_table_can_come_from_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, BODY.encode())
    os.close(writing)
    with os.fdopen(reading):
        assert list(read_pairs(f"/dev/fd/{reading}")["line"]) == [1, 2, 3]


def test_what_is_left_out_is_reported_and_shifts_nothing(read, caplog):
    assert read("a\n\nc\nd\n\n\n", "1\n2\n \n4") == [("a", "1"), ("d", "4")]
    assert "left out 2 lines with an empty side (lines 2, 3)" in caplog.text
    assert read(BODY + "no tab\nan\textra\ttab\n") == CLEAN
    assert "left out 2 lines without the usual 2 columns (lines 4, 5)" in caplog.text


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        (["a\nb\nc\n", "1\n2\n"], {}, r"a\.tsv has 3 lines, but .*b\.tsv has 2"),
        ([BODY.encode("latin-1")], {}, "line 3 is not UTF-8"),
        ([BODY.encode("latin-1")], {"encoding": "ascii"}, "line 3 is not ascii.*`encoding`"),
        ([BODY.encode("utf-16-be")], {"encoding": "utf-16"}, "line 1 is not utf-16"),
        ([BODY], {"encoding": "ansii"}, "`encoding='ansii'` is unknown"),
        ([BODY], {"encoding": "hex"}, "`encoding='hex'` is unknown"),
        ([BODY, BODY], {"suffix": ".tmx"}, "must be plain text"),
        ([BODY.encode("utf-16")], {}, "line 1 is not UTF-8"),
        (["a\tb\n".encode("utf-16-le")], {}, "line 1 is not UTF-8"),
        (["a\tb\n" + "x" * 1_000_001], {}, "line 2 is over the limit"),
        ([""], {}, "no pairs"),
        (["source\ttarget\n"], {}, "no pairs"),
        (["One, two.\nThree, four.\n"], {"suffix": ".en"}, "no tab"),
        (["a,b\nc,d,e\nf,g,h,i\n"], {"suffix": ".csv"}, "differ in their number of ','"),
        (['a,b\nc,d\n"open,e\nf,g\n'], {}, "line 3: .*quotation marks"),
        (["en\tde\tfr\na\tb\tc\n"], {}, "not clear.* 1 'en', 2 'de', 3 'fr'"),
        (["1\ta\tb\n2\tc\td\n"], {}, "not clear"),
        (["s1\ta\tb\ns2\tc\td\n"], {}, "not clear"),
        (["0.93\ta\tb\n0.5\tc\td\n"], {}, "not clear"),
        (["eng\ta\tb\neng\tc\td\neng\te\tf\n"], {}, "not clear"),
        (["English\ttranslation\tsource\na\tb\twiki\n"], {}, "not clear"),
        (["text\ttranslation\tsource\na\tb\twiki\n"], {}, "not clear"),
        ([BODY], {"source": "fr"}, "no column 'fr'"),
        ([BODY], {"source": 0}, "no column '0'"),
        ([BODY], {"target": 3}, "no column '3'"),
        ([BODY], {"source": 1, "target": 1}, "both column 1"),
    ],
)
def test_a_file_that_cannot_be_read_gets_the_cause(read, contents, options, message):
    with pytest.raises(InputError, match=message):
        read(*contents, **options)


def test_errors_carry_their_data_through_pickling(read):
    with pytest.raises(UnequalFilesError) as unequal:
        read("a\nb\nc\n", "1\n2\n")
    with pytest.raises(ColumnChoiceError) as unclear:
        read("en\tde\t100%\na\tb\tc\n", source="fr")
    first, second = (pickle.loads(pickle.dumps(each.value)) for each in (unequal, unclear))
    assert ([file.name for file in first.files], first.line_counts) == (["a.tsv", "b.tsv"], (3, 2))
    assert second.row.cells == ["en", "de", "100%"]
    assert (str(first), str(second)) == (str(unequal.value), str(unclear.value))
    assert str(second).endswith("3 '100%'; choose two with `source` and `target`.")
