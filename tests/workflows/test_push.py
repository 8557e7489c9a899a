"""`seqloom push`, and Hub ids as models, with the real client against the stand-in."""

import json
import shutil
import socket
from importlib import import_module

import pytest
import torch
from huggingface_hub import HfApi, ModelCard, ModelCardData, constants
from transformers import AutoModel

import seqloom
from seqloom.modeling.remote_code import code_files
from tests.support.helpers import word_pairs, write_pairs
from tests.support.stand_in_hub import Refusal, Repo

CODE = set(code_files())


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained.output, tmp_path / "model")


@pytest.fixture
def unverified(monkeypatch):
    """Skips the check in a new process, which takes seconds. tests/e2e/ covers it."""
    monkeypatch.setattr("seqloom.workflows.push.verify", lambda *_: None)


def test_one_commit_holds_the_model_and_nothing_else(hub, folder, unverified, caplog):
    strays = "training_args.bin optimizer.pt pairs.tsv pairs.json notes.py old.safetensors .env"
    for name in [*strays.split(), "checkpoint-5/config.json", "LICENSE"]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("{}")
    with caplog.at_level("INFO", "seqloom"):
        result = seqloom.push(folder, "toy")
    repo = hub.repos["user/toy"]
    assert (result.repo_id, list(repo.commits)[1:]) == ("user/toy", [result.commit])
    assert set(repo.files()) == CODE | {
        *("config.json", "generation_config.json", "model.safetensors", "LICENSE"),
        *("tokenizer.json", "tokenizer_config.json"),
        *("README.md", "learning_curve.png"),
    }
    assert 'model="user/toy"' in repo.files()["README.md"].decode()
    assert all(name in caplog.text for name in strays.split())


def test_missing_code_is_named(hub, folder):
    (folder / "fast_seqloom.py").unlink()
    with pytest.raises(seqloom.InputError, match=r"lacks fast_seqloom\.py"):
        seqloom.push(folder, "user/toy")


def test_a_private_model_on_a_branch(hub, folder, unverified, cli, monkeypatch):
    assert cli("push", folder, "user/toy", "--private", "--revision", "v2")[0] == 0
    repo = hub.repos["user/toy"]
    assert (repo.private, repo.files("main")) == (True, {})
    assert 'revision="v2"' in repo.files("v2")["README.md"].decode()
    assert "no such revision" in cli("translate", "user/toy@v3")[2]
    monkeypatch.delenv("HF_TOKEN")
    assert "hf auth login" in cli("translate", "user/toy@v2")[2]
    monkeypatch.setenv("HF_TOKEN", hub.TOKEN)
    assert cli("translate", "user/toy@v2", stdin="big dog\n")[:2] == (0, "Hund groß\n")


def test_private_never_lands_in_a_public_repository(hub, folder, unverified):
    hub.repos["user/toy"] = Repo(private=False)
    with pytest.raises(seqloom.InputError, match="is public"):
        seqloom.push(folder, "user/toy", private=True)
    assert hub.repos["user/toy"].files() == {}


@pytest.mark.parametrize(
    ("trouble", "remedy"),
    [
        ("no token", "no token for the Hub. Run `hf auth login`"),
        ("pasted token", "The token is mistyped"),
        ("cp1252 card", "is not UTF-8 text"),
        ("wrong token", "401 Invalid credentials"),
        ("another's name", "with write access"),
        ("busy", "Try again later"),
        ("unreachable", "can't be reached"),
        ("offline", "Unset HF_HUB_OFFLINE"),
        ("bad card", "refused the card"),
    ],
)
def test_each_failure_is_one_line(hub, folder, unverified, cli, monkeypatch, trouble, remedy):
    with socket.socket() as closed:  # ours, and never listening
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        {
            "no token": lambda: monkeypatch.delenv("HF_TOKEN"),
            "wrong token": lambda: monkeypatch.setenv("HF_TOKEN", "hf_wrong"),
            "pasted token": lambda: monkeypatch.setenv("HF_TOKEN", "“hf_stand_in”"),
            "cp1252 card": lambda: (folder / "README.md").write_text("Übersetzer", "cp1252"),
            "busy": lambda: setattr(hub, "refusal", Refusal(503, "Down for a while")),
            "unreachable": lambda: monkeypatch.setattr(constants, "ENDPOINT", nowhere),
            "offline": lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True),
            "bad card": lambda: (folder / "README.md").write_text("---\na: [\n---\nMine."),
        }.get(trouble, lambda: None)()
        repo_id = "other/toy" if trouble == "another's name" else "user/toy"
        status, out, err = cli("push", folder, repo_id)
    assert (status, out) == (1, "")
    assert err.splitlines()[-1].startswith("seqloom: error: ")
    assert remedy in err.splitlines()[-1]
    assert not any(repo.files() for repo in hub.repos.values())


