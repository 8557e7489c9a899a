"""Converts a seqloom model to an equivalent stock class, which needs no remote code."""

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

_OWN_FIELDS = {f.name for f in fields(SeqloomConfig)} - {f.name for f in fields(PreTrainedConfig)}
_CARRIED = ("tie_word_embeddings", "converted_from", *TEXT_SETTINGS)  # under the same names


def to_stock(model: SeqloomForConditionalGeneration) -> Any:
    """Convert `model`. An `InputError` gives the obstacle as a clause, for the caller's message."""
    settings = _settings(model.config)
    candidates = [(family, _lost_settings(family, settings)) for family in FAMILIES]
    family, lost = min(candidates, key=lambda pair: len(_blocking(pair[1])))

    def spelled(names: list[str]) -> list[str]:
        return [f"{name}={settings[name]!r}" for name in names]

    if blocking := _blocking(lost):
        raise InputError(
            f"no stock class has its options. The nearest, {family.title}, lacks "
            + " and ".join(spelled(blocking))
        )
    if lost:
        rates = ", ".join(spelled(lost))
        logger.warning("%s can't keep %s, which only training uses.", family.title, rates)

    config = _stock_config(family, settings)
    config.update({name: settings[name] for name in _CARRIED})
    kind: Any = MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING[type(config)]
    with torch.device("meta"):
        stock = kind(config)
    stock.load_state_dict(_stock_weights(model, family, stock), assign=True)
    stock.generation_config = deepcopy(model.generation_config)
    return stock


def _settings(config: SeqloomConfig) -> Settings:
    """The config's fields. A `None` that refers to another field is replaced by its value."""
    settings = {name: getattr(config, name) for name in sorted(_OWN_FIELDS)}
    rate = config.dropout if config.embedding_dropout is None else config.embedding_dropout
    return settings | {"head_dim": config.head_width, "embedding_dropout": rate}


def _stock_config(family: Family, settings: Settings) -> Any:
    return AutoConfig.for_model(family.model_type, **family.write(settings))


def _lost_settings(family: Family, settings: Settings) -> list[str]:
    """The settings that would change in a round trip through the family's config."""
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
    return [name for name in changed if name not in harmless]


def _blocking(lost: list[str]) -> list[str]:
    """The lost settings that would change the model's output: all but the dropout rates."""
    return [name for name in lost if not name.endswith("dropout")]


def _stock_weights(model: Any, family: Family, stock: Any) -> dict[str, torch.Tensor]:
    ours = {family.weight_name(name): tensor for name, tensor in model.state_dict().items()}
    weights = {}
    for name, blank in stock.state_dict().items():
        if name.endswith(("shared.weight", "embed_tokens.weight")):
            tensor = model.get_input_embeddings().weight
            if (
                not model.config.tie_word_embeddings
            ):  # the stock class then has three separate copies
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
