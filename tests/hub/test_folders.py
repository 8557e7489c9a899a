import json
import shutil

import pytest
import torch
from transformers import AutoModel

import seqloom
from seqloom import InputError
from seqloom.hub.loading import load_any, load_checkpoint
from seqloom.training.tokenizer import adopt_tokenizer
from tests.support.helpers import small_model_folder


def edit_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("{"), "Can't load"),
        (
            lambda folder: (folder / "model.safetensors").write_text("cut"),
            "Can't load.*model.safetensors is damaged",
        ),
        (
            lambda folder: (folder / "generation_config.json").write_text("{"),
            "Can't load.*generation_config.json is damaged",
        ),
        (
            lambda folder: (folder / "tokenizer.json").write_text("{}"),
            "Can't load.*tokenizer.json is damaged",
        ),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer.json is missing"),
        (
            lambda folder: (folder / "tokenizer_config.json").write_text("[]"),
            "tokenizer_config.json is damaged",
        ),
        (lambda folder: (folder / "tokenizer_config.json").unlink(), "no tokenizer"),
        (lambda folder: edit_config(folder, model_type="bart"), "a 'bart' model"),
        (lambda folder: edit_config(folder, encoder_layers=5), r"encoder.layers.4\S+ is missing"),
    ],
)
def test_a_damaged_checkpoint_is_refused_with_the_cause(trained, tmp_path, damage, message):
    folder = shutil.copytree(trained.output, tmp_path / "model")
    damage(folder)
    with pytest.raises(InputError, match=message):
        load_checkpoint(folder)


def test_a_folders_own_code_is_never_run(trained, tmp_path):
    folder = shutil.copytree(trained.output, tmp_path / "model")
    for file in folder.glob("*.py"):
        file.write_text("raise SystemExit('the folder ran')")
    assert load_checkpoint(folder)[0].num_parameters() == trained.parameters


@pytest.mark.parametrize("name", ["source.spm", "vocab.json", "tokenizer_config.json"])
@pytest.mark.parametrize("load", [load_any, lambda folder: adopt_tokenizer(folder, 32)])
def test_a_stock_tokenizers_damaged_file_is_named(stock_model, tmp_path, name, load):
    file = shutil.copytree(stock_model("marian"), tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[:50])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        load(file.parent)


def test_without_a_generation_config_the_output_is_not_cut_short(tokenizer, tmp_path, caplog):
    folder = small_model_folder(tmp_path / "model", tokenizer, use_cache=False)
    (folder / "generation_config.json").unlink()
    for model in (load_checkpoint(folder)[0], AutoModel.from_pretrained(folder)):
        assert model.generate(torch.tensor([[5]]), suppress_tokens=[2]).size(1) == 32
        assert model.generation_config.use_cache
    assert "has no generation_config.json" in caplog.text


def test_generation_settings_written_by_hand_get_the_models_tokens(trained, tmp_path):
    folder = shutil.copytree(trained.output, tmp_path / "model")
    (folder / "generation_config.json").write_text('{"max_length": 200}')
    assert seqloom.translate(folder, "big dog") == ["Hund groß"]