PAGE = b"<html>\n<head><title>502 Bad Gateway</title></head>\n<body>nginx</body>\n</html>"
FULL = Refusal(403, "Private repository storage limit reached")
TOO_LARGE = {"oid": "0", "size": 1, "error": {"code": 422, "message": "The file is too large"}}


@pytest.mark.parametrize(
    ("path", "answer", "message"),
    [
        ("/validate-yaml", (502, PAGE), "answered '502 Bad Gateway'. Try again later"),
        ("/commit/", (502, PAGE), "Bad Gateway'. Try again later"),
        ("/repos/create", (200, b"<p>Log in to the Wi-Fi</p>"), "'Log in to the Wi-Fi'. Try"),
        ("/objects/batch", {"objects": [TOO_LARGE]}, "(The file is too large). Correct that"),
        ("PUT", FULL, "storage limit reached'. Free some"),
        ("/xet-write-token/", FULL, "storage limit reached'. Free some"),
        ("/xet-write-token/", Refusal(403, "A read token"), "A read token'. Check the name. Run"),
        ("/xet/", Refusal(401, "Expired"), "'401 Unauthorized'. Check the name. Run `hf auth"),
    ],
)
def test_a_failed_upload_gives_the_reason_and_the_remedy(
    hub, folder, unverified, cli, monkeypatch, path, answer, message
):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", "xet" not in path)
    # The command switches the bars off by a variable, which this process has already read.
    monkeypatch.setattr(
        import_module("huggingface_hub.utils.tqdm"), "HF_HUB_DISABLE_PROGRESS_BARS", True
    )
    hub.answers[path] = answer
    status, out, err = cli("push", folder, "user/toy")
    assert (status, out) == (1, "")
    assert err.splitlines()[-1].startswith("seqloom: error: ")
    assert message in err.splitlines()[-1]


def test_another_value_error_is_not_blamed_on_the_card(hub, folder, unverified, monkeypatch):
    def fail(*_, **__):
        raise ValueError("Invalid metadata, but not the card's")

    monkeypatch.setattr(HfApi, "create_commit", fail)
    with pytest.raises(ValueError, match=r"^Invalid metadata") as caught:
        seqloom.push(folder, "user/toy")
    assert not isinstance(caught.value, seqloom.InputError)


def test_an_empty_revision_is_named_in_the_callers_spelling(hub, folder, cli):
    assert "--revision is empty" in cli("push", folder, "user/toy", "--revision", " ")[2]
    with pytest.raises(seqloom.InputError, match="`revision` is empty"):
        seqloom.push(folder, "user/toy", revision=" ")


