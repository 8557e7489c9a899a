"""The model against `torch.nn.Transformer` with the same weights, and against the formulas."""

import math

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from seqloom import SeqloomForConditionalGeneration
from seqloom.modeling.transformer.attention import attention_weights
from seqloom.modeling.transformer.dropout import Dropout
from seqloom.modeling.transformer.positions import SinusoidalPositions
from tests.support.helpers import (
    CLASSIC_FORMS,
    FORMS,
    pad,
    random_batch,
    random_model,
    random_rows,
    small_config,
)


def sinusoids(length, d):
    angles = [[p / 10_000 ** (2 * i / d) for i in range(d // 2)] for p in range(length)]
    return torch.tensor([[*map(math.sin, row), *map(math.cos, row)] for row in angles])


def copy(ours, theirs):
    theirs.weight.copy_(ours.weight)
    theirs.bias.copy_(0 if ours.bias is None else ours.bias)


def copy_attention(ours, theirs):
    parts = (ours.q_proj, ours.k_proj, ours.v_proj)
    theirs.in_proj_weight.copy_(torch.cat([part.weight for part in parts]))
    theirs.in_proj_bias.copy_(0 if parts[0].bias is None else torch.cat([p.bias for p in parts]))
    copy(ours.out_proj, theirs.out_proj)


@torch.no_grad()
def torch_twin(model):
    c = model.config
    twin = nn.Transformer(
        *(c.d_model, c.num_attention_heads, c.encoder_layers, c.decoder_layers, c.ffn_dim),
        dropout=0.0,
        batch_first=True,
        norm_first=c.norm_placement == "pre",
    )
    for our_stack, their_stack in ((model.encoder, twin.encoder), (model.decoder, twin.decoder)):
        if c.norm_placement == "pre":
            copy(our_stack.norm, their_stack.norm)
        else:
            their_stack.norm = None
        for ours, theirs in zip(our_stack.layers, their_stack.layers, strict=True):
            copy_attention(ours.self_attention, theirs.self_attn)
            copy(ours.feed_forward.up_proj, theirs.linear1)
            copy(ours.feed_forward.down_proj, theirs.linear2)
            residuals = [ours.self_residual, ours.ffn_residual]
            if our_stack is model.decoder:
                copy_attention(ours.cross_attention, theirs.multihead_attn)
                residuals.insert(1, ours.cross_residual)
            for number, residual in enumerate(residuals, 1):
                copy(residual.norm, getattr(theirs, f"norm{number}"))
    return twin


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("form", CLASSIC_FORMS)
def test_logits_equal_those_of_torch_transformer(form, attention):
    model = random_model(**FORMS[form], attn_implementation=attention)
    (source, source_mask), (target, target_mask) = pad(random_rows(1, 5)), pad(random_rows(2, 5))

    def embed(ids):
        scale = 1 if form == "pre-plain" else 4
        return model.get_input_embeddings().weight[ids] * scale + sinusoids(ids.size(1), 16)

    states = torch_twin(model)(
        embed(source),
        embed(target),
        tgt_mask=torch.ones(target.size(1), target.size(1), dtype=torch.bool).triu(1),
        src_key_padding_mask=source_mask == 0,
        tgt_key_padding_mask=target_mask == 0,
        memory_key_padding_mask=source_mask == 0,
    )
    logits, real = model(source, source_mask, target, target_mask).logits, target_mask.bool()
    assert_close(logits[real], (states @ model.lm_head.weight.T)[real], atol=2e-5, rtol=1e-5)


def test_the_loss_is_the_mean_log_likelihood_of_the_real_labels():
    model = random_model()
    source, labels = torch.tensor([[5, 6], [7, 8]]), torch.tensor([[9, 10, 2], [11, 2, -100]])
    shifted = torch.tensor([[0, 9, 10], [0, 11, 2]])
    scores = model(source, decoder_input_ids=shifted).logits.log_softmax(-1)
    right = (
        scores[0, 0, 9] + scores[0, 1, 10] + scores[0, 2, 2] + scores[1, 0, 11] + scores[1, 1, 2]
    )
    assert_close(model(source, labels=labels).loss, -right / 5)
    assert_close(model(source, labels=labels, num_items_in_batch=20).loss, -right / 20)


def test_far_positions_stay_exact_in_a_bf16_model():
    positions = SinusoidalPositions(small_config()).bfloat16()
    assert_close(
        positions(torch.zeros(16), torch.arange(1024)), sinusoids(1024, 16), atol=1e-4, rtol=0
    )


def test_softmax_runs_in_fp32():
    query = torch.full((1, 1, 2, 4), 300.0, dtype=torch.float16)  # the scores overflow fp16
    assert_close(attention_weights(query, query, None, 0.5), torch.full((1, 1, 2, 2), 0.5))


def test_attention_weights_follow_the_formula_and_the_masks():
    model, batch = random_model(norm_placement="post"), random_batch()
    output = model(**batch, output_attentions=True, output_hidden_states=True)
    attention, x = model.encoder.layers[1].self_attention, output.encoder_hidden_states[1]
    scores = attention.q_proj(x)[..., 8:] @ attention.k_proj(x)[..., 8:].mT / math.sqrt(8)
    hidden = batch["attention_mask"][:, None] == 0
    assert_close(output.encoder_attentions[1][:, 1], scores.masked_fill(hidden, -1e9).softmax(-1))

    sources, targets = batch["input_ids"].size(1), batch["labels"].size(1)
    assert [w.shape for w in output.decoder_attentions] == [(4, 2, targets, targets)] * 3
    assert [w.shape for w in output.cross_attentions] == [(4, 2, targets, sources)] * 3
    assert not torch.stack(output.decoder_attentions).triu(1).any()
    assert not (torch.stack(output.cross_attentions) * hidden[:, None]).any()
    assert_close(output.logits, model(**batch).logits)


@pytest.mark.parametrize(
    "field", ["dropout", "embedding_dropout", "attention_dropout", "activation_dropout"]
)
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_each_dropout_acts_in_training_only(field, attention):
    model = random_model(attn_implementation=attention, **{"embedding_dropout": 0.0, field: 0.5})
    batch = random_batch()
    assert model(**batch).loss == random_model(attn_implementation=attention)(**batch).loss
    assert model(**batch).loss != model.train()(**batch).loss


@pytest.mark.parametrize("rate", [0.01, 0.2, 0.9])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    output = Dropout(rate)(torch.ones(100_001, 4))
    for lane in output.T:
        assert (lane == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert output.max() == pytest.approx(1 / (1 - rate), rel=1e-3)


def test_dropout_masks_are_unrelated_and_follow_the_seed():
    def masks():
        torch.manual_seed(0)
        return torch.stack([Dropout(0.5)(torch.ones(20_000)) for _ in range(20)])

    with torch.inference_mode():
        first = masks()
    assert first.equal(masks())
    assert (torch.corrcoef(first) - torch.eye(20)).abs().max() < 0.05
    Dropout(0.5)(torch.ones(3, requires_grad=True)).sum().backward()


def test_the_plain_options_take_effect():
    config = small_config(**FORMS["pre-plain"], d_model=128, ffn_dim=128)
    model = SeqloomForConditionalGeneration(config)
    assert model.lm_head.weight is not model.get_input_embeddings().weight
    for module in model.modules():
        if isinstance(module, nn.Linear | nn.Embedding):
            assert module.weight.std().item() == pytest.approx(0.02, rel=0.05)
            assert getattr(module, "bias", None) is None
