"""Saving, loading, and loading without seqloom."""

import ast
import json
import shutil
import sys

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForSeq2SeqLM

from seqloom import SeqloomForConditionalGeneration
from tests.support.helpers import FORMS, ROOT, random_batch, random_model, run_without_seqloom

FORMAT_1 = ROOT / "tests" / "checkpoints" / "format-1"


@pytest.mark.parametrize("auto", [AutoModel, AutoModelForSeq2SeqLM])
@pytest.mark.parametrize("form", FORMS)
def test_an_installed_seqloom_needs_no_remote_code(form, auto, tmp_path):
    model, batch = random_model(**FORMS[form]), random_batch()
    model.save_pretrained(tmp_path)
    loaded = auto.from_pretrained(tmp_path)
    assert type(loaded) is SeqloomForConditionalGeneration
    assert (loaded.lm_head.weight is loaded.get_input_embeddings().weight) == (form != "pre-plain")
    assert_close(loaded(**batch).logits, model(**batch).logits)


def test_every_save_loads_without_seqloom_and_so_does_its_own_save(tmp_path, tokenizer):
    class Subclass(SeqloomForConditionalGeneration):
        pass

    model, batch = AutoModel.from_pretrained(FORMAT_1), random_batch()
    shutil.copytree(FORMAT_1, tmp_path / "format-1")
    model.save_pretrained(tmp_path / "first")
    tokenizer.save_pretrained(tmp_path / "first")
    Subclass.from_pretrained(tmp_path / "first").save_pretrained(tmp_path / "subclass")
    tokens = model.generate(batch["input_ids"], num_beams=2)
    torch.save((batch, model(**batch).logits, tokens), tmp_path / "expected.pt")
    check = """
        import torch
        from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, Trainer
        batch, logits, tokens = torch.load("expected.pt")

        def load(auto, folder):
            model = auto.from_pretrained(folder, trust_remote_code=True)
            assert type(model).__module__.startswith("transformers_modules.")
            torch.testing.assert_close(model(**batch).logits, logits)
            torch.testing.assert_close(model.generate(batch["input_ids"], num_beams=2), tokens)
            return model
    """
    first = """
        load(AutoModelForSeq2SeqLM, "subclass")
        load(AutoModel, "format-1")  # by the code that it was saved with
        model = load(AutoModel, "first")
        model.save_pretrained("again")
        type("Mine", (type(model),), {}).from_pretrained("first").save_pretrained("mine")
        Trainer(model).save_model("trainer")
        tokenizer = AutoTokenizer.from_pretrained("first", trust_remote_code=True)
        ids = tokenizer(" a </s>").input_ids
        assert tokenizer.decode(ids, skip_special_tokens=True) == " a </s>"
    """
    second = """
        for folder in ("again", "mine", "trainer"):
            for auto in (AutoModelForSeq2SeqLM, AutoModel):
                assert load(auto, folder).generation_config.use_cache
    """
    run_without_seqloom(check + first, tmp_path)
    run_without_seqloom(check + second, tmp_path)
    for folder in ("again", "mine", "trainer", "subclass"):
        assert code_in(tmp_path / folder) == code_in(tmp_path / "first")


def code_in(folder):
    return {file.name: file.read_text("utf-8") for file in folder.glob("*.py")}


def test_a_checkpoint_imports_only_torch_transformers_and_itself(tmp_path):
    random_model().save_pretrained(tmp_path)
    code = code_in(tmp_path)
    assert len(code) <= 8
    allowed = {*sys.stdlib_module_names, "torch", "transformers"}
    for node in (node for text in code.values() for node in ast.walk(ast.parse(text))):
        if isinstance(node, ast.Import):
            assert {alias.name.split(".")[0] for alias in node.names} <= allowed
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            assert node.module.split(".")[0] in allowed


def test_format_1_keeps_its_logits():
    model, report = AutoModel.from_pretrained(FORMAT_1, output_loading_info=True)
    assert not any(report.values())
    expected = load_file(FORMAT_1.with_suffix(".expected.safetensors"))
    logits, tokens = expected.pop("logits"), expected.pop("generated")
    assert_close(model(**expected).logits, logits, atol=1e-5, rtol=1e-5)
    source = {name: expected[name] for name in ("input_ids", "attention_mask")}
    assert_close(model.generate(**source), tokens)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_loading_in_half_precision(dtype, attention, tmp_path):
    model, batch = random_model(), random_batch()
    model.save_pretrained(tmp_path)
    half = AutoModel.from_pretrained(tmp_path, dtype=dtype, attn_implementation=attention)
    logits = half(**batch).logits
    assert logits.dtype == dtype
    assert_close(logits.float(), model(**batch).logits, atol=30 * torch.finfo(dtype).eps, rtol=0)
    assert len(half.generate(batch["input_ids"], num_beams=2)) == 4


@pytest.mark.parametrize("offloaded", [None, "encoder", "decoder"])
def test_a_device_map_changes_no_result(offloaded, tmp_path):
    model, batch = random_model(tie_word_embeddings=offloaded != "encoder"), random_batch()
    model.save_pretrained(tmp_path)
    places = {"encoder": "cpu", "decoder": "cpu", "lm_head": "cpu", offloaded: "disk"}
    mapped = AutoModel.from_pretrained(
        tmp_path, device_map=places if offloaded else "auto", offload_folder=tmp_path / "offload"
    )
    output = mapped(**batch, output_attentions=True)
    assert_close(output.logits, model(**batch).logits)
    assert len(output.cross_attentions) == 3
    ids = batch["input_ids"]
    assert_close(mapped.generate(ids, num_beams=2), model.generate(ids, num_beams=2))


@pytest.mark.parametrize("tied", [True, False])
def test_a_resized_vocabulary_keeps_old_tokens_and_saves(tied, tmp_path):
    model, batch = random_model(tie_word_embeddings=tied), random_batch()
    before = model(**batch).logits
    model.resize_token_embeddings(45)
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["vocab_size"] == 45
    assert_close(loaded(**batch).logits[..., :40], before)
    new = torch.tensor([[44, 43]])
    assert_close(loaded(new, labels=new).loss, model(new, labels=new).loss)
