"""Lets the model copy a token of its input (See et al. 2017). It is off by default."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutput

from seqloom.configuration import SeqloomConfig

_TINY = 1e-30  # in place of a probability of 0, whose logarithm would spoil the gradients
# A new pointer copies little, and mostly continues what it has copied.
_GENERATING_OFFSET, _CONTINUING_OFFSET = 5.0, 4.0


@dataclass
class EncoderOutputWithIds(BaseModelOutput):
    """`generate()` gives the decoder only the encoder's output, and a pointer needs the ids too."""

    input_ids: Tensor | None = None


@dataclass(frozen=True)
class CopySource:
    keys: Tensor  # (batch, source length, d_model)
    ids: Tensor  # (batch, source length)
    preceding: Tensor  # the id before each, or the decoder's start token where a text starts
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
    """One attention head from the decoder to the encoder, with generating as one more choice."""

    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.q_proj = nn.Linear(config.d_model, config.d_model, bias=False)
        self.k_proj = nn.Linear(config.d_model, config.d_model, bias=False)
        self.gate_proj = nn.Linear(config.d_model, 2)
        self.start_id, self.end_ids = config.decoder_start_token_id, config.eos_token_id or -1

    def source(self, memory: Tensor, ids: Tensor | None, padding: Tensor | None) -> CopySource:
        if ids is None:
            raise ValueError(
                "A model with a pointer copies tokens, so it needs input_ids, or the "
                "encoder_outputs that its encoder made from them."
            )
        is_padding = torch.zeros_like(ids, dtype=torch.bool) if padding is None else padding == 0
        ends_text = is_padding | (ids[..., None] == ids.new_tensor(self.end_ids)).any(-1)
        preceding = ids.masked_fill(ends_text, self.start_id)[:, :-1]
        preceding = functional.pad(preceding, (1, 0), value=self.start_id)
        return CopySource(self.k_proj(memory), ids, preceding, is_padding)

    def forward(self, x: Tensor, written: Tensor | None, source: CopySource) -> Copying:
        """`written` is the decoder's input token at each of the steps in `x`."""
        if written is None:
            raise ValueError("A model with a pointer copies tokens, so it needs decoder_input_ids.")
        dtype = torch.promote_types(x.dtype, torch.float32)
        scores = (self.q_proj(x) @ source.keys.transpose(1, 2)).to(dtype) / math.sqrt(x.size(-1))
        generating, continuing = self.gate_proj(x).to(dtype).chunk(2, -1)
        # A small model is slow to learn by attention that a copy goes on with the next token.
        follows = source.preceding[:, None] == written[..., None]
        scores = scores + follows * (continuing + _CONTINUING_OFFSET)
        scores = scores.masked_fill(source.is_padding[:, None], torch.finfo(dtype).min)
        shares = torch.cat([generating + _GENERATING_OFFSET, scores], -1).softmax(-1)
        return Copying(shares[..., :1], shares[..., 1:], source.ids)
