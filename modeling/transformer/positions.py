"""Positional encodings (section 3.5 of the paper, and later alternatives).

Positions are added to the embeddings, or bias self-attention's scores, or rotate its queries and
keys. `config.positions` picks one of these. The other two places get a module that does nothing.
"""

import math

import torch
from torch import Tensor, nn

from seqloom.configuration import SeqloomConfig


def angles(positions: Tensor, width: int, spread: int) -> Tensor:
    """position / 10000^(2i / spread), for `width / 2` values of i.

    Computed at each call, in fp32. A stored table would lose precision with the model, and a
    buffer outside the checkpoint comes back from `from_pretrained` uninitialised.
    """
    even = torch.arange(0, width, 2, dtype=torch.float32, device=positions.device)
    return positions.unsqueeze(-1) / 10_000 ** (even / spread)


class SinusoidalPositions(nn.Module):
    """Adds the angles' sines to the first half of each vector, and their cosines to the second."""

    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.offset = config.position_offset
        self.spread = config.d_model - 2 if config.positions == "fairseq" else config.d_model

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        angle = angles(positions + self.offset, x.size(-1), self.spread)
        return x + torch.cat([angle.sin(), angle.cos()], dim=-1).to(x)


class LearnedPositions(nn.Module):
    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.offset = config.position_offset
        self.table = nn.Embedding(config.max_position_embeddings + self.offset, config.d_model)

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        return x + self.table(positions + self.offset).to(x)


class RotaryPositions(nn.Module):
    """Rotates coordinates i and i + d_k / 2 of a head by the position's angle (Su et al. 2021).

    The dot product of a query and a key then depends on their distance, not on their positions.
    """

    def forward(self, heads: Tensor, positions: Tensor) -> Tensor:
        angle = angles(positions.unsqueeze(-2), heads.size(-1), heads.size(-1))
        sin, cos, (a, b) = angle.sin(), angle.cos(), heads.chunk(2, dim=-1)
        return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1).to(heads.dtype)


class RelativePositions(nn.Module):
    """A learned bias for each head and distance (Raffel et al. 2020), shared by a stack's layers.

    Near distances have a bucket each, and far ones share buckets of growing width.
    """

    def __init__(self, config: SeqloomConfig, causal: bool) -> None:
        super().__init__()
        self.causal, self.max_distance = causal, config.relative_max_distance
        self.buckets_per_side = config.relative_buckets // (1 if causal else 2)
        self.table = nn.Embedding(config.relative_buckets, config.num_attention_heads)

    def forward(self, mask: Tensor | None, queries: Tensor, keys: Tensor) -> Tensor:
        """Return a float mask that holds the bias. `queries` and `keys` are positions."""
        ahead = keys.unsqueeze(-2) - queries.unsqueeze(-1)
        if self.causal:
            buckets = self._bucket((-ahead).clamp(min=0))
        else:
            buckets = self._bucket(ahead.abs()) + (ahead > 0) * self.buckets_per_side
        bias = self.table(buckets).permute(0, 3, 1, 2).contiguous()
        return bias if mask is None else bias.where(mask.to(bias.device), -math.inf)

    def _bucket(self, distance: Tensor) -> Tensor:
        exact = self.buckets_per_side // 2
        share = (distance.clamp(min=exact) / exact).log() / math.log(self.max_distance / exact)
        far = exact + (share * (self.buckets_per_side - exact)).long()
        return distance.where(distance < exact, far.clamp(max=self.buckets_per_side - 1))


class Unchanged(nn.Module):
    def forward(self, x: Tensor | None, *positions: Tensor) -> Tensor | None:
        return x


def added_positions(config: SeqloomConfig) -> nn.Module:
    if config.positions in ("relative", "rotary"):
        return Unchanged()
    return (LearnedPositions if config.positions == "learned" else SinusoidalPositions)(config)


def position_bias(config: SeqloomConfig, causal: bool) -> nn.Module:
    return RelativePositions(config, causal) if config.positions == "relative" else Unchanged()


def rotation(config: SeqloomConfig) -> nn.Module:
    return RotaryPositions() if config.positions == "rotary" else Unchanged()
