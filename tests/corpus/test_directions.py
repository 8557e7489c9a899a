"""Reading several directions, word lists and monolingual text, and splitting without leaks."""

import random

import pytest
from datasets import Dataset

import seqloom
from seqloom.corpus.audit.read import read_audited
from seqloom.corpus.direction import UNKNOWN, Direction, direction_of_files, direction_of_titles
from seqloom.corpus.monolingual import (
    read_monolingual,
    report_monolingual,
    without_validation_texts,
)
from seqloom.corpus.split import hold_out
from seqloom.corpus.split_directions import split_directions
from seqloom.corpus.word_list import read_word_lists, split_cell

EN_DE, EN_FR = Direction("en", "de"), Direction("en", "fr")
TABLE = "English,de,French,ngaju\ncat,Katze,chat,pusa\ndog,Hund,,asu\n"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda contents: [(tmp_path / n).write_text(t, "utf-8") for n, t in contents.items()]


def texts(by_direction):
    return {
        tuple(direction): list(zip(pairs["source"], pairs["target"], strict=True))
        for direction, pairs in by_direction.items()
    }


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("train.en", "train.de"), EN_DE),
        (("a.en-de.de.gz", "a.en-de.en.gz"), ("de", "en")),
        (("a_eng.txt", "a_nij.txt"), ("en", "nij")),
        (("a.ind", "a.nij"), ("id", "nij")),
        (("a.en", "a.pt_BR"), ("en", "pt-BR")),
        (("a.src", "a.tgt"), UNKNOWN),
        (("a_old.txt", "a_new.txt"), UNKNOWN),  # "new" is also Newari
        (("a.en", "b.txt"), UNKNOWN),
    ],
)
def test_file_endings_name_the_languages(names, expected):
    assert direction_of_files(names) == expected


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        (["English", "text_de"], EN_DE),
        (["indonesian", "Toba Batak"], ("id", "toba_batak")),
        (["en", "translation"], ("en", "target")),
        (["question", "answer"], UNKNOWN),
    ],
)
def test_titles_name_the_languages(titles, expected):
    assert direction_of_titles(titles) == expected


def test_each_target_column_is_a_direction_with_its_own_rows(files):
    files({"t.csv": TABLE})
    found = read_audited(["t.csv"], source="en", target=["de", "fr", "ngaju"])
    assert texts(found.pairs) == {
        EN_DE: [("cat", "Katze"), ("dog", "Hund")],
        EN_FR: [("cat", "chat")],
        ("en", "ngaju"): [("cat", "pusa"), ("dog", "asu")],
    }
    assert found.audit.problems() == [
        "t.csv, English to French: left out 1 line with an empty side (line 3)."
    ]
    with pytest.raises(seqloom.InputError, match="no column 'it'"):
        seqloom.check("t.csv", source="en", target=["de", "it"])


def test_added_corpora_join_the_direction_that_they_show(files):
    files({"a.tsv": "en\tde\ncat\tKatze\n", "b.en": "dog\n", "b.fr": "chien\n"})
    files({"c.csv": "German,English\nVogel,bird\n", "d.tsv": "red\trot\n"})
    files({"e.csv": "en,fr\nblue,bleu\n"})
    add = [["b.en", "b.fr"], ["c.csv"], ["d.tsv"], ["e.csv"], ["b.fr", "b.en"]]
    for columns in ({}, {"source": "en", "target": "de"}):
        assert texts(read_audited(["a.tsv"], add=add, **columns).pairs) == {
            EN_DE: [("cat", "Katze"), ("bird", "Vogel"), ("red", "rot")],
            EN_FR: [("dog", "chien"), ("blue", "bleu")],
            ("fr", "en"): [("chien", "dog")],
        }


def test_small_languages_are_named_by_a_header_above_sentences(files, caplog):
    caplog.set_level("INFO")
    files({"a.csv": "Indonesian,Ngaju,\nibu bekerja,umay begawi,\n"})
    files({"b.csv": "indonesian;Toba Batak\nibu bekerja;inang karejo\n", "c.tsv": "a b\tc d\n"})
    for columns in ({}, {"source": "indonesian", "target": "ngaju"}):
        assert texts(read_audited(["a.csv"], add=[["b.csv"]], **columns).pairs) == {
            ("id", "ngaju"): [("ibu bekerja", "umay begawi")],
            ("id", "toba_batak"): [("ibu bekerja", "inang karejo")],
        }
    assert len(read_audited(["a.csv"], add=[["c.tsv"]]).pairs["id", "ngaju"]) == 2
    assert "c.tsv names no languages, and is taken for Indonesian to ngaju" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "English\tInggris\ncat\tkucing\n",
        "English\tInggris\n",
        "English\tEnglisch\na cat\teine Katze\n",
        "French\tAuf Französisch, bitte.\na cat\teine Katze\n",
    ],
)
def test_a_pair_may_begin_with_a_languages_name(files, content):
    files({"a.tsv": content})
    assert len(seqloom.read_pairs("a.tsv")) == content.count("\n")


