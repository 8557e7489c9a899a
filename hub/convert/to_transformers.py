"""From a seqloom model to the stock class that computes the same, and needs no remote code."""

import logging
from copy import deepcopy
from dataclasses import fields
from typing import Any

import torch
from transformers import MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING, AutoConfig, PreTrainedConfig

from seqloom.common.errors import InputError
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration

from .families import FAMILIES, TEXT_SETTINGS, Family, Settings

logger = logging.getLogger(__name__)

_OURS = {f.name for f in fields(SeqloomConfig)} - {f.name for f in fields(PreTrainedConfig)}
_CARRIED = ("tie_word_embeddings", "converted_from", *TEXT_SETTINGS)  # under the same names


def to_stock(model: SeqloomForConditionalGeneration) -> Any:
    """An `InputError` from here says what stands in the way, as a part of a sentence."""
    settings = _settings(model.config)
    losses = [(family, _losses(family, settings)) for family in FAMILIES]
    family, lost = min(losses, key=lambda pair: len(_blocking(pair[1])))
    if blocking := _blocking(lost):
        raise InputError(
            f"no stock class has its options. The nearest, {family.title}, lacks {blocking[0]}"
            + "".join(f" and {option}" for option in blocking[1:])
        )
    if lost:
        logger.warning("%s can't keep %s, which only training uses.", family.title, ", ".join(lost))

    config = _stock_config(family, settings)
    config.update({name: settings[name] for name in _CARRIED})
    kind: Any = MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING[type(config)]
    with torch.device("meta"):
        stock = kind(config)
    stock.load_state_dict(_stock_weights(model, family, stock), assign=True)
    stock.generation_config = deepcopy(model.generation_config)
    return stock


def _settings(config: SeqloomConfig) -> Settings:
    """With each `None` that stands for another field's value spelt out."""
    settings = {name: getattr(config, name) for name in sorted(_OURS)}
    rate = config.dropout if config.embedding_dropout is None else config.embedding_dropout
    return settings | {"head_dim": config.head_width, "embedding_dropout": rate}


def _stock_config(family: Family, settings: Settings) -> Any:
    return AutoConfig.for_model(family.model_type, **family.write(settings))


def _losses(family: Family, settings: Settings) -> list[str]:
    """The options that would come back changed from a trip through the family's config."""
    back = SeqloomConfig()
    back.update(family.read(_stock_config(family, settings)))
    returned = _settings(back)
    # A bias that we lack can be zero there.
    harmless = {name for name in ("linear_bias", "output_bias") if not settings[name]}
    harmless |= {"init_std", *_CARRIED}
    if settings["positions"] == "relative":
        harmless |= {"max_position_embeddings", "position_offset"}
    else:
        harmless |= {"relative_buckets", "relative_max_distance"}
    changed = (name for name in settings if returned[name] != settings[name])
    return [f"{name}={settings[name]!r}" for name in changed if name not in harmless]


def _blocking(losses: list[str]) -> list[str]:
    return [option for option in losses if "dropout=" not in option]


def _stock_weights(model: Any, family: Family, stock: Any) -> dict[str, torch.Tensor]:
    ours = {family.weight_name(name): tensor for name, tensor in model.state_dict().items()}
    weights = {}
    for name, blank in stock.state_dict().items():
        if name.endswith(("shared.weight", "embed_tokens.weight")):
            tensor = model.get_input_embeddings().weight
            if not model.config.tie_word_embeddings:  # and then they tie none of the three
                tensor = tensor.clone() if family.model_type != "t5" else tensor
        elif name in ours:
            tensor = ours[name]
        elif "embed_positions" in name:
            zeros = torch.zeros(blank.shape, dtype=model.dtype)
            tensor = model.encoder.embeddings.positions(zeros, torch.arange(len(blank)))
        else:
            tensor = torch.zeros(blank.shape, dtype=model.dtype)  # a bias
        weights[name] = tensor.view(blank.shape)
    return weights
