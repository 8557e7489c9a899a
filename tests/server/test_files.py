"""Documents that are uploaded, and their downloads."""

import base64
import io
import json
import os

import docx
import polib
import pytest

from seqloom.server.limits import MAX_DOCUMENTS
from tests.support.serving import Client, Shouting, fake_model, wait_until


def download(client, reply):
    assert reply.status_code == 200, reply.text
    return client.get(reply.json()["translatedFileUrl"].removeprefix(client.url))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "\ufeffa dog\r\n\r\na cat", "\ufeffA DOG\r\n\r\nA CAT"),
        ("README", "a dog\n", "A DOG\n"),
        ("corpus.en", "a dog\n", "A DOG\n"),
        ("a.aspx", "<!doctype html><html lang=de><p>a dog", None),
        ("a.MD", "# a dog\n\n```\ncode\n```\n", "# A DOG\n\n```\ncode\n```\n"),
        ("a.json", '{"key": "a dog"}', '{"key": "A DOG"}'),
        ("a.xml", '<resources><string name="k">a dog</string></resources>', None),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\na dog\n", None),
    ],
)
def test_a_document_comes_back_in_its_format(client, name, content, expected):
    found = download(client, client.upload(name, content.encode(), source="en", target="de"))
    assert found.content.decode() == (expected or content.replace("a dog", "A DOG"))
    assert found.headers["Content-Disposition"].startswith("attachment;")


def test_word_and_gettext(client):
    written = docx.Document()
    written.add_paragraph("a dog")
    written.save(file := io.BytesIO())
    found = download(client, client.upload("a.docx", file.getvalue()))
    assert [each.text for each in docx.Document(io.BytesIO(found.content)).paragraphs] == ["A DOG"]

    found = download(client, client.upload("a.pot", 'msgid "dog"\nmsgstr ""\n', mark_all="true"))
    (entry,) = polib.pofile(found.content.decode())
    assert (entry.msgstr, entry.fuzzy) == ("DOG", True)
    assert found.url.endswith("/a.de.po")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", b"%PDF-1.4", "a.pdf is a PDF"),
        ("a.png", b"\x89PNG", "a.png, line 1 is not UTF-8"),
        ("a.txt.gz", b"\x1f\x8b", "a.txt.gz is compressed"),
        ("drawing", b'<?xml version="1.0"?><svg/>', "drawing is XML with the root <svg>"),
        ("a.xml", b"<svg/>", "a.xml is XML with the root <svg>"),
        ("a.docx", b"no archive", "a.docx"),
        ("100%s.txt", "Grüße".encode("cp1252"), "100%s.txt, line 1 is not UTF-8"),
        ("a.txt", b"fine\noverlong", "a.txt, line 2 has 999 tokens"),
    ],
)
def test_a_bad_document_is_told_why(client, name, content, words):
    reply = client.upload(name, content)
    assert reply.status_code == 400
    assert words in reply.json()["error"]


@pytest.mark.parametrize(
    ("own", "asked", "recorded"),
    [("de", "de-AT", "de-AT"), ("pt-BR", "pt", "pt-BR"), (None, "pl", "pl"), (None, "abc", "en")],
)
def test_a_document_records_the_most_exact_language(start, tmp_path, own, asked, recorded):
    client, page = start(fake_model(tmp_path / "abc", None, own)), '<html lang="en">a'
    expected = f'<html lang="{recorded}">A'
    assert download(client, client.upload("a.html", page, target=asked)).text == expected
    assert client.text(page, format="html", target=asked) == expected


def test_the_remedies_that_errors_name_are_parameters(client):
    reply = client.upload("a.log", "Grüße".encode("cp1252"), format="text", encoding="cp1252")
    assert download(client, reply).content.decode() == "GRÜSSE"


def test_a_files_name_is_never_a_path(start, tmp_path):
    client = start(downloads=tmp_path / "shared")
    for name in (f"{tmp_path}/mine.txt", "../mine.txt", "..\\mine.txt"):
        assert download(client, client.upload(name, "a")).url.endswith("/mine.de.txt")
    assert not list(tmp_path.rglob("*mine*"))
    assert client.get("/download_file/..%2Fen-de/config.json").status_code == 404


def test_servers_that_share_a_folder_give_each_others_files_until_they_expire(start, tmp_path):
    first, second = (start(downloads=tmp_path / "shared") for _ in range(2))
    path = first.upload("a.txt", "a dog").json()["translatedFileUrl"].removeprefix(first.url)
    assert second.get(path).text == "A DOG"
    (file,), other = (tmp_path / "shared").iterdir(), tmp_path / "shared" / "other"
    other.touch()
    for each in (file, other):
        os.utime(each, (0, 0))
    assert second.get(path).status_code == 404
    assert second.upload("b.txt", "a cat").ok
    assert (file.exists(), other.exists()) == (False, True)


def test_a_document_reports_its_progress(start):
    client, lines = start(), ["a rather long line of text"] * 200 + ["wait", "", "odd"]
    reply = client.post(
        "/translate_document", files={"file": ("a.txt", "\n".join(lines))}, stream=True
    )
    stream = map(json.loads, reply.iter_lines(None))
    assert next(line["progress"] for line in stream if line["progress"]) < 1
    Shouting.gate.set()
    *_, last = stream
    assert base64.b64decode(last["content"]).decode() == "\n".join(lines).upper()
    assert (last["name"], last["texts"], last["doubtful"]) == ("a.de.txt", 202, 1)


def test_only_a_few_documents_are_taken_and_one_that_is_left_frees_its_place(start):
    client, upload = start(), {"files": {"file": ("a.txt", "wait " * 300)}, "stream": True}
    replies = [
        Client(client.url).post("/translate_document", **upload) for _ in range(MAX_DOCUMENTS)
    ]
    for route in ("/translate_file", "/translate_document"):
        assert client.upload("a.txt", "a", route).status_code == 429
    replies[-1].close()
    wait_until(lambda: client.upload("a.txt", "a").ok)