def test_the_users_code_renames_a_language_in_every_file(files):
    files({"t.csv": TABLE, "u.csv": "English,ngaju\nred,bahandang\n"})
    columns = {"source": "English", "target": ["ngaju", "de"]}
    found = read_audited(
        ["t.csv"], ["u.csv"], [["u.csv"]], languages=Direction(target="nij"), **columns
    )
    assert {d: len(pairs) for d, pairs in found.pairs.items()} == {("en", "nij"): 3, EN_DE: 2}
    assert list(found.validation) == [("en", "nij")]


def test_several_columns_without_titles_are_refused(files):
    files({"t.tsv": "a cat\teine Katze\tun chat\n"})
    with pytest.raises(seqloom.InputError, match="Add a header"):
        seqloom.check("t.tsv", source=1, target=[2, 3])


def multi_way(rng, directions, rows):
    """A text is its language and its meaning. Meanings repeat, and cells are missing."""
    meanings = [rng.randrange(rows) for _ in range(rows)]
    return {
        direction: Dataset.from_list(
            [
                {"line": line, "source": f"{direction[0]} {n}", "target": f"{direction[1]} {n}"}
                for line, n in enumerate(meanings, 1)
                if rng.random() < 0.9
            ]
        )
        for direction in directions
    }


@pytest.mark.parametrize("seed", range(12))
def test_no_validation_text_or_row_is_trained_on_in_any_direction(seed):
    rng = random.Random(seed)
    others = [EN_FR, Direction("fr", "de"), Direction("de", "en"), Direction("it", "es")]
    pairs = multi_way(rng, [EN_DE, *rng.sample(others, rng.randint(0, 4))], 120)
    both, auxiliary = len(pairs) == 1 or seed % 2 == 0, seed % 3 == 0
    training, validation = split_directions(pairs, {}, seed, both, auxiliary)

    assert list(validation) == [EN_DE] if auxiliary else set(validation) == set(training)
    assert set(training) == {*pairs, *(d.reversed() for d in pairs if both)}
    held, trained = (
        {value for each in part.values() for column in each[:].values() for value in column}
        for part in (validation, training)
    )
    assert held
    assert not held & trained
    for each in training.values():
        assert len(each) > 50
        assert len(set(each["line"])) == len(each)
    if auxiliary and not (both and ("de", "en") in pairs):
        alone = hold_out(pairs[EN_DE], seed)
        assert (training[EN_DE][:], validation[EN_DE][:]) == (alone[0][:], alone[1][:])


def test_the_users_validation_pairs_take_their_rows_out_of_auxiliary_directions(files, caplog):
    caplog.set_level("INFO")
    files({"t.csv": "en,de,fr,it\ncat,Katze,chat,gatto\ndog,Hund,chien,cane\n"})
    files({"v.csv": "en,de\ndog,Köter\n"})
    found = read_audited(["t.csv"], ["v.csv"], source=["en", "fr"], target=["de", "it"])
    training, _ = split_directions(found.pairs, found.validation, 0, False, True)
    assert [each["line"] for each in training.values()] == [[2, 3], [2], [2], [2]]
    assert "French to Italian: left out 1 of 2 pairs" in caplog.text


