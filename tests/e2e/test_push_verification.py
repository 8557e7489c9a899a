"""`seqloom push` with its check in a new process, and the pushed model without seqloom."""

import shutil

import pytest

import seqloom
from tests.support.helpers import run_without_seqloom


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained.output, tmp_path / "model")


def test_push_load_fine_tune_push_and_load_each_revision(hub, folder, cli, tmp_path):
    status, out, _ = cli("push", folder, "user/toy")
    first = hub.repos["user/toy"].branches["main"]
    assert (status, out) == (0, f"Pushed to user/toy: {hub.url}/user/toy/commit/{first}\n")
    script = """
        from transformers import AutoModel, AutoTokenizer, DataCollatorForSeq2Seq, pipeline
        from transformers import Trainer, TrainingArguments

        def translate(**revision):
            found = pipeline("translation", "user/toy", trust_remote_code=True, **revision)
            return found("big dog")[0]["translation_text"]

        model = AutoModel.from_pretrained("user/toy", trust_remote_code=True)
        tokenizer = AutoTokenizer.from_pretrained("user/toy", trust_remote_code=True)
        examples = [tokenizer("big dog", text_target="rot")] * 8
        arguments = TrainingArguments("run", max_steps=20, learning_rate=1e-3, save_strategy="no")
        Trainer(model, arguments, DataCollatorForSeq2Seq(tokenizer, model), examples).train()
        model.push_to_hub("user/toy")
        print(translate(revision="%s"), translate(), sep="|")
    """
    printed = run_without_seqloom(script % first, tmp_path, HF_HUB_CACHE=str(tmp_path / "empty"))
    assert printed.splitlines()[-1] == "Hund groß|rot"
    assert seqloom.translate(f"user/toy@{first}", ["big dog"]) == ["Hund groß"]
    assert seqloom.translate("user/toy", ["big dog"]) == ["rot"]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "transformer_seqloom.py",
            "from torch ",
            "import seqloom\nfrom torch ",
            "doesn't load without seqloom",
        ),
        ("transformer_seqloom.py", "return x + self", "return x - self", "generates other text"),
        ("text_seqloom.py", "hypothesis.ids[1:]", "hypothesis.ids[2:]", "generates other text"),
    ],
)
def test_a_folder_that_fails_the_check_is_not_uploaded(hub, folder, file, old, new, message):
    (folder / file).write_text((folder / file).read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(seqloom.InputError, match=message):
        seqloom.push(folder, "user/toy")
    assert not hub.repos
