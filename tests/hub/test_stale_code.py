"""Pushing over an older model removes its leftover code, and none of the user's files."""

import shutil

import pytest
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import AutoModel, PreTrainedTokenizerFast

import seqloom
from seqloom.modeling.remote_code import code_files
from tests.support.helpers import ROOT, random_model, small_model_folder
from tests.support.stand_in_hub import Repo

FORMAT_1 = ROOT / "tests" / "checkpoints" / "format-1"
OLD_MODEL = {file.name: file.read_bytes() for file in FORMAT_1.iterdir() if file.is_file()}
# search.py and layers.py are names that seqloom has used, but this model doesn't import these two.
USERS_FILES = dict.fromkeys(["train.py", "search.py", "mine/layers.py", "helper.py"], b"# mine")


def python_files(files):
    return {name: data for name, data in files.items() if name.endswith(".py")}


def assert_only_new_code_and_users_files(files):
    code = {name: text.encode() for name, text in code_files().items()}
    assert python_files(files) == code | USERS_FILES


@pytest.fixture
def repo(hub):
    """Holds an older model, whose main file the user has edited to import helper.py."""
    edited = OLD_MODEL["modeling_seqloom.py"] + b"\nfrom .helper import something\n"
    repo = hub.repos["user/toy"] = Repo(private=True)
    repo.add_commit(OLD_MODEL | USERS_FILES | {"modeling_seqloom.py": edited})
    return repo


@pytest.fixture
def folder(tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr("seqloom.workflows.push.verify", lambda *_: None)
    return small_model_folder(tmp_path / "model", tokenizer)


@pytest.mark.parametrize("branch", ["main", "new"])
def test_seqloom_push_removes_it_in_the_same_commit(repo, folder, branch, caplog):
    before = repo.files()
    seqloom.push(folder, "user/toy", revision=branch)
    assert_only_new_code_and_users_files(repo.files(branch))
    assert len(repo.commits) == 3  # the empty one, the old model and the new
    assert (repo.files() == before) == (branch != "main")
    assert "attention.py" in caplog.text


def test_an_older_folder_keeps_its_code_and_replaces_the_newer(repo, folder):
    old_folder = shutil.copytree(FORMAT_1, folder.parent / "old")
    words = Tokenizer(WordLevel({str(n): n for n in range(40)}, "3"))  # as many as the model has
    PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(old_folder)
    for each in (old_folder, folder, old_folder):
        seqloom.push(each, "user/toy")
        own = {file.name: file.read_bytes() for file in each.glob("*.py")}
        assert python_files(repo.files()) == own | USERS_FILES


@pytest.mark.parametrize(
    ("options", "branch"),
    [({}, "main"), ({"revision": "new"}, "new"), ({"create_pr": True}, "refs/pr/1")],
)
def test_push_to_hub_removes_it_from_its_own_branch(repo, hub, options, branch, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")  # so that every request must use the argument
    before = repo.files()
    random_model().push_to_hub("user/toy", token=hub.TOKEN, **options)
    assert_only_new_code_and_users_files(repo.files(branch))
    assert (repo.files() == before) == (branch != "main")


def test_save_pretrained_removes_it_when_it_pushes(repo, tmp_path):
    model = random_model()
    model.save_pretrained(tmp_path / "saved", push_to_hub=True, repo_id="user/toy")
    assert_only_new_code_and_users_files(repo.files())
    assert AutoModel.from_pretrained("user/toy").lm_head.weight.equal(model.lm_head.weight)


def test_push_to_hub_makes_one_commit_if_nothing_is_stale(hub):
    for seed in (0, 1):
        random_model(seed).push_to_hub("user/toy")
    assert len(hub.repos["user/toy"].commits) == 3
