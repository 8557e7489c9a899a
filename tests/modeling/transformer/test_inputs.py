"""Padding, the other ways to give an input, and bad inputs."""

import pytest
import torch
from torch.testing import assert_close

from tests.support.helpers import (
    FORMS,
    PAD,
    gradients,
    pad,
    random_batch,
    random_model,
    random_rows,
)


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("seed", range(len(FORMS)))
def test_padding_and_other_rows_change_no_logit(seed, side, attention):
    model = random_model(seed, **list(FORMS.values())[seed], attn_implementation=attention)
    sources, targets = random_rows(seed, 5), random_rows(seed + 50, 5)
    target, target_mask = pad(targets, side, value=7)  # masked ids must not matter
    logits = model(*pad(sources, side, value=9), target, target_mask).logits
    for row in range(5):
        alone = model(torch.tensor([sources[row]]), None, torch.tensor([targets[row]])).logits[0]
        assert_close(logits[row, target_mask[row].bool()], alone, atol=2e-5, rtol=1e-5)


def test_left_padded_labels_give_the_loss_of_right_padded_ones():
    model, batch = random_model(), random_batch()
    left, mask = pad([row[row != -100].tolist() for row in batch["labels"]], "left", -100)
    shifted = model.prepare_decoder_input_ids_from_labels(left)
    for extra in ({}, {"decoder_input_ids": shifted}, {"decoder_attention_mask": mask}):
        assert_close(model(**batch | extra | {"labels": left}).loss, model(**batch).loss)


def test_the_pad_id_is_an_ordinary_token_without_a_mask():
    model, ids = random_model(), torch.tensor([[5, PAD, 6]])
    ones, hole = torch.ones_like(ids), (ids != PAD).long()
    unmasked = model(ids, None, ids).logits
    assert_close(unmasked, model(ids, ones, ids, ones).logits)
    assert not torch.allclose(unmasked, model(ids, hole, ids, ones).logits)
    assert not torch.allclose(unmasked, model(ids, ones, ids, hole).logits)


def test_a_fully_padded_row_gives_no_nan_and_the_same_on_both_paths():
    batch = random_batch()
    batch["attention_mask"][1] = 0
    batch["decoder_attention_mask"] = (batch["labels"] != -100).long()
    batch["decoder_attention_mask"][2] = 0
    logits = []
    for attention in ("sdpa", "eager"):
        model = random_model(attn_implementation=attention)
        output = model(**batch)
        assert all(grad.isfinite().all() for grad in gradients(model, output.loss).values())
        logits.append(output.logits)
    assert_close(*logits)


def test_a_batch_without_real_labels_has_no_loss():
    batch = random_batch()
    assert random_model()(**batch | {"labels": torch.full((4, 3), -100)}).loss == 0


def test_embeddings_and_encoder_outputs_can_replace_ids():
    model, (ids, mask), (target, _) = random_model(), pad(random_rows(0, 3)), pad(random_rows(1, 3))
    embed, encoded = model.get_input_embeddings(), model.get_encoder()(ids, mask)
    for given in (
        {"inputs_embeds": embed(ids), "decoder_inputs_embeds": embed(target)},
        {"encoder_outputs": encoded, "decoder_input_ids": target},
        {"encoder_outputs": encoded.to_tuple(), "decoder_input_ids": target},
    ):
        assert_close(model(attention_mask=mask, **given).logits, model(ids, mask, target).logits)


def test_hidden_states_run_from_the_embeddings_to_the_output_layer():
    model, batch = random_model(), random_batch()
    output = model(**batch, output_hidden_states=True)
    assert (len(output.encoder_hidden_states), len(output.decoder_hidden_states)) == (3, 4)
    assert_close(output.encoder_hidden_states[-1], output.encoder_last_hidden_state)
    assert_close(model.lm_head(output.decoder_hidden_states[-1]), output.logits)
    assert_close(model(**batch, return_dict=False)[:2], (output.loss, output.logits))


IDS = torch.tensor([[5, 6]])
LONG = torch.full((1, 33), 5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"input_ids": torch.tensor([[5, 40]])}, "input_ids holds the id 40.* 40 tokens"),
        ({"input_ids": torch.tensor([[-1, 5]])}, "the id -1"),
        ({"decoder_input_ids": torch.tensor([[5, -100]])}, "decoder_input_ids holds the id -100"),
        ({"labels": torch.tensor([[5, 77]])}, "labels holds the id 77"),
        ({"input_ids": LONG}, "source has 33 tokens.*=32"),
        ({"decoder_input_ids": LONG}, "target has 33 tokens.*=32"),
        ({"input_ids": IDS[:0]}, r"input_ids is empty.*\(0, 2\)"),
        ({"input_ids": IDS[:, :0]}, "input_ids is empty"),
        ({"decoder_input_ids": None, "labels": IDS[:, :0]}, "is empty"),
        ({"input_ids": IDS[0]}, r"\(2,\), but must be \(batch, length\)"),
        ({"attention_mask": torch.ones(1, 3)}, r"attention_mask .*\(1, 3\).*\(1, 2\)"),
        ({"decoder_input_ids": IDS.repeat(3, 1)}, "1 sources and 3 targets"),
        ({"inputs_embeds": torch.ones(1, 2, 16)}, "exactly one of"),
        ({"decoder_input_ids": None}, "decoder has no input"),
    ],
)
def test_a_bad_input_gets_a_clear_error(change, message):
    with pytest.raises(ValueError, match=message):
        random_model()(**{"input_ids": IDS, "decoder_input_ids": IDS} | change)


def test_padding_does_not_count_towards_the_length_limit():
    model, mask = random_model(), (torch.arange(33) > 30).long()[None]
    assert_close(model(LONG, mask, IDS).logits, model(LONG[:, :2], None, IDS).logits)
