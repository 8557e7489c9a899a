import itertools
import os
import shutil

import pytest

from seqloom import InputError
from seqloom.training.run.folder import RunFolder
from tests.support.helpers import names_in

FILES = {"a.py", "config.json", "model.safetensors"}


def publish(folder):
    with folder.publishing() as place:
        for name in FILES:
            (place / name).write_text("ours")


def test_a_second_run_cannot_take_the_same_folder(tmp_path):
    folder = RunFolder(tmp_path)
    with folder.claimed(resume=False):
        folder.scratch.mkdir()
        for resume in (False, True):
            with pytest.raises(InputError, match="Another run"), folder.claimed(resume):
                pass
        assert folder.scratch.exists()
        publish(folder)
    assert names_in(tmp_path) == FILES


def test_a_file_that_appears_during_the_run_is_kept_and_so_is_the_model(tmp_path):
    folder = RunFolder(tmp_path)
    with folder.claimed(resume=False):
        (tmp_path / "config.json").write_text("theirs")
        with pytest.raises(InputError, match="The model is in"):
            publish(folder)
    assert {file.read_text() for file in tmp_path.rglob("config.json")} == {"ours", "theirs"}


def test_resuming_takes_no_folder_of_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds files"), RunFolder(tmp_path).claimed(resume=True):
        pass
    assert names_in(tmp_path) == {"notes.txt"}


def test_a_kill_between_any_two_file_operations_of_publishing_loses_nothing(tmp_path, monkeypatch):
    """Each copy is the folder as a kill at that moment would leave it."""
    folder, count, copies = RunFolder(tmp_path / "run"), itertools.count(), []

    def copying(operation):
        def wrapper(*arguments, **settings):
            copies.append(shutil.copytree(folder.path, tmp_path / str(next(count))))
            return operation(*arguments, **settings)

        return wrapper

    with monkeypatch.context() as patch, folder.claimed(resume=False):
        for step in (9, 10):
            (folder.workspace / f"checkpoint-{step}").mkdir()
            (folder.workspace / f"checkpoint-{step}" / "weights").write_text("")
        for name in ("rename", "unlink", "rmdir"):
            patch.setattr(os, name, copying(getattr(os, name)))
        publish(folder)

    assert len(copies) > 10
    for copy in map(RunFolder, copies):
        if (copy.path / "config.json").exists():
            assert names_in(copy.path) >= FILES
        with copy.claimed(resume=True):
            if not copy.is_finished():
                assert (copy.checkpoints()[-1] / "weights").exists()
                assert copy.checkpoints()[-1].name == "checkpoint-10"
                publish(copy)
        assert names_in(copy.path) == FILES
