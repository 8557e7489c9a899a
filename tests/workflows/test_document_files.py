import json

import pytest

import seqloom

SITE = {
    "index.html": '<p>big dog</p><img src="a/logo.png">',
    "a/guide.md": "# cat dog\n\n    cat dog\n",
    "a/notes.txt": "big dog\r\n\r\ncat dog",
    "a/en.json": '{"cat": "cat dog"}',
    "a/logo.png": "big dog",
    ".git/config.json": "{",
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return folder


def read(folder):
    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes().decode() for file in files}


def rows_of(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def test_a_folder_translates_into_a_folder(trained, tmp_path, caplog):
    site, report = write(tmp_path / "en", SITE), tmp_path / "report.jsonl"
    seqloom.translate(trained.output, input=site, output=tmp_path / "de", report=report)
    assert read(tmp_path / "de") == {
        "index.html": '<p>Hund groß</p><img src="a/logo.png">',
        "a/guide.md": "# Hund Katze\n\n    cat dog\n",
        "a/notes.txt": "Hund groß\r\n\r\nHund Katze",
        "a/en.json": '{"cat": "Hund Katze"}',
        "a/logo.png": "big dog",
    }
    assert [rows_of(report)[0][key] for key in ("file", "place")] == [
        "a/en.json",
        "line 1 (key cat)",
    ]
    assert "1 copied without translation (a/logo.png)" in caplog.text
    assert "1 left out, as hidden or no ordinary file (.git)" in caplog.text
    assert seqloom.translate(trained.output, input=site, format="html") == ["Hund groß"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--input en", "en is a folder. Give a new folder as --output"),
        ("--input en --output en/de", "is in the input folder"),
        ("--input en/a --output en", "en exists, and nothing is overwritten"),
        ("--input en --output de", "z.html, line 1 has a tag"),
        ("--input en --output de --format po", "en has no file in the format po"),
        ("--input en --output de --report de/a", "de/a is in the output folder"),
        ("--input en --output de --n-best 2", "Leave out --n-best"),
        ("--input en/index.html --join-lines", "--join-lines is for plain text"),
        ("--input en/index.html --retranslate-fuzzy", "is for gettext catalogues and XLIFF"),
        ("--input en/index.html --target-language ?", "--target-language must be"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_written(
    trained, cli, tmp_path, monkeypatch, flags, message
):
    monkeypatch.chdir(tmp_path)
    before = read(write(tmp_path / "en", SITE | {"z.html": "<p a='"}).parent)
    status, output, errors = cli("translate", trained.output, *flags.split())
    assert (status, output, read(tmp_path)) == (1, "", before)
    assert message in errors


def test_memory_glossary_and_keep_work_in_a_document_and_warnings_name_the_place(
    trained, cli, tmp_path
):
    page = '<html lang="en"><p>red <b>bird</b><p>big dog<p>cat sees\n<img alt="le chien dort">'
    write(tmp_path, {"terms.tsv": "dog\tDackel\n", "memory.tsv": "red <b>bird</b>\t<b>Fink</b>!\n"})
    flags = ["--glossary", tmp_path / "terms.tsv", "--memory", tmp_path / "memory.tsv"]
    flags += ["--keep", "sees", "--format", "html", "--target-language", "German"]
    _, output, errors = cli("translate", trained.output, *flags, stdin=page)
    assert output.startswith('<html lang="de"><p><b>Fink</b>!<p>Dackel groß<p>sees Katze\n')
    assert "trained on (line 2 (alt))" in errors
    assert "another language" not in errors


def test_wrapped_text_gets_a_hint_or_is_joined(trained, cli):
    text = "Big red cat sees one big blue\nbird.\n\n" * 3
    assert "give --join-lines" in cli("translate", trained.output, stdin=text)[2]
    _, output, errors = cli("translate", trained.output, "--join-lines", stdin=text)
    whole = cli("translate", trained.output, stdin="Big red cat sees one big blue bird.")[1]
    assert (output.split(), "join-lines" in errors) == (whole.split() * 3, False)


def test_subtitles_return_a_result_for_each_cue_though_their_sentence_is_joined(trained, tmp_path):
    cues = "1\n00:00:01,000 --> 00:00:02,000\nbig\n\n2\n00:00:02,000 --> 00:00:03,000\ndog\n"
    write(tmp_path, {"a.srt": cues})
    assert seqloom.translate(trained.output, input=tmp_path / "a.srt") == ["Hund", "groß"]


def test_a_folder_appears_whole_or_not_at_all(trained, tmp_path):
    site = write(tmp_path / "en", {"a.md": "big dog", "b.md": "big dog " * 2000})
    with pytest.raises(seqloom.InputError, match=r"b\.md, line 1"):
        seqloom.translate(trained.output, input=site, output=tmp_path / "de", normalize=False)
    assert [*tmp_path.iterdir()] == [site]


def test_well_known_settings_are_copied_with_their_modes(trained, tmp_path):
    settings = {"robots.txt": "big dog", "_config.yml": "a: big dog", "run.sh": "dog"}
    site = write(tmp_path / "en", settings | {"config.json": '"dog"'})
    (site / "run.sh").chmod(0o500)
    (output := tmp_path / "de").mkdir()
    seqloom.translate(trained.output, input=site, output=output)
    assert read(output) == settings | {"config.json": '"Hund"'}
    assert (output / "run.sh").stat().st_mode & 0o777 == 0o500
