"""Fine-tuning stock models, and LoRA through `train` and through PEFT directly."""

import json
import shutil

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel, GenerationConfig

import seqloom
from seqloom.training.lora import add_adapters, merged_weights
from tests.support.helpers import random_batch, random_model, word_pairs, write_pairs


def record(folder):
    return json.loads((folder / "training_record.json").read_bytes())


@pytest.mark.parametrize("family", ["marian", "bart", "m2m100", "nllb", "flan-t5"])
def test_a_stock_model_is_fine_tuned_directly(family, stock_model, file, tmp_path, cli):
    flags = ["--steps", 4, "--learning-rate", 0.01, "--output", tmp_path / "m"]
    flags += ["--source-language", "en", "--target-language", "de"]
    flags += ["--source-prefix", "red "] if "t5" in family else []
    status, out, err = cli("train", file, "--from", stock_model(family), *flags)
    assert status == 0, err
    assert "Before fine-tuning: BLEU" in out
    found = record(tmp_path / "m")
    losses = [entry["eval_loss"] for entry in found["run"]["history"] if "eval_loss" in entry]
    assert losses[-1] < losses[0]
    assert found["recipe"]["optimizer"] == "adamw"
    seqloom.convert(tmp_path / "m", tmp_path / "stock", to="transformers")


def test_a_model_of_many_languages_needs_a_choice(stock_model, file, tmp_path):
    with pytest.raises(seqloom.InputError, match="Choose with `source_language` and"):
        seqloom.train(file, output=tmp_path / "m", from_=stock_model("nllb"), steps=1)


def test_a_converted_model_passes_on_its_licence_and_takes_a_prefix_once(
    stock_model, file, tmp_path
):
    stock = shutil.copytree(stock_model("t5"), tmp_path / "stock")
    (stock / "NOTICE").write_text("Terms")
    (stock / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    base = seqloom.convert(stock, tmp_path / "base").output
    for language in ("de", "gsw"):
        # The prefix is mostly unknown to this tokenizer, so the sources are long.
        write_pairs(file, [(" ".join([source] * 30), target) for source, target in word_pairs(8)])
        job = {"from_": base, "steps": 1, "target_language": language}
        base = seqloom.train(file, output=tmp_path / language, **job).output
        assert AutoConfig.from_pretrained(base).source_prefix == "translate English to German: "
        assert (base / "NOTICE").read_text() == "Terms"
        assert "license: cc-by-nc-4.0" in (base / "README.md").read_text("utf-8")


def test_min_length_is_lowered_to_the_shortest_target(stock_model, file, tmp_path):
    base = shutil.copytree(stock_model("bart"), tmp_path / "base")
    GenerationConfig.from_pretrained(base, min_length=15).save_pretrained(base)
    seqloom.train(file, output=tmp_path / "m", from_=base, steps=1)
    assert GenerationConfig.from_pretrained(tmp_path / "m").min_length <= 6


def test_lora_changes_projections_by_a_low_rank_and_nothing_else(trained, unseen, tmp_path):
    file = write_pairs(tmp_path / "pairs.tsv", unseen)
    job = {"from_": trained.output, "valid": file, "lora": True, "steps": 3}
    result = seqloom.train(file, output=tmp_path / "m", **job)
    assert result.scores_before["chrf"] == seqloom.evaluate(trained.output, file)["chrf"]
    before, after = (load_file(f / "model.safetensors") for f in (trained.output, result.output))
    assert before.keys() == after.keys()
    for name, weight in after.items():
        if "_proj" in name:
            assert 0 < torch.linalg.matrix_rank(weight - before[name], rtol=0.01) <= 16
        else:
            assert weight.equal(before[name])
    assert "LoRA of rank 16" in (result.output / "README.md").read_text("utf-8")


def test_merged_weights_compute_what_the_adapters_do():
    model, plain, batch = random_model(), random_model(), random_batch()
    add_adapters(model, 4)
    for parameter in model.parameters():
        if parameter.requires_grad:
            parameter.data.normal_(std=0.1)
    assert model(**batch).loss != plain(**batch).loss
    plain.load_state_dict(merged_weights(model))
    assert_close(plain(**batch).logits, model(**batch).logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize("checkpointing", [False, True])
def test_peft_trains_saves_loads_merges_and_generates(checkpointing, tmp_path):
    random_model().save_pretrained(tmp_path / "base")
    base, batch = AutoModel.from_pretrained(tmp_path / "base"), random_batch()
    before = base(**batch).loss
    if checkpointing:
        base.gradient_checkpointing_enable()
    model = get_peft_model(base, LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules="all-linear"))
    optimizer = torch.optim.Adam(model.train().parameters(), 0.01)
    for _ in range(3):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    assert all(p.grad.any() for p in model.parameters() if p.requires_grad)
    model.eval().save_pretrained(tmp_path / "adapter")

    fresh = AutoModel.from_pretrained(tmp_path / "base")
    merged = PeftModel.from_pretrained(fresh, tmp_path / "adapter").merge_and_unload()
    assert_close(merged(**batch).logits, model(**batch).logits, atol=1e-4, rtol=0)
    assert merged(**batch).loss < before
    del batch["labels"]
    assert_close(*(m.generate(**batch, num_beams=2, max_length=8) for m in (merged, model)))
