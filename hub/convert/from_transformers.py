"""Converts a stock encoder-decoder to a seqloom model, without copying its tensors."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor

from seqloom.common.errors import InputError
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration
from seqloom.modeling.transformer.positions import SinusoidalPositions

from .families import MODEL_TYPES, T5, TEXT_SETTINGS, Settings, family_of

USUAL_OUTPUT_LENGTH = 512  # for a model that sets no length, and would stop after 20 tokens


def from_stock(stock: Any, **overrides: Any) -> SeqloomForConditionalGeneration:
    """Convert `stock`. An `InputError` gives the obstacle as a clause, for the caller's message."""
    family, weights = family_of(stock.config), stock.state_dict()
    tokens = _pop_token_table(weights)
    settings: Settings = family.read(stock.config) | {
        "tie_word_embeddings": weights["lm_head.weight"].equal(tokens),
        **{n: getattr(stock.config, n) for n in TEXT_SETTINGS if hasattr(stock.config, n)},
        "converted_from": getattr(stock.config, "converted_from", family.model_type),
    }
    if settings["decoder_start_token_id"] is None:
        settings["decoder_start_token_id"] = stock.config.pad_token_id
    if settings.get("output_bias") and not weights["final_logits_bias"].any():
        settings["output_bias"] = False  # which lets training take the fused loss
        del weights["final_logits_bias"]
    try:
        config = SeqloomConfig(**settings | overrides)
    except ValueError as error:
        raise InputError(str(error).rstrip(".")) from error
    if config.positions == "sinusoidal":
        _pop_sinusoids(weights, config)

    with torch.device("meta"):
        model = SeqloomForConditionalGeneration(config)
    weights[family.weight_name("encoder.embed_tokens.weight")] = tokens
    shapes = {name: tensor.shape for name, tensor in model.state_dict().items()}
    names = {name: family.weight_name(name) for name in shapes}
    if unmatched := sorted(weights.keys() ^ names.values()):
        raise InputError(f"its class and seqloom's table of weights disagree on {unmatched[0]}")
    model.load_state_dict({n: weights[names[n]].view(shapes[n]) for n in names}, assign=True)
    model.tie_weights()
    model.generation_config = _generation_config(stock, config)
    return model.eval()


def retie_output_layer(stock: Any) -> bool:
    """Tie the output layer if the config says so. Return whether that replaced other weights.

    Some opus-mt-tc-big checkpoints hold a stale matrix there, which transformers 5 keeps. T5 is
    left alone, because its config always says "tied", even for Flan-T5.
    """
    head, table = stock.get_output_embeddings(), stock.get_encoder().embed_tokens.weight
    is_tied = stock.config.tie_word_embeddings and stock.config.model_type != T5.model_type
    if is_stale := is_tied and not head.weight.equal(table):
        head.weight = table
    return is_stale


def is_sinusoid_table(name: str, config: Any) -> bool:
    """Whether a stock model computes this weight itself, so that a checkpoint needn't hold it."""
    if "embed_positions" not in name or config.model_type not in MODEL_TYPES:
        return False
    return family_of(config).built_in.get("positions", "sinusoidal") in ("sinusoidal", "fairseq")


def _pop_token_table(weights: dict[str, Tensor]) -> Tensor:
    """Remove and return the token embeddings, which a stock model lists three times."""
    names = [name for name in weights if name.endswith("embed_tokens.weight")]
    encoder, decoder = (weights.pop(name) for name in names)
    if not encoder.equal(decoder):
        raise InputError(f"seqloom has one token table, but {' and '.join(names)} differ")
    del weights[next(name for name in weights if name.endswith("shared.weight"))]
    return encoder


def _pop_sinusoids(weights: dict[str, Tensor], config: SeqloomConfig) -> None:
    """Remove the stock model's tables of sinusoids, after checking that ours are the same."""
    for name in [name for name in weights if "embed_positions" in name]:
        table = weights.pop(name).float()
        ours = SinusoidalPositions(config)(torch.zeros_like(table), torch.arange(len(table)))
        if not table.allclose(ours, atol=0.01):  # it may have been saved in half precision
            raise InputError(f"{name} doesn't hold the usual sinusoids")


def _generation_config(stock: Any, config: SeqloomConfig) -> Any:
    generation = deepcopy(stock.generation_config)
    generation.use_cache, generation._from_model_config = True, False
    if generation.decoder_start_token_id is None:
        generation.decoder_start_token_id = config.decoder_start_token_id
    if not (generation.max_length or generation.max_new_tokens):
        generation.max_length = min(USUAL_OUTPUT_LENGTH, config.max_position_embeddings)
    return generation