def test_a_card_edited_here_is_uploaded_as_it_is(hub, folder, unverified, caplog):
    words = b"\n![](art/a%20b.png) <img src='./art/c.png'> ![][d] <!-- ![](art/e.png) -->"
    words += b"\n\n[d]: art/d.png"
    card = (folder / "README.md").read_bytes() + words
    (folder / "README.md").write_bytes(card)
    (folder / "art").mkdir()
    for name in ("a b", "c", "d", "e"):
        (folder / "art" / f"{name}.png").write_bytes(b"picture")
    seqloom.push(folder, "user/toy")
    files = hub.repos["user/toy"].files()
    assert files["README.md"] == card == (folder / "README.md").read_bytes()
    shown = {"learning_curve.png", "art/a b.png", "art/c.png", "art/d.png"}
    assert {name for name in files if ".png" in name} == shown
    assert "Change that to 'user/toy'" in caplog.text


def test_a_card_edited_on_the_hub_stays_even_against_a_template_here(
    hub, folder, unverified, caplog
):
    repo = hub.repos["user/toy"] = Repo(private=False)
    repo.add_commit({"README.md": b"My words.", "notes.txt": b"mine"})
    ModelCard.from_template(ModelCardData()).save(folder / "README.md")
    seqloom.push(folder, "user/toy")
    assert (repo.files()["README.md"], repo.files()["notes.txt"]) == (b"My words.", b"mine")
    assert "so it stays" in caplog.text


@pytest.mark.parametrize("body", ["", ModelCard.from_template(ModelCardData()).text], ids=len)
def test_a_blank_card_on_the_hub_is_replaced_but_its_licence_stays(hub, folder, unverified, body):
    repo = hub.repos["user/toy"] = Repo(private=False)
    repo.add_commit({"README.md": f"---\nlicense: mit\nlanguage: [de]\n---\n{body}".encode()})
    for _ in range(2):
        seqloom.push(folder, "user/toy")
        card = ModelCard(repo.files()["README.md"].decode())
        assert (card.data.license, card.data.language) == ("mit", ["de"])
        assert "BLEU" in card.text


def test_new_weights_replace_the_old_and_take_no_old_scores(hub, folder, unverified, caplog):
    seqloom.push(folder, "user/toy")
    model = AutoModel.from_pretrained(folder)
    with torch.no_grad():
        model.encoder.norm.weight += 0.01
    (folder / "model.safetensors").rename(folder.parent / "old")
    model.save_pretrained(folder, max_shard_size="2MB")
    seqloom.push(folder, "user/toy")
    files = hub.repos["user/toy"].files()
    assert not {"model.safetensors", "learning_curve.png"} & set(files)
    assert "BLEU" not in files["README.md"].decode()
    assert "scores no longer hold" in caplog.text
    assert torch.equal(
        AutoModel.from_pretrained("user/toy").encoder.norm.weight, model.encoder.norm.weight
    )


def test_every_command_takes_a_hub_id_and_fetches_no_code(hub, folder, unverified, cli, tmp_path):
    seqloom.push(folder, "user/toy")
    hub.repos["user/toy"].files()["corpus.txt"] = b"large"
    pairs = write_pairs(tmp_path / "pairs.tsv", word_pairs(30))
    assert json.loads(cli("evaluate", "user/toy", pairs, "--json")[1])["bleu"] > 90
    assert cli("attention", "user/toy", "big dog", "--output", tmp_path / "a.html")[0] == 0
    tuned = tmp_path / "tuned"
    assert cli("train", pairs, "--from", "user/toy", "--steps", 1, "--output", tuned)[0] == 0
    assert "base_model: user/toy\n" in (tuned / "README.md").read_text("utf-8")
    assert "model.safetensors" in hub.downloads
    assert not {*CODE, "corpus.txt"} & set(hub.downloads)
    seqloom.push(tuned, "user/toy")
    assert "base_model" not in hub.repos["user/toy"].files()["README.md"].decode()


def test_another_kind_of_model_is_refused_before_its_weights_are_fetched(hub, cli):
    hub.repos["user/bart"] = Repo(private=False)
    files = {"config.json": b'{"model_type": "bart"}', "model.safetensors": b"large"}
    hub.repos["user/bart"].add_commit(files)
    assert "holds a 'bart' model" in cli("translate", "user/bart")[2]
    assert set(hub.downloads) == {"config.json"}
