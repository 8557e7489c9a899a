"""Chooses the student's shape, and starts it from the teacher's weights where they fit."""

import logging
import re
from dataclasses import replace
from typing import Any

import torch
from datasets import Dataset

from seqloom.configuration import PRESETS, SeqloomConfig
from seqloom.hub.loading import load_checkpoint
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.training.fresh_model import choose_preset
from seqloom.training.run.options import TrainOptions
from seqloom.training.tokenizer import corpus_bytes

from ..train.model import Pretrained
from .teacher import Teacher

logger = logging.getLogger(__name__)

# A search runs the decoder once for each token, and the encoder once in all (Kasai et al. 2021).
_DECODER_LAYERS = {"mini": 1, "tiny": 1}
_USUAL_DECODER_LAYERS = 2
_WIDTHS = ("d_model", "num_attention_heads", "ffn_dim")
_INHERITABLE = {"encoder_layers", "decoder_layers", "search_beams", "dropout"}
_LAYER = re.compile(r"(encoder|decoder)\.layers\.(\d+)")


def student_options(
    options: TrainOptions, teacher: SeqloomConfig, pairs: Dataset, device: torch.device
) -> TrainOptions:
    """Fill in the preset and the fields that the user didn't give."""
    has_enough = choose_preset(corpus_bytes(pairs), options.minutes, device.type) in (
        "small",
        "base",
    )
    is_wide = teacher.d_model > PRESETS["small"]["d_model"]
    preset = options.preset or ("small" if has_enough and is_wide else "mini")
    layers = min(teacher.decoder_layers, _DECODER_LAYERS.get(preset, _USUAL_DECODER_LAYERS))
    fields = {"decoder_layers": layers, "search_beams": 1}
    return replace(options, preset=preset, config=fields | dict(options.config or {}))


def inherited_student(options: TrainOptions, teacher: Teacher) -> Pretrained:
    """The teacher with fewer layers, if it is as wide as the student. Otherwise nothing."""
    assert options.preset is not None
    assert options.config is not None
    preset, config = PRESETS[options.preset], teacher.config
    has_same_width = all(getattr(config, name) == preset[name] for name in _WIDTHS)
    is_plain = not (config.converted_from or config.directions or config.source_prefix)
    is_exportable = not config.pointer and config.positions != "rotary"
    asks_for_another = options.vocab_size or options.config.keys() - _INHERITABLE
    if asks_for_another or not (has_same_width and is_plain and is_exportable):
        return Pretrained()
    logger.info("The student starts from the teacher's weights.")
    model, tokenizer = load_checkpoint(teacher.folder)
    fields = {"encoder_layers": min(preset["encoder_layers"], config.encoder_layers)}
    if options.dropout is not None:
        fields["dropout"] = options.dropout
    return Pretrained(with_fewer_layers(model, fields | dict(options.config)), tokenizer)


def with_fewer_layers(
    model: SeqloomForConditionalGeneration, fields: dict[str, Any]
) -> SeqloomForConditionalGeneration:
    """Copy evenly spaced layers of each stack, ending with its last."""
    smaller = SeqloomForConditionalGeneration(SeqloomConfig(**model.config.to_dict() | fields))

    def original_layer(found: re.Match[str]) -> str:
        had, has = (getattr(each.config, f"{found[1]}_layers") for each in (model, smaller))
        return f"{found[1]}.layers.{((int(found[2]) + 1) * had - 1) // has}"

    weights = model.state_dict()
    smaller.load_state_dict(
        {name: weights[_LAYER.sub(original_layer, name)] for name in smaller.state_dict()}
    )
    return smaller
