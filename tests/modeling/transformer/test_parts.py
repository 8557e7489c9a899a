"""The model's parts, called as BART's are. The expected values are BART's."""

import pickle
from copy import deepcopy

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModelForSeq2SeqLM

from seqloom.hub.convert.from_transformers import from_stock
from seqloom.modeling.transformer.outputs import CACHE_FIELD
from tests.support.helpers import pad, random_batch, random_model, random_rows

(IDS, MASK), (TARGET, _) = pad(random_rows(0, 3)), pad(random_rows(1, 3))
LOGS = {"output_attentions": True, "output_hidden_states": True}


@pytest.fixture(scope="module")
def twins(stock_model):
    bart = AutoModelForSeq2SeqLM.from_pretrained(stock_model("bart"), attn_implementation="eager")
    return from_stock(bart), bart


def assert_same_fields(ours, theirs):
    assert (type(ours), list(ours)) == (type(theirs), list(theirs))
    for name in ours.keys() - {CACHE_FIELD}:
        assert_close(ours[name], theirs[name], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("given", [{}, {"decoder_input_ids": TARGET}], ids=len)
def test_the_base_model(twins, given):
    assert_same_fields(*(model.base_model(IDS, **given, **LOGS) for model in twins))
    ours, theirs = (m.base_model(IDS, MASK, **given, return_dict=False)[0] for m in twins)
    assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("with_source", [False, True])
def test_the_decoder(twins, with_source):
    source = {"encoder_hidden_states": torch.randn(*IDS.shape, 16), "encoder_attention_mask": MASK}
    given = {"input_ids": TARGET, "output_hidden_states": True} | (source if with_source else {})
    assert_same_fields(*(model.get_decoder()(**given) for model in twins))


def test_the_decoder_continues_from_its_cache():
    decoder, memory = random_model().get_decoder(), torch.randn(3, 4, 16)
    cache = decoder(TARGET[:, :-1], None, memory, use_cache=True)[CACHE_FIELD]
    step = decoder(TARGET[:, -1:], None, memory, past_key_values=cache)
    assert_close(step[0], decoder(TARGET, None, memory)[0][:, -1:])


@pytest.mark.parametrize("copy", [deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_every_part_has_its_own_models_current_embeddings(copy):
    model, table = copy(random_model()), torch.nn.Embedding(40, 16)
    model.get_encoder().set_input_embeddings(table)
    for part in (model, model.base_model, model.get_encoder(), model.get_decoder()):
        assert part.get_input_embeddings() is table


def test_the_base_model_has_every_weight_but_the_output_layers():
    model = random_model(tie_word_embeddings=False)
    model.base_model.requires_grad_(False)
    assert [n for n, p in model.named_parameters() if p.requires_grad] == ["lm_head.weight"]
    assert [name for name in model.state_dict() if "embed_tokens" in name] == [
        "encoder.embed_tokens.weight"
    ]
    assert not model.supports_tp_plan  # which transformers looks up in the base model


def test_checkpointing_makes_no_cache_and_needs_no_deprecated_property(monkeypatch):
    model = random_model().train()
    assert model(**random_batch(), use_cache=True).get(CACHE_FIELD) is not None
    model.gradient_checkpointing_enable()
    monkeypatch.delattr("transformers.PreTrainedModel.is_gradient_checkpointing")  # as in v6
    assert model(**random_batch(), use_cache=True).get(CACHE_FIELD) is None
