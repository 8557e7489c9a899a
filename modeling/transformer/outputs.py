"""Collects the optional outputs of a forward pass: hidden states and attention weights."""

from dataclasses import fields
from typing import Any

from torch import Tensor
from transformers.modeling_outputs import Seq2SeqLMOutput

from seqloom.configuration import SeqloomConfig

# transformers renamed this field in 5.24.
CACHE_FIELD = "cache" if "cache" in {f.name for f in fields(Seq2SeqLMOutput)} else "past_key_values"


class TensorLog:
    """A list of tensors. Accelerate copies list arguments, so appended items would be lost."""

    def __init__(self) -> None:
        self.tensors: list[Tensor] = []

    def append(self, tensor: Tensor) -> None:
        self.tensors.append(tensor)


class Trace:
    """Collects a stack's hidden states and attention weights. A log is `None` unless requested."""

    def __init__(
        self, config: SeqloomConfig, attentions: bool | None, hidden_states: bool | None
    ) -> None:
        if attentions is None:
            attentions = config.output_attentions
        if hidden_states is None:
            hidden_states = config.output_hidden_states
        self.self_weights = TensorLog() if attentions else None
        self.cross_weights = TensorLog() if attentions else None
        self.states = TensorLog() if hidden_states else None

    def state(self, x: Tensor) -> Tensor:
        if self.states is not None:
            self.states.append(x)
        return x


def as_tuple(log: TensorLog | None) -> tuple[Tensor, ...] | None:
    return None if log is None else tuple(log.tensors)


def seq2seq_fields(source: Any, target: Any) -> dict[str, Any]:
    """The encoder's and the decoder's outputs, by their names in the whole model's output."""
    return {
        CACHE_FIELD: getattr(target, CACHE_FIELD),
        "decoder_hidden_states": target.hidden_states,
        "decoder_attentions": target.attentions,
        "cross_attentions": target.cross_attentions,
        "encoder_last_hidden_state": source.last_hidden_state,
        "encoder_hidden_states": source.hidden_states,
        "encoder_attentions": source.attentions,
    }
