import random
import re
import shutil

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from matplotlib.image import imread
from transformers import Trainer, TrainingArguments
from transformers.utils.hub import create_and_tag_model_card

import seqloom
from seqloom.hub.card.authorship import author_of
from seqloom.hub.card.metadata import CardMetadata
from seqloom.hub.card.write import write_card
from seqloom.hub.run_record import read_record
from tests.support.helpers import WORDS, random_model, word_pairs, write_pairs
from tests.support.stand_in_hub import Repo

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = [
    *"` `` ``` * ** _ # | ~~ \\ \" ' : - > { } % &amp; $ --- <!-- --> <script> </p> x 书".split(),
    *("\n", "\n---\n", "\r", "\t", " ", "\n# ", "\u2028", "[a](b)", "![a](b)", "key: value"),
]


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained.output, tmp_path / "model")


def card_of(folder):
    return (folder / "README.md").read_text("utf-8")


def test_the_card_states_the_run_and_no_path_or_sentence(trained):
    card = ModelCard.load(trained.output / "README.md")
    scores = {result.metric_type: result for result in card.data.eval_results}
    assert set(scores) == {"bleu", "chrf"}
    for name, result in scores.items():
        assert result.metric_value == round(trained.scores[name], 2)
        assert result.metric_args == {"signature": trained.scores[f"{name}_signature"]}
    assert (card.data.language, card.data.license) == (None, None)
    for fact in (f"{trained.parameters:,} parameters", "1,900 pairs from `pairs.tsv`", "250 steps"):
        assert fact in card.text
    (picture,) = re.findall(r"!\[.*\]\((.*)\)", card.text)
    assert imread(trained.output / picture).std() > 0
    for text in (str(card), (trained.output / "training_record.json").read_text("utf-8")):
        assert str(trained.output.parent) not in text
        assert not {"Katze", "Hund", "Vogel"} & set(re.findall(r"\w+", text))
    assert not re.search("None|information needed", str(card), re.IGNORECASE)


def test_what_the_user_says_is_on_the_card_and_its_snippet_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    about = {"source_language": "English", "target_language": "no", "license": "CC BY 4.0"}
    pairs = write_pairs(tmp_path / "pairs.tsv", word_pairs(60))
    seqloom.train(pairs, output="toy", steps=2, task="naming pets", card_examples=2, **about)
    card = ModelCard.load("toy/README.md")
    assert (card.data.language, card.data.license) == (["en", "no"], "cc-by-4.0")
    assert "for naming pets from English into Norwegian" in card.text
    sources = re.findall("Source: `(.*)`", card.text)
    assert len(sources) == 2
    assert set(" ".join(sources).split()) <= set(WORDS)
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("[{'translation_text': ")


def test_users_text_changes_neither_the_metadata_nor_the_markup(folder, monkeypatch):
    monkeypatch.setattr("seqloom.hub.card.write.draw_curve", lambda *_: None)
    record = read_record(folder)

    def structure(text):
        given = {
            "about": {"task": text, "license": text},
            "files": [text],
            "fine_tuned_from": text,
            "examples": [dict.fromkeys(("source", "translation", "reference"), text)],
        }
        write_card(folder, record | given, text)
        card = ModelCard(card_of(folder))
        blocks = MARKDOWN.parse(card.text)
        (snippet,) = (block.content for block in blocks if block.type == "fence")
        compile(snippet, "snippet", "exec")
        tokens = [token for block in blocks for token in block.children or [block]]
        return set(card.data.to_dict()), [token.type for token in tokens if token.type != "text"]

    rng, expected = random.Random(0), structure("words")
    for _ in range(100):
        parts = ["a", *rng.choices(MARKUP, k=6)]
        text = "".join(rng.sample(parts, len(parts))).replace("/", "") + rng.choice(["", "z"])
        assert structure(text) == expected, text


def test_a_template_is_a_persons_once_a_blank_is_filled(hub, tmp_path):
    hub.repos["user/toy"] = Repo(private=False)
    Trainer(random_model(), TrainingArguments(tmp_path)).create_model_card()
    templates = {
        "More information needed": card_of(tmp_path),
        "[More Information Needed]": str(create_and_tag_model_card("user/toy")),
    }
    for blank, card in templates.items():
        assert author_of(card) == "template"
        assert author_of(card.replace(blank, "My words.", 1)) == "person"


def test_any_edit_shows(trained):
    card = card_of(trained.output)
    assert author_of(card) == author_of(card.replace("\n", "\r\n")) == "seqloom"
    for edited in (
        card + "More.",
        card.replace("## Use", "## Usage"),
        card.partition("<!--")[0],
    ):
        assert author_of(edited) == "person"


@pytest.mark.parametrize(
    ("given", "fields"),
    [
        (("DE", "pt_BR", None), {"language": ["de", "pt"], "language_bcp47": ["de", "pt-BR"]}),
        (("swiss german", "gsw", "MIT"), {"language": ["gsw"], "license": "mit"}),
        ((None, None, "OpenRAIL++"), {"license": "openrail++"}),
        ((None, None, "openrail"), {"license": "openrail"}),
        ((None, None, "EUPL 1.1"), {"license": "eupl-1.1"}),
        ((None, None, "llama3.1"), {"license": "llama3.1"}),
        ((None, None, "Ours++"), {"license": "other", "license_name": "ours"}),
        ((None, None, "Ours, v2"), {"license": "other", "license_name": "ours-v2"}),
    ],
)
def test_languages_and_licences_take_the_hubs_spelling(given, fields):
    assert CardMetadata.checked(None, *given).hub_fields() == fields


def test_what_is_no_language_is_refused():
    with pytest.raises(seqloom.InputError, match=r"`target_language` must be .* 'my own'"):
        CardMetadata.checked(None, "en", "my own", None)
