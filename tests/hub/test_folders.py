import json
import shutil

import pytest

from seqloom import InputError
from seqloom.hub.loading import load_checkpoint


def edit_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("{"), "Can't load"),
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "Can't load"),
        (lambda folder: (folder / "generation_config.json").write_text("{"), "Can't load"),
        (lambda folder: (folder / "tokenizer.json").write_text("{}"), "Can't load"),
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