@pytest.mark.parametrize(
    ("word", "cell", "expected"),
    [
        ("abu", "dabu, habu; kawu", ["dabu", "habu", "kawu"]),
        ("he", "er / ihn | ihm\nsein", ["er", "ihn", "ihm", "sein"]),
        ("big", "大、巨大；大きい,", ["大", "巨大", "大きい"]),
        ("yes, please", "ja, bitte; gern", ["ja, bitte", "gern"]),
        ("go", "gehen (zu Fuß, weg), fahren", ["gehen (zu Fuß, weg)", "fahren"]),
        ("big; large", "groß; weit", ["groß", "weit"]),
        ("half", "1/2; 0,5", ["1/2", "0,5"]),
        ("bold", "<b>fett</b>&nbsp;, dick", ["<b>fett</b>&nbsp;", "dick"]),
        ("comma", ",", [","]),
        ("cat", "Katze {f; pl}", ["Katze {f; pl}"]),
        ("friend", "Freund/in, Kamerad/-in, amigo/a", ["Freund/in", "Kamerad/-in", "amigo/a"]),
        ("inside", "innen/drinnen", ["innen", "drinnen"]),
    ],
)
def test_a_cell_of_a_word_list_may_hold_several_translations(word, cell, expected):
    assert split_cell(cell, word) == expected


def test_word_lists_find_their_direction(files):
    files({"a.tsv": "cat\tKatze, Kater\ncat\tKatze\n", "b.csv": "fr,en\nchat,cat; tomcat\n"})
    files({"c.csv": "en,it\ncat,gatto\n", "d.csv": TABLE, "e.csv": "it,es,pt\ngatto,gato,gato\n"})

    def read(*names, columns=((None, None),)):
        return texts(read_word_lists(names, [EN_DE, EN_FR], columns, {}, None))

    assert read("a.tsv", "b.csv") == {
        EN_DE: [("cat", "Katze"), ("cat", "Kater")],
        EN_FR: [("cat", "chat"), ("tomcat", "chat")],
    }
    assert list(read("d.csv")) == [EN_DE, EN_FR]
    assert read("d.csv", columns=[("en", "fr")]) == {EN_FR: [("cat", "chat")]}
    with pytest.raises(seqloom.InputError, match=r"c\.csv holds English to Italian"):
        read("c.csv")
    with pytest.raises(seqloom.InputError, match="Keep only the words and their translations"):
        read("e.csv")


@pytest.mark.parametrize("language", ["ngaju", "nij"])
@pytest.mark.parametrize(
    "content", ["indonesian,ngaju\nabu,dabu\n", "ngaju,indonesian\ndabu,abu\n"]
)
def test_a_word_lists_header_may_name_a_small_language(files, language, content):
    files({"w.csv": content})
    found = read_word_lists(["w.csv"], [Direction("id", language)], [(None, None)], {}, None)
    assert texts(found) == {("id", language): [("abu", "dabu")]}


def test_a_word_list_that_may_be_in_another_language_gets_a_warning(files, caplog):
    caplog.set_level("INFO")
    files({"w.csv": "indonesian,javanese\nabu,awu\n"})
    read_word_lists(["w.csv"], [Direction("id", "ngaju")], [(None, None)], {}, None)
    assert "holds Indonesian to Javanese, and is trained on as Indonesian to ngaju" in caplog.text
    assert "such as 'awu' for 'abu'" in caplog.text


@pytest.mark.parametrize(
    ("name", "direction", "warns"),
    [
        ("m.en", EN_DE, True),
        ("m.eng.txt", EN_DE, True),
        ("m.de", EN_DE, False),
        ("m.txt", EN_DE, False),
        ("m.en", UNKNOWN, False),
    ],
)
def test_monolingual_text_in_the_source_language_gets_a_warning(name, direction, warns, caplog):
    report_monolingual(Dataset.from_dict({"target": ["cat"]}), name, direction)
    assert ("is in the source language" in caplog.text) == warns


def test_monolingual_text_loses_only_what_is_counted(files, caplog):
    caplog.set_level("INFO")
    files({"m.txt": "\ufeffEins.\r\n\r\nZwei.\r\n Eins. \r\nDrei.\r\n"})
    text = without_validation_texts(read_monolingual("m.txt", None), ["Zwei. "], "m.txt")
    assert text[:] == {"line": [1, 5], "target": ["Eins.", "Drei."]}
    assert [message.rpartition(" (")[2] for message in caplog.messages] == [
        f"line {number})." for number in (2, 4, 3)
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.txt", "\n \n", "has no text"),
        ("m.txt", "", "has no text"),
        ("m.txt", "cat\tKatze\n", "looks like a table"),
        ("m.jsonl", '{"text": "Katze"}\n', r"is a \.jsonl file"),
    ],
)
def test_a_file_that_is_not_monolingual_text_is_refused(files, name, content, message):
    files({name: content})
    with pytest.raises(seqloom.InputError, match=message):
        read_monolingual(name, None)
