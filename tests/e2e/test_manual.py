"""The manual's code runs, and its links and names lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

import seqloom
from tests.support.helpers import (
    ROOT,
    run_two_processes,
    run_without_seqloom,
    word_pairs,
    write_pairs,
)

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]


def code_of(page):
    text = (ROOT / page).read_text("utf-8")
    return "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))


def run_page(page):
    names = {}
    exec(code_of(page).replace("minutes=10", "steps=2"), names)
    return names


@pytest.fixture
def with_pairs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path / "pairs.tsv", word_pairs(40))
    write_pairs(tmp_path / "test.tsv", word_pairs(4, seed=1))


@pytest.fixture
def with_model(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained.output, tmp_path / "my-model")


@pytest.mark.parametrize("page", ["README.md", "docs/fine-tuning.md"])
def test_training_without_seqloom(with_model, tmp_path, page):
    assert "train_loss" in run_without_seqloom(code_of(page), tmp_path)
    assert (tmp_path / "tuned" / "modeling_seqloom.py").exists()


def test_two_processes_without_seqloom(with_model, tmp_path):
    stock_trainer = """
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments
assert accelerator.num_processes == 2
trainer = Seq2SeqTrainer(
    AutoModel.from_pretrained("my-model", trust_remote_code=True),
    Seq2SeqTrainingArguments("run", max_steps=1, predict_with_generate=True, use_cpu=True),
    DataCollatorForSeq2Seq(tokenizer),
    examples,
)
trainer.train()
found = trainer.predict([tokenizer(text, text_target="") for text in ("big dog", "cat dog")])
texts = tokenizer.batch_decode(found.predictions.clip(min=1), skip_special_tokens=True)
assert texts[:2] == ["Hund groß", "Hund Katze"], texts
"""
    lacking = "import sys; sys.modules['seqloom'] = None\n"
    loop, *ending = code_of("docs/many-devices.md").partition("accelerator.end_training()")
    script = "".join([lacking, loop, stock_trainer, *ending])
    (tmp_path / "loop.py").write_text(script, "utf-8")
    fresh = {"HF_MODULES_CACHE": str(tmp_path / "modules"), "ACCELERATE_USE_CPU": "true"}
    run_two_processes("loop.py", cwd=tmp_path, **fresh)
    before, after = (tmp_path / name / "model.safetensors" for name in ("my-model", "tuned"))
    assert before.read_bytes() != after.read_bytes()
    assert seqloom.translate("tuned", "big dog") == ["Hund groß"]


def test_training(with_pairs):
    assert run_page("docs/training.md")["result"].steps == 2


def test_python(with_pairs):
    names = run_page("docs/python.md")
    assert names["trainer"].state.global_step > 0
    assert set(names["scores"]) >= {"bleu", "chrf"}


def test_translating(with_model, capsys):
    run_page("docs/translating.md")
    assert capsys.readouterr().out.count("translation_text") == 3


def test_checking(with_pairs):
    assert run_page("docs/checking.md")["audit"].pairs == 40


def test_evaluating(with_model, with_pairs):
    assert len(run_page("docs/evaluating.md")["scores"]["worst"]) == 3


def test_documents(with_model, capsys):
    run_page("docs/documents.md")
    printed = capsys.readouterr().out
    assert [printed.count(kept) for kept in ("Dackel", "{name}", "\n\n---\n", "</b>")] == [1] * 4


def test_memory(with_model, with_pairs, capsys):
    run_page("docs/memory.md")
    assert capsys.readouterr().out == "Mai memory 1.0\n"


def test_files(with_pairs):
    Path("locale/de").mkdir(parents=True)
    files = {"locale/de/app.po": 'msgid "dog"\nmsgstr "Hund"\n', "corrections.tsv": "cat\tKatze\n"}
    for name, text in (files | {"more.en": "bird\n", "more.de": "Vogel\n"}).items():
        Path(name).write_text(text)
    assert run_page("docs/files.md")["pairs"]["target"][:] == ["Hund", "Katze", "Vogel"]


def test_fast_inference(with_model):
    assert run_page("docs/fast-inference.md")["model"].inference_precision == "int8"


def test_sharing(with_model, hub, capsys):
    assert run_page("docs/sharing.md")["pushed"].commit in hub.repos["user/my-model"].commits
    assert "translation_text" in capsys.readouterr().out


def test_converting(with_model):
    assert run_page("docs/converting.md")["result"].hypotheses[0]


def test_deploying(with_model, tmp_path):
    seqloom.convert("my-model", "my-fast-model", to="ctranslate2")
    assert "https://example.org" in run_without_seqloom(code_of("docs/deploying.md"), tmp_path)


def test_languages(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = [
        write_pairs(Path(f"{code}.tsv"), [("en", code), *word_pairs(20)]) for code in ("de", "fr")
    ]
    seqloom.train(files[0], add=files[1], output="en-many", steps=1, config={"d_model": 16})
    assert run_page("docs/languages.md")["translator"].directions == [("en", "de"), ("en", "fr")]
    assert "translation_text" in capsys.readouterr().out


def test_attention(with_model):
    assert run_page("docs/attention.md")["page"].text == "A dog runs."


def test_the_architecture_names_what_is_in_the_code():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    rows = re.findall(r"\| `([\w/]+\.py)` \| (.*) \|", text)
    assert rows
    for file, names in rows:
        defined = re.findall(r"(?:class|def) (\w+)", (ROOT / "modeling" / file).read_text("utf-8"))
        assert set(re.findall(r"\w+", names)) <= set(defined)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
