"""A folder is published completely or not at all."""

import os
from pathlib import Path

import pytest

from seqloom import InputError
from seqloom.common.atomic import publish_folder, whole_file, whole_folder
from tests.support.helpers import names_in

FILES = {"a.py", "config.json", "model.safetensors"}


def fill(folder):
    folder.mkdir(exist_ok=True)
    for name in FILES:
        (folder / name).write_text("ours")
    (folder / "config.json").chmod(0o640)
    (folder / "model.safetensors").chmod(0o600)
    return folder


@pytest.mark.parametrize("exists", [False, True])
def test_every_file_is_flushed_and_gets_the_mode_of_the_config(exists, tmp_path, monkeypatch):
    output, flushed = tmp_path / "output", set()
    if exists:
        output.mkdir()
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.add(os.fstat(descriptor).st_ino))
    with whole_folder(output) as draft:
        fill(draft)
    assert (names_in(tmp_path), names_in(output)) == ({"output"}, FILES)
    assert flushed == {file.stat().st_ino for file in output.iterdir()}
    assert {file.stat().st_mode & 0o777 for file in output.iterdir()} == {0o640}


def test_the_config_moves_last(tmp_path, monkeypatch):
    moved = []
    monkeypatch.setattr(Path, "rename", lambda file, _: moved.append(file.name))
    publish_folder(fill(tmp_path / "draft"), tmp_path)
    assert (set(moved), moved[-1]) == (FILES, "config.json")


def test_nothing_moves_if_one_name_is_taken(tmp_path):
    (tmp_path / "config.json").write_text("theirs")
    with pytest.raises(FileExistsError):
        publish_folder(fill(tmp_path / "draft"), tmp_path)
    assert names_in(tmp_path / "draft") == FILES
    assert (tmp_path / "config.json").read_text() == "theirs"


def test_a_failure_to_write_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="Can't write"), whole_folder(tmp_path / "output") as draft:
        (fill(draft) / "missing" / "file").write_text("")
    assert names_in(tmp_path) == set()


@pytest.mark.parametrize("write", [whole_file, whole_folder])
@pytest.mark.parametrize("parent", ["file", "file/below", "x" * 300], ids=len)
def test_an_error_names_the_output_and_not_its_draft(write, parent, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError) as caught, write(tmp_path / parent / "output"):
        pass
    assert str(caught.value).startswith(f"Can't write {tmp_path / parent / 'output'}: ")
    assert ".unfinished" not in str(caught.value)


def test_a_librarys_error_names_the_output_and_new_parents_are_removed(tmp_path):
    output = tmp_path / "new" / "newer" / "output"
    with pytest.raises(InputError) as caught, whole_folder(output) as draft:
        raise OSError(f"No room for {draft}/model.bin")
    assert f"No room for {output}/model.bin" in str(caught.value)
    assert names_in(tmp_path) == set()


def test_a_draft_in_use_is_left_alone(tmp_path):
    with whole_folder(tmp_path) as draft:
        fill(draft)
        with pytest.raises(InputError, match="Another command is writing"), whole_folder(tmp_path):
            pass
    assert names_in(tmp_path) == FILES


def test_without_a_config_each_file_keeps_its_mode(tmp_path):
    with whole_folder(tmp_path / "output") as draft:
        for name in "abc":
            (draft / name).mkdir()
        for mode in (0o640, 0o600):
            (draft / str(mode)).touch(mode)
    files = filter(Path.is_file, (tmp_path / "output").iterdir())
    assert all(file.stat().st_mode & 0o777 == int(file.name) for file in files)
