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
_DECODER_LAYERS = 2
_INHERITED_RATE, _AT_WIDTH = 0.005, 128  # half of a new model's learning rate
_WIDTHS = ("d_model", "num_attention_heads", "ffn_dim")
_INHERITABLE = {"encoder_layers", "decoder_layers", "search_beams", "dropout"}
_LAYER = re.compile(r"(encoder|decoder)\.layers\.(\d+)")


def student_options(
    options: TrainOptions, teacher: SeqloomConfig, pairs: Dataset, device: torch.device
) -> TrainOptions:
    """Fill in the preset and the fields that the user didn't give."""
    affordable = choose_preset(corpus_bytes(pairs), options.minutes, device.type)
    is_large = affordable in ("small", "base") and teacher.d_model > PRESETS["small"]["d_model"]
    preset = options.preset or ("small" if is_large else "mini")
    options = replace(options, preset=preset)
    fields = {"decoder_layers": min(teacher.decoder_layers, _DECODER_LAYERS), "search_beams": 1}
    if can_inherit(options, teacher):
        fields["encoder_layers"] = min(teacher.encoder_layers, PRESETS[preset]["encoder_layers"])
        rate = options.learning_rate or _INHERITED_RATE * _AT_WIDTH / teacher.d_model
        options = replace(options, learning_rate=rate)
    return replace(options, config=fields | dict(options.config or {}))


def can_inherit(options: TrainOptions, teacher: SeqloomConfig) -> bool:
    """Whether the student can be the teacher with fewer layers."""
    assert options.preset is not None
    has_same_width = all(getattr(teacher, n) == PRESETS[options.preset][n] for n in _WIDTHS)
    is_plain = not (teacher.converted_from or teacher.directions or teacher.source_prefix)
    is_exportable = not teacher.pointer and teacher.positions != "rotary"
    asks_for_another = options.vocab_size or set(options.config or ()) - _INHERITABLE
    return has_same_width and is_plain and is_exportable and not asks_for_another


def inherited_student(options: TrainOptions, teacher: Teacher) -> Pretrained:
    logger.info("The student starts from the teacher's weights.")
    model, tokenizer = load_checkpoint(teacher.folder)
    dropout = {} if options.dropout is None else {"dropout": options.dropout}
    return Pretrained(with_fewer_layers(model, dropout | dict(options.config or {})), tokenizer)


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
