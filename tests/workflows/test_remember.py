"""`seqloom remember` adds to a memory's file, and never damages it."""

import pytest
from datasets import Dataset

import seqloom
from seqloom.memory.read import read_memory

TMX = (
    '<?xml version="1.0"?>\n<tmx><header srclang="en"/><body>\n<tu><tuv xml:lang="en"><seg>cat'
    '</seg></tuv><tuv xml:lang="de"><seg>Katze</seg></tuv></tu>\n</body></tmx>\n'
)


def pairs(*rows, titles=("source", "target", "context")):
    return Dataset.from_list([dict(zip(titles, row, strict=False)) for row in rows])


def read(file):
    return [(row["source"], row["target"]) for row in seqloom.read_pairs(file)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.jsonl", '{"de_note": 1, "source": "cat", "target": "Katze"}'),
        ("m.tsv", "cat\tKatze"),
        ("m.tsv", "\ufefftarget\tid\tsource\r\nKatze\t1\tcat\r\n"),
        ("m.tmx", TMX),
    ],
)
def test_pairs_are_appended_once_and_the_old_bytes_stay(tmp_path, name, content):
    (memory := tmp_path / name).write_bytes(content.encode())
    memory.chmod(0o640)
    new = [('<b>"a" & b</b>', "=groß"), ("cat", "Mieze")]
    first, again = (seqloom.remember(memory, pairs(*new)) for _ in range(2))
    assert [(r.added, r.known, r.total) for r in (first, again)] == [(2, 0, 3), (0, 2, 3)]
    assert read(memory) == [("cat", "Katze"), *new]
    assert memory.read_bytes().startswith(content.partition("</body>")[0].encode())
    assert memory.stat().st_mode & 0o777 == 0o640


def test_an_earlier_translation_can_become_the_latest_again(tmp_path):
    for target in ("Katze", "Mieze", "Katze"):
        seqloom.remember(tmp_path / "m.tsv", pairs(("cat", target)))
    assert read_memory(tmp_path / "m.tsv").approved("cat")[0] == "Katze"


def test_a_new_memory_keeps_contexts_line_breaks_and_the_language(tmp_path, caplog):
    rows = [("May", "Mai", "month"), ("May", "darf", ""), ("a\n\u2028b", "c\td", "")]
    seqloom.remember(file := tmp_path / "m.jsonl", pairs(*rows, titles=("en", "de", "context")))
    memory = read_memory(file)
    assert [memory.approved(s, context)[0] for s, _, context in rows] == ["Mai", "darf", "c\td"]
    with pytest.raises(seqloom.InputError, match="into German, but the new ones are in French"):
        seqloom.remember(file, pairs(("cat", "chat"), titles=("en", "fr")))
    seqloom.remember(tmp_path / "m.tsv", pairs(*rows[:2]))
    assert "1 of the pairs lose their context" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "pair", "message"),
    [
        ("m.csv", b"cat,Katze\n", ("a", "b"), "is no .jsonl, .tsv or .tmx file. Copy it"),
        ("m.jsonl.gz", b"x", ("a", "b"), "is no .jsonl, .tsv or .tmx file"),
        ("m.jsonl", b'["cat", "Katze"]\n', ("a", "b"), "arrays or nested"),
        ("m.jsonl", b'{"source": "cat", "tar', ("a", "b"), "m.jsonl"),
        ("m.tsv", b"cat\tKatze\n", ("a\nb", "c"), r"'a\\nb' has a tab or a line break"),
        ("m.tsv", b'"a ""b"""\t"c"\n', ('5" wide', "d"), "would not read back"),
        ("m.tsv", b"caf\xe9\tKaffee\n", ("a", "b"), "`encoding.* of `remember`"),
        ("m.tmx", TMX.encode("utf-16"), ("a", "b"), "TMX file in UTF-8"),
        ("m.tmx", TMX.encode(), ("a\x07", "b"), "XML compatible"),
    ],
)
def test_a_memory_that_cant_take_a_pair_stays_as_it_is(tmp_path, name, content, pair, message):
    (memory := tmp_path / name).write_bytes(content)
    with pytest.raises(seqloom.InputError, match=message):
        seqloom.remember(memory, pairs(("fine", "gut"), pair))
    assert memory.read_bytes() == content
    assert {file.name for file in tmp_path.iterdir()} <= {name, f".{name}.lock"}


def test_the_command_prints_the_counts_and_names_no_draft(cli, tmp_path):
    (tmp_path / "new.tsv").write_text("en\tde\ncat\tKatze\ncat\tKatze\n")
    status, output, errors = cli("remember", tmp_path / "m.tsv", tmp_path / "new.tsv")
    assert (status, output) == (0, f"{tmp_path / 'm.tsv'}: 1 added, 1 known already, 1 in all\n")
    assert "draft" not in errors
    assert "folder doesn't exist" in cli("remember", tmp_path / "a/m.tsv", tmp_path / "new.tsv")[2]


@pytest.mark.parametrize(
    ("name", "content"), [("m.tsv", "en\tde\n"), ("m.jsonl", "\n"), ("m.tsv", "\n")]
)
def test_an_empty_memory_can_be_used_and_added_to(tmp_path, name, content):
    (memory := tmp_path / name).write_text(content)
    assert len(read_memory(memory)) == 0
    seqloom.remember(memory, pairs(("cat", "Katze"), titles=("en", "de")))
    assert read(memory) == [("cat", "Katze")]


def test_any_table_gives_and_keeps_its_contexts(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("en,de,Context\nMay,Mai,month\nMay,darf,\n")
    (memory := tmp_path / "m.tsv").write_text("msgctxt\tsource\ttarget\nname\tMay\tMay\n")
    seqloom.remember(memory, tmp_path / "in")
    assert memory.read_text().splitlines()[2:] == ["month\tMay\tMai", "\tMay\tdarf"]
    assert read_memory(memory).approved("May", "name")[0] == "May"
    assert seqloom.read_pairs(memory).column_names == ["line", "source", "target"]


def test_a_memory_inside_the_folder_does_not_undo_a_correction(tmp_path):
    for target in ("Katze", "Mieze"):
        (tmp_path / "a.tsv").write_text(f"en\tde\ncat\t{target}\n")
        assert seqloom.remember(tmp_path / "m.jsonl", tmp_path).added == 1
    assert read_memory(tmp_path / "m.jsonl").approved("cat")[0] == "Mieze"


def test_two_tables_are_refused(tmp_path):
    for name in ("a.tsv", "b.tsv"):
        (tmp_path / name).write_text("cat\tKatze\n")
    with pytest.raises(seqloom.InputError, match="both look like tables"):
        seqloom.remember(tmp_path / "m.jsonl", tmp_path / "a.tsv", tmp_path / "b.tsv")
    assert not (tmp_path / "m.jsonl").exists()


def test_the_languages_of_new_pairs_are_compared_with_those_of_the_memory(tmp_path, caplog):
    def remember(pair, *titles):
        seqloom.remember(tmp_path / "m.jsonl", pairs(pair, titles=titles))

    remember(("cat", "gato"), "en", "pt_BR")
    remember(("cão", "dog"), "pt-BR", "English")
    assert read(tmp_path / "m.jsonl") == [("cat", "gato"), ("dog", "cão")]
    assert "new ones are in" not in caplog.text
    with pytest.raises(seqloom.InputError, match=r"\(BR\), but the new ones are in .*\(PT\)"):
        remember(("bus", "autocarro"), "en", "pt-PT")
    remember(("chat", "gato"), "fr", "pt")
    assert "doesn't tell them apart" in caplog.text
    assert "sources in English, but the new ones are in French" in caplog.text
