"""A further column is left out where its title or its cells show what it is. Otherwise we ask."""

import pytest

import seqloom
from seqloom import InputError
from seqloom.corpus.glossary_file import read_glossary
from tests.support.pair_files import as_table, as_workbook

ROWS = [("dog", "An animal that barks", "Dackel"), ("beach", "Sand by the sea", "Küste")]
TERMS = [("dog", "Dackel"), ("beach", "Küste")]
WRITERS = [("a.csv", as_table), ("a.xlsx", as_workbook)]


@pytest.mark.parametrize(("name", "write"), WRITERS)
@pytest.mark.parametrize("above", [[], [("Our terms",)]])
@pytest.mark.parametrize(
    "titles",
    [
        "Term,Definition,German",
        "Term [en],Description [en],Term [de]",
        "Term (English),Definition (German),Term (German)",
        "term_en,definition_en,term_de",
        "English [US],Notes,German [AT]",
        "English,Usage example,Deutsch",
        "Word,Part of speech,de-AT",
        "Term,Context,Translation",
    ],
)
def test_a_definition_is_never_the_translation(read, name, write, above, titles):
    assert read(name, write([*above, titles.split(","), *ROWS])) == TERMS


@pytest.mark.parametrize(("name", "write"), WRITERS)
@pytest.mark.parametrize("title", ["Id", "No.", "Sentence ID"])
@pytest.mark.parametrize("odd", [7, "", "new"])
def test_ids_are_left_out_though_some_are_missing(read, name, write, title, odd):
    pairs = [(f"kata {letter}", f"kotak {letter}") for letter in "abcdefghijklmno"]
    rows = [(odd if n == 12 else n, *pair) for n, pair in enumerate(pairs, 1)]
    assert read(name, write([(title, "ind", "day"), *rows])) == pairs
    with pytest.raises(InputError, match="not clear"):
        read(name, write(rows))


@pytest.mark.parametrize(
    "titles",
    [
        "cat,A pet,Katze",
        "Term,Synonym,German",
        "Begriff,Erläuterung,Übersetzung",
        "Term,Definition,Source",
        "Word,Meaning,Pinyin",
        "Term,Definition,Example",
        "Term,English,German",
        "description,Beschreibung,noun",
    ],
)
def test_a_guess_is_a_question_that_two_numbers_answer(read, titles):
    text = as_table([titles.split(","), *ROWS])
    with pytest.raises(InputError, match=r"not clear .* choose two with `source` and `target`"):
        read("a.csv", text)
    assert read("a.csv", text, source=1, target=3)[-2:] == TERMS


def test_two_columns_with_such_titles_have_a_header_too(read):
    assert read("a.csv", as_table([("Term", "German"), *TERMS])) == TERMS
    with pytest.raises(InputError, match="not clear"):
        read("a.csv", "Id,day\n1,kotak\n2,huma\n")


def test_id_is_indonesian_if_it_holds_sentences(read):
    text = "id,en,de\n{},a dog,ein Hund\n{},a cat,eine Katze\n".format
    assert read("a.csv", text("menu.dog", "menu.cat"))[0] == ("a dog", "ein Hund")
    with pytest.raises(InputError, match="not clear"):
        read("a.csv", text("seekor anjing", "seekor kucing"))


@pytest.mark.parametrize(
    "notes",
    [
        [f"CC-BY 2.0 (France) Attribution: tatoeba.org #{n} (CM)" for n in range(5)],
        [f"https://{site}.example/page" for site in "abcde"],
        ["0.9", "0.5", "", "0.1", "1"],
        ["comment"] * 5,
        ["", "", "check this", "rare", "", "", ""],
    ],
)
@pytest.mark.parametrize("first", [("No.", "Nein."), ("word", "Wort")])
def test_notes_after_the_pairs_need_no_header(read, notes, first):
    pairs = [first, *TERMS, ("big", "groß"), ("old", "alt"), ("new", "neu"), ("red", "rot")]
    pairs = pairs[: len(notes)]
    rows = [(*pair, note) for pair, note in zip(pairs, notes, strict=True)]
    assert read("a.xlsx", as_workbook(rows)) == pairs


def test_a_glossarys_sheet_is_chosen(save):
    file = save("a.xlsx", as_workbook([("cat", "Katze"), ("big", "groß")], Terms=TERMS))
    with pytest.raises(InputError, match="Choose with `glossary_subset`"):
        read_glossary(file)
    assert read_glossary(file, subset="Terms") == dict(TERMS)


def test_a_choice_of_columns_needs_a_table(save):
    for terms in (None, {"dog": "Dackel"}, save("a.json", '{"dog": "Dackel"}')):
        with pytest.raises(InputError, match="`glossary_target` chooses a part of a table"):
            read_glossary(terms, target=2)


def test_a_half_finished_glossary_gives_its_finished_terms(tmp_path):
    file = tmp_path / "terms.csv"
    file.write_text("Term,Definition,German\ndog,it barks,\ncat,a pet,Katze\nhouse,a building,\n")
    assert [(pair["source"], pair["target"]) for pair in seqloom.read_pairs(file)] == [
        ("cat", "Katze")
    ]


@pytest.mark.parametrize("key", ["menu.file.{}", "open_{}"])
def test_keys_under_an_id_title_are_no_source(key, tmp_path):
    file, words = tmp_path / "strings.csv", ["one", "two", "three"]
    file.write_text("id,en\n" + "".join(f"{key.format(word)},open {word}\n" for word in words))
    with pytest.raises(seqloom.InputError, match="not clear which columns"):
        seqloom.read_pairs(file)
