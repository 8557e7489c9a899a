import pytest
import torch
from torch.testing import assert_close
from transformers.modeling_outputs import BaseModelOutput

import seqloom
from tests.support.helpers import random_batch, random_model, small_model_folder


def test_the_probabilities_follow_the_formula():
    model, batch = random_model(pointer=True), random_batch()
    batch["input_ids"][:, 1] = batch["labels"][:, 0]
    written = model.prepare_decoder_input_ids_from_labels(batch["labels"])
    output, pointer = model(**batch, output_hidden_states=True), model.pointer
    for row, length in enumerate(batch["attention_mask"].sum(1)):
        x, memory = output.decoder_hidden_states[-1][row], output.encoder_last_hidden_state[row]
        scores = pointer.q_proj(x) @ pointer.k_proj(memory[:length]).T / 4
        gates, ids = pointer.gate_proj(x), batch["input_ids"][row, :length].tolist()
        for step, token in enumerate(written[row].tolist()):
            for place, before in enumerate([2, *ids[:-1]]):
                if token == (0 if before == 2 else before):  # a text starts after an end token
                    scores[step, place] += gates[step, 1] + 4
        shares = torch.cat([gates[:, :1] + 5, scores], 1).softmax(-1)
        expected = shares[:, :1] * model.lm_head(x).softmax(-1)
        for place, token in enumerate(ids):
            expected[:, token] += shares[:, 1 + place]
        assert_close(output.logits[row].exp(), expected)


def test_the_encoders_output_brings_the_ids_along():
    model, batch = random_model(pointer=True), random_batch()
    expected, ids = model(**batch).logits, batch.pop("input_ids")
    source = model.get_encoder()(ids, batch["attention_mask"])
    assert_close(model(**batch, encoder_outputs=source).logits, expected)
    bare = BaseModelOutput(source.last_hidden_state)
    assert_close(model(ids, **batch, encoder_outputs=bare).logits, expected)
    with pytest.raises(ValueError, match="needs input_ids"):
        model(**batch, encoder_outputs=bare)


def test_generating_leaves_the_callers_ids_alone():
    model, batch = random_model(seed=1, pointer=True), random_batch(count=8)
    del batch["labels"]
    before = batch["input_ids"].clone()
    model.generate(**batch, eos_token_id=[*range(2, 20)], max_new_tokens=9)
    assert torch.equal(batch["input_ids"], before)


@pytest.mark.parametrize("to", ["transformers", "ctranslate2"])
def test_an_export_refuses_it_by_name(to, tokenizer, tmp_path):
    folder = small_model_folder(tmp_path / "model", tokenizer, pointer=True)
    with pytest.raises(seqloom.InputError, match="pointer=True"):
        seqloom.convert(folder, tmp_path / "out", to=to)
