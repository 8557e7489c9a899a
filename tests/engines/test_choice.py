import json
import shutil

import pytest
import torch

import seqloom
from seqloom import Translator
from seqloom.engines.portable import processor
from tests.support.helpers import write_pairs


def test_auto_takes_ctranslate2_on_a_cpu_and_says_so_when_asked(trained, cli, tmp_path):
    model, on_cpu = trained.output, ("--device", "cpu")
    assert cli("translate", model, *on_cpu, stdin="big dog") == (0, "Hund groß\n", "")
    _, _, said = cli("translate", model, *on_cpu, "--show-engine")
    assert said.startswith(f"{model} runs on ctranslate2 (cpu, {processor.fastest_precision()}")
    test = write_pairs(tmp_path / "test.tsv", [("big dog", "Hund groß")])
    _, _, said = cli("evaluate", model, test, *on_cpu, "--engine", "torch", "--show-engine")
    assert "runs on torch (cpu, fp32), because it was asked for." in said


@pytest.mark.parametrize(
    ("fields", "generation", "options", "reason"),
    [
        ({"pointer": True}, {}, {}, "pointer"),
        ({"positions": "rotary"}, {}, {}, "rotary"),
        ({}, {"encoder_no_repeat_ngram_size": 2}, {}, "encoder_no_repeat_ngram_size"),
        ({}, {"decoder_start_token_id": 5}, {}, "decoder_start_token_id"),
        ({}, {}, {"precision": "bf16"}, "bf16"),
    ],
)
def test_what_ctranslate2_cannot_do_goes_to_torch(saved, fields, generation, options, reason):
    file = (folder := saved(**fields)) / "generation_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | generation))
    translator = Translator(folder, device="cpu", **options)
    assert (translator.engine.name, reason in translator.engine.reason) == ("torch", True)
    assert len(translator.translate("big dog")) == 1
    with pytest.raises(seqloom.InputError, match=f"`engine='ctranslate2'` can't run .*{reason}"):
        Translator(folder, engine="ctranslate2", **options)


def test_a_gpu_or_a_missing_package_means_torch(trained, monkeypatch):
    monkeypatch.setattr("seqloom.common.devices.best_device", lambda: torch.device("meta"))
    assert Translator(trained.output).engine.reason == "there is a GPU"
    assert Translator(trained.output, engine="ctranslate2").engine.device == "cpu"
    monkeypatch.setattr("seqloom.engines.choice.find_spec", lambda _: None)
    assert "not installed" in Translator(trained.output, device="cpu").engine.reason


def test_a_warm_cache_gives_the_warnings_of_a_cold_one(trained, cache, tmp_path, caplog):
    folder = shutil.copytree(trained.output, tmp_path / "model")
    (folder / "generation_config.json").unlink()
    for count in (1, 2):
        Translator(folder, engine="ctranslate2")
        assert caplog.text.count("has no generation_config.json") == count


def test_loading_leaves_torchs_threads_alone(trained):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        Translator(trained.output, engine="ctranslate2").translate("big dog")
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("width", "cores", "precision", "threads_slow_int8", "expected"),
    [
        (128, 16, "int8", False, (16, 1)),
        (512, 2, "int8", False, (2, 1)),
        (512, 16, "int8", False, (4, 4)),
        (512, 16, "int8", True, (16, 1)),
        (512, 16, "fp32", True, (4, 4)),
        (1024, 1, "fp32", True, (1, 1)),
    ],
)
def test_the_settings_suit_the_model_and_the_cpu(
    width, cores, precision, threads_slow_int8, expected, monkeypatch
):
    monkeypatch.setattr(processor, "usable_cores", lambda: cores)
    monkeypatch.setattr(processor, "_threads_slow_int8", lambda: threads_slow_int8)
    assert processor.workers_and_threads(width, precision) == expected


@pytest.mark.parametrize(("types", "expected"), [({"float32"}, "fp32"), ({"int8"}, "int8")])
def test_int8_runs_wherever_the_cpu_has_it(types, expected, monkeypatch):
    monkeypatch.setattr(processor.ctranslate2, "get_supported_compute_types", lambda _: types)
    assert processor.fastest_precision() == expected
