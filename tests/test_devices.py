"""What must work on any device. These run on CUDA if there is a card, and otherwise on the CPU."""

import signal

import pytest
import torch
from torch.testing import assert_close

import seqloom
from tests.support.fast_loop import generate_both_ways
from tests.support.helpers import (
    FORMS,
    gradients,
    random_batch,
    random_model,
    word_pairs,
    write_pairs,
)

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
needs_cuda = pytest.mark.skipif(DEVICE != "cuda", reason="needs a CUDA device")


def on_device(batch):
    return {name: tensor.to(DEVICE) for name, tensor in batch.items()}


@needs_cuda
@pytest.mark.parametrize("form", FORMS)
def test_gradients_are_those_of_the_cpu(form):
    here, there = random_model(**FORMS[form]), random_model(**FORMS[form]).to(DEVICE)
    expected = gradients(here, here(**random_batch()).loss)
    found = gradients(there, there(**on_device(random_batch())).loss)
    assert_close(found, expected, check_device=False, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize("form", ["pre", "relative", "rotary"])
def test_the_fast_loop_gives_the_stock_loops_tokens(form, beams):
    model = random_model(**FORMS[form], tie_word_embeddings=False).for_inference("fp32", DEVICE)
    batch = on_device(random_batch())
    del batch["labels"]
    ours, stock, _ = generate_both_ways(model, **batch, num_beams=beams, max_new_tokens=12)
    assert_close(ours, stock)


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_each_precision_translates(trained, unseen, precision):
    translator = seqloom.Translator(trained.output, device=DEVICE, precision=precision)
    sources, targets = zip(*unseen, ("cat sees {name}", "{name} sieht Katze"), strict=True)
    assert tuple(result.text for result in translator.translate(sources)) == targets


@needs_cuda
def test_no_attention_runs_on_cudnn(trained, tmp_path):
    file = write_pairs(tmp_path / "pairs.tsv", word_pairs(200))
    with torch.profiler.profile() as profile:
        seqloom.train(file, output=tmp_path / "model", steps=3, device=DEVICE)
    attention = {event.name for event in profile.events() if "scaled_dot_product" in event.name}
    assert attention
    assert not [name for name in attention if "cudnn" in name]


@needs_cuda
@pytest.mark.parametrize("precision", ["bf16", "fp16", "fp32"])
def test_a_run_learns_and_resumes(precision, tmp_path, monkeypatch, after_step):
    monkeypatch.setattr("seqloom.training.recipe.training_precision", lambda _: precision)
    file = write_pairs(tmp_path / "pairs.tsv", word_pairs(2000))
    job = {"output": tmp_path / "model", "steps": 300, "batch_tokens": 300, "device": DEVICE}
    after_step(100, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(file, **job)
    assert seqloom.train(file, **job, resume=True).scores["chrf"] > 90


@needs_cuda
def test_the_compiled_model_gives_the_same_loss():
    model, batch = random_model().to(DEVICE), on_device(random_batch())
    assert_close(torch.compile(model)(**batch).loss, model(**batch).loss, atol=1e-3, rtol=1e-3)
