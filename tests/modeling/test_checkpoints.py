"""Saving and loading."""

import json

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForSeq2SeqLM

from seqloom import SeqloomForConditionalGeneration
from tests.support.helpers import FORMS, ROOT, random_batch, random_model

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
