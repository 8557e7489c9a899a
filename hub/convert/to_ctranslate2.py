"""Writes a seqloom model in CTranslate2's format, through that library's spec classes."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2 import specs
from torch import nn
from transformers import PreTrainedTokenizerBase

from seqloom.common.errors import InputError
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration
from seqloom.modeling.fast.linear import quantize_rows

_ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "gelu_tanh": "GELUTanh", "silu": "SWISH"}
_BANNED_BIAS = -1e4  # the output bias of a token that must not be generated; it fits in fp16
_OUTLIER = 4


@torch.no_grad()
def save_ctranslate2(
    model: SeqloomForConditionalGeneration,
    tokenizer: PreTrainedTokenizerBase,
    folder: Path,
    int8: bool = False,
) -> None:
    """Export `model`. An `InputError` gives the obstacle as a clause, for the caller's message."""
    config = model.config
    if config.positions == "rotary":
        raise InputError("positions='rotary' is not written in that format")
    if config.pointer:
        raise InputError("pointer=True has no counterpart in that format")
    spec = specs.TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers),
        config.num_attention_heads,
        pre_norm=config.norm_placement == "pre",
        activation=specs.Activation[_ACTIVATIONS[config.activation]],
        layernorm_embedding=config.embedding_norm,
        relative_attention_bias=config.positions == "relative",
        ffn_glu=config.gated_ffn,
        rms_norm=config.norm_type == "rms",
    )
    table = model.get_input_embeddings().weight
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = table
    _stack(spec.encoder, model.encoder, config)
    _stack(spec.decoder, model.decoder, config)
    _output_layer(spec.decoder, model)
    _smooth_output_layer(spec.decoder, config)
    _vocabulary(spec, tokenizer, config)
    spec.config.layer_norm_epsilon = config.layer_norm_eps
    spec.config.add_attribute("source_prefix", config.source_prefix)
    spec.config.add_attribute("directions", config.directions)
    if int8:
        _quantize(spec)
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
    model.generation_config.save_pretrained(folder)


def _stack(spec: Any, stack: Any, config: SeqloomConfig) -> None:
    spec.scale_embeddings = config.scale_embedding
    if config.positions != "relative":
        zeros = torch.zeros(config.max_position_embeddings, config.d_model)
        table = stack.embeddings.positions(zeros, torch.arange(len(zeros)))
        spec.position_encodings.encodings = table
    if config.embedding_norm:
        _norm(spec.layernorm_embedding, stack.embeddings.norm)
    if config.norm_placement == "pre":
        _norm(spec.layer_norm, stack.norm)
    for theirs, layer in zip(spec.layer, stack.layers, strict=True):
        _attention(theirs.self_attention, layer.self_attention, layer.self_residual)
        if config.positions == "relative":
            theirs.self_attention.relative_attention_bias = stack.position_bias.table.weight
            distance = np.int32(config.relative_max_distance)
            theirs.self_attention.relative_attention_max_distance = distance
        if hasattr(layer, "cross_attention"):
            _attention(theirs.attention, layer.cross_attention, layer.cross_residual)
        _feed_forward(theirs.ffn, layer.feed_forward, layer.ffn_residual)


def _attention(spec: Any, attention: Any, residual: Any) -> None:
    """Copy an attention. CTranslate2 fuses the projections that have the same input."""
    q, k, v, out = attention.q_proj, attention.k_proj, attention.v_proj, attention.out_proj
    groups = [(q, k, v), (out,)] if len(spec.linear) == 2 else [(q,), (k, v), (out,)]
    for linear, group in zip(spec.linear, groups, strict=True):
        _linear(linear, *group)
    spec.queries_scale = attention.scale
    _norm(spec.layer_norm, residual.norm)


def _feed_forward(spec: Any, network: Any, residual: Any) -> None:
    if hasattr(network, "gate_proj"):
        _linear(spec.linear_0, network.gate_proj)
        _linear(spec.linear_0_noact, network.up_proj)
    else:
        _linear(spec.linear_0, network.up_proj)
    _linear(spec.linear_1, network.down_proj)
    _norm(spec.layer_norm, residual.norm)


def _output_layer(spec: Any, model: Any) -> None:
    _linear(spec.projection, model.lm_head)
    if model.config.scale_output:
        spec.scale_outputs = model.decoder.output_scale
    # Marian relies on generate() never to pick its pad token.
    if banned := [ids[0] for ids in model.generation_config.bad_words_ids or [] if len(ids) == 1]:
        head = model.lm_head
        bias = head.weight.new_zeros(head.out_features) if head.bias is None else head.bias
        spec.projection.bias = bias.index_fill(0, torch.tensor(banned), _BANNED_BIAS)


def _smooth_output_layer(spec: Any, config: SeqloomConfig) -> None:
    """Move the last norm's outlying gains into the weights, as `SmoothQuantLinear` does.

    T5's would cost half a point of BLEU in int8. In floats, powers of two change nothing.
    """
    norm = spec.layer_norm if config.norm_placement == "pre" else spec.layer[-1].ffn.layer_norm
    gains = norm.gamma.float().abs()
    exponents = 0.75 * (gains / gains.median().clamp(min=1e-6)).clamp(min=1).log2()
    excess = exponents.round().exp2().to(norm.gamma.dtype)
    if excess.max() < _OUTLIER:  # the layer can go on sharing the embeddings' matrix
        return
    norm.gamma, spec.projection.weight = norm.gamma / excess, spec.projection.weight * excess
    if config.norm_type == "layer":
        norm.beta = norm.beta / excess


def _quantize(spec: Any) -> None:
    """Give each matrix seven bits. Without VNNI, a processor sums in 16, which eight overflow."""
    if hasattr(spec, "weight_scale"):
        spec.weight, scales = quantize_rows(spec.weight, 63)
        spec.weight_scale = 1 / scales
    for value in vars(spec).values():
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, specs.LayerSpec):
                _quantize(child)


def _linear(spec: Any, *layers: nn.Linear) -> None:
    spec.weight = torch.cat([x.weight for x in layers]) if layers[1:] else layers[0].weight
    if layers[0].bias is not None:
        spec.bias = torch.cat([layer.bias for layer in layers])


def _norm(spec: Any, norm: Any) -> None:
    spec.gamma = norm.weight
    if isinstance(norm, nn.LayerNorm):
        spec.beta = norm.bias


def _vocabulary(spec: Any, tokenizer: PreTrainedTokenizerBase, config: SeqloomConfig) -> None:
    """Give each embedding row a token, even unused rows. CTranslate2 takes tokens, not ids."""
    known = {index: token for token, index in tokenizer.get_vocab().items()}
    languages = getattr(
        tokenizer, "id_to_lang_token", {}
    )  # M2M100 may keep them outside its vocabulary
    tokens = [known.get(i, languages.get(i, f"<unused_{i}>")) for i in range(config.vocab_size)]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.decoder_start_token = spec.config.bos_token = tokens[config.decoder_start_token_id]
    spec.config.eos_token = tokenizer.eos_token
    spec.config.unk_token = tokenizer.unk_token or tokenizer.pad_token
