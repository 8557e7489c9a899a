"""Lets the model copy a token of its input (See et al. 2017). It is off by default."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from seqloom.configuration import SeqloomConfig

_TINY = 1e-30  # in place of a probability of 0, whose logarithm would spoil the gradients
_GATE_OFFSET = 2.0  # so that a new pointer copies little


@dataclass
class EncoderOutputWithIds(BaseModelOutput):
    """`generate()` gives the decoder only the encoder's output, and a pointer needs the ids too."""

    input_ids: Tensor | None = None


@dataclass(frozen=True)
class CopySource:
    keys: Tensor  # (batch, source length, d_model)
    ids: Tensor  # (batch, source length)
    is_padding: Tensor  # (batch, source length)


@dataclass(frozen=True)
class Copying:
    """The probabilities of a batch's steps. For each step, `generating` and `weights` sum to 1."""

    generating: Tensor  # (batch, steps, 1): of taking a token from the vocabulary
    weights: Tensor  # (batch, steps, source length): of copying each token of the source
    ids: Tensor  # (batch, source length)

    def mixed(self, logits: Tensor) -> Tensor:
        """The log-probabilities of all tokens, which serve as the model's logits."""
        generated = logits.softmax(-1, self.weights.dtype) * self.generating
        both = generated.scatter_add(-1, self.ids[:, None].expand_as(self.weights), self.weights)
        return (both + _TINY).log()

    def log_probabilities(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """For each label: that of generating any token, and that of copying the label."""
        copied = (self.weights * (self.ids[:, None] == labels[..., None])).sum(-1)
        return (self.generating.squeeze(-1) + _TINY).log(), (copied + _TINY).log()


class Pointer(nn.Module):
    """One attention head from the decoder's output to the encoder's, and a gate."""

    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.q_proj = nn.Linear(config.d_model, config.d_model, bias=False)
        self.k_proj = nn.Linear(config.d_model, config.d_model, bias=False)
        self.gate_proj = nn.Linear(config.d_model, 1)

    def source(self, memory: Tensor, ids: Tensor | None, padding: Tensor | None) -> CopySource:
        if ids is None:
            raise ValueError(
                "A model with a pointer copies tokens, so it needs input_ids, or the "
                "encoder_outputs that its encoder made from them."
            )
        is_padding = torch.zeros_like(ids, dtype=torch.bool) if padding is None else padding == 0
        return CopySource(self.k_proj(memory), ids, is_padding)

    def forward(self, x: Tensor, source: CopySource) -> Copying:
        dtype = torch.promote_types(x.dtype, torch.float32)
        scores = (self.q_proj(x) @ source.keys.transpose(1, 2)).to(dtype) / math.sqrt(x.size(-1))
        scores = scores.masked_fill(source.is_padding[:, None], torch.finfo(dtype).min)
        gate = self.gate_proj(x).to(dtype) + _GATE_OFFSET
        return Copying(gate.sigmoid(), scores.softmax(-1) * (-gate).sigmoid(), source.ids)
