"""The memory behind a server, and `/suggest`."""

import asyncio
import json
import random

import pytest

import seqloom
from seqloom.memory.append import append_entries
from seqloom.memory.memory import Entry
from seqloom.memory.read import read_entries
from seqloom.server.memory_file import MemoryFile
from tests.support.helpers import write_pairs
from tests.support.serving import Client, fake_model


def suggest(client, q, s, **fields):
    return client.post("/suggest", data={"q": q, "s": s} | fields)


def test_corrections_are_off_unless_they_are_allowed(start, tmp_path):
    memory = write_pairs(tmp_path / "m.tsv", [("a dog", "ein Hund")])
    for client in (start(), start(memory=memory)):
        assert suggest(client, "a dog", "ein Dackel").status_code == 403
    reply = client.translate("a dog").json()
    assert (reply["translatedText"], reply["origin"]) == ("ein Hund", "memory")
    assert reply["match"] == {"source": "a dog", "target": "ein Hund", "similarity": 1.0}
    assert memory.read_text() == "a dog\tein Hund\n"


def test_a_correction_counts_from_the_next_request_on_every_server(start, tmp_path):
    memory = tmp_path / "m.jsonl"
    first, second = (start(memory=memory, allow_corrections=True) for _ in range(2))
    for writer, target in ((first, "Hund"), (second, "Dackel"), (first, "Hund")):
        assert suggest(writer, "dog", target).json() == {"success": True}
        assert json.loads(memory.read_text().splitlines()[-1]) == {"en": "dog", "de": target}
        assert first.text("dog") == second.text("dog") == target
    long = "A dog runs. " * 100
    assert suggest(first, long, "Er rennt. ").ok
    assert second.text(long) == "Er rennt. "
    assert suggest(first, "dog", " ").json()["error"].startswith("The parameter `s` is empty")


def test_concurrent_corrections_are_all_kept(start, tmp_path, background):
    memory = tmp_path / "m.jsonl"
    urls = [start(memory=memory, allow_corrections=True).url for _ in range(2)]
    words = "abcdefgh"
    replies = [background(suggest, Client(urls[n % 2]), w, w * 2) for n, w in enumerate(words)]
    assert all(reply.result().ok for reply in replies)
    for url in urls:
        assert Client(url).text(list(words)) == [word * 2 for word in words]


def test_the_memory_follows_its_file_and_outlasts_a_damaged_one(start, tmp_path, caplog):
    memory = tmp_path / "m.jsonl"
    memory.write_text('{"en": "dog", "de": "Hund"}\n')
    client = start(memory=memory)
    memory.write_text('{"en": "cat", "de": "Katze"}\n')
    assert client.text(["dog", "cat"]) == ["DOG", "Katze"]
    memory.write_text('{"en": "cat", "de')
    assert client.text("cat") == client.text("cat") == "Katze"
    assert caplog.text.count("can't be read") == 1


def test_a_memory_is_for_its_own_languages(start, tmp_path):
    memory = write_pairs(tmp_path / "m.tsv", [("en", "fr"), ("dog", "chien")])
    models = [fake_model(tmp_path / code, "en", code) for code in ("de", "fr")]
    client = start(*models, memory=memory, allow_corrections=True)
    assert [client.text("dog", target=code) for code in ("de", "fr")] == ["DOG", "chien"]
    assert suggest(client, "dog", "Hund", target="de").status_code == 403
    error = suggest(client, "dog", "un\tchien", target="fr").json()["error"]
    assert error.startswith("Can't add to the memory: the pair of 'dog' has a tab")
    with pytest.raises(seqloom.InputError, match="holds English to French, which none"):
        start(memory=memory)


def test_a_file_that_cannot_take_corrections_is_refused_at_the_start(start, tmp_path):
    for name, words in (("m.po", "Can't add to"), ("absent/m.jsonl", "folder doesn't exist")):
        with pytest.raises(seqloom.InputError, match=words):
            start(memory=tmp_path / name, allow_corrections=True)


@pytest.mark.parametrize(
    "languages", [("de", "en"), ("id", "en"), ("en", "pt-BR"), ("id", "nij"), (None, "de")], ids=str
)
def test_a_new_memory_is_read_the_same_way_after_a_restart(start, tmp_path, languages):
    model, memory = fake_model(tmp_path / "m", *languages), tmp_path / "m.jsonl"
    assert suggest(start(model, memory=memory, allow_corrections=True), "one", "two").ok
    assert start(model, memory=memory).text(["one", "two"]) == ["two", "TWO"]


def test_a_new_memory_belongs_to_the_first_direction_that_writes_it(start, tmp_path):
    options = {"memory": tmp_path / "m.jsonl", "allow_corrections": True}
    forth, back = start(**options), start(fake_model(tmp_path / "back", "de", "en"), **options)
    assert suggest(forth, "gift", "Geschenk").ok
    assert back.text("gift") == "GIFT"
    assert suggest(back, "Gift", "poison").status_code == 500


@pytest.mark.parametrize(
    ("content", "is_plain"),
    [
        ('{"en": "a", "de": "b"}\n{"en": "c", "de": "d"}\n', True),
        ('\ufeff{"en": "a", "de": "b"}', True),
        ('{"source": "a", "target": "b", "context": "c"}\r\n\r\n', True),
        ('{"id": 1, "en": "a", "de": "b"}\n{"de": "d", "en": "c", "id": 2}\n', True),
        ('{"en": "a", "de": "b"}\n{"en": "c", "de": ""}\n', False),
        ('{"en": "a", "de": "b"}\n{\n"en": "c",\n"de": "d"\n}\n', False),
    ],
)
def test_additions_to_json_lines_are_read_without_the_rest(
    tmp_path, monkeypatch, content, is_plain
):
    (file := tmp_path / "m.jsonl").write_bytes(content.encode())
    file.chmod(0o640)
    servers, rng = [MemoryFile(file, is_writable=True) for _ in range(2)], random.Random(0)
    if is_plain:
        for name in ("read_memory_entries", "append_entries"):
            monkeypatch.delattr(f"seqloom.server.memory_file.{name}")
    expected = read_entries(file)[0]
    for number in range(12):
        entry = Entry(rng.choice(["a", 'x "y"', "ü\r\n\u2028z"]), f"text {number}")
        if number % 4 == 3:
            append_entries(file, [entry], ["en", "de"])
        else:
            asyncio.run(rng.choice(servers).add(entry))
        expected.append(entry)
        assert read_entries(file)[0] == expected
        for server in servers:
            asyncio.run(server.refresh())
            assert len(server.entries) == len(expected)
            assert server.entries.approved(entry.source)[0] == entry.target
    assert file.read_bytes().startswith(content.encode())
    assert file.stat().st_mode & 0o777 == 0o640


def test_corrections_and_remember_wait_for_each_other(tmp_path, background):
    (file := tmp_path / "m.jsonl").write_text('{"en": "a", "de": "b"}\n')
    server, entries = MemoryFile(file, is_writable=True), [Entry(f"a{n}", "b") for n in range(20)]
    others = background(lambda: [append_entries(file, [e], ["en", "de"]) for e in entries[10:]])
    for entry in entries[:10]:
        asyncio.run(server.add(entry))
    others.result()
    assert sorted(read_entries(file)[0][1:]) == sorted(entries)
