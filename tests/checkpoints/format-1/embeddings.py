"""What enters a stack: token vectors plus their positions (sections 3.4 and 3.5 of the paper)."""

import torch
from torch import Tensor, nn

from .configuration_seqloom import SeqloomConfig
from .dropout import Dropout


class SinusoidalPositions(nn.Module):
    """sin(position / 10000^(2i / d_model)) in the first half, the cosines in the second.

    Computed at each call, in fp32. A stored table would lose precision with the model, and a
    buffer outside the checkpoint comes back from `from_pretrained` uninitialised.
    """

    def __init__(self, d_model: int) -> None:
        super().__init__()
        self.d_model = d_model

    def forward(self, positions: Tensor) -> Tensor:
        even = torch.arange(0, self.d_model, 2, dtype=torch.float32, device=positions.device)
        angles = positions.unsqueeze(-1) / 10_000 ** (even / self.d_model)
        return torch.cat([angles.sin(), angles.cos()], dim=-1)


class Embeddings(nn.Module):
    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.scale = config.d_model**0.5 if config.scale_embedding else 1.0
        self.positions = SinusoidalPositions(config.d_model)
        rate = config.embedding_dropout
        self.dropout = Dropout(config.dropout if rate is None else rate)

    def forward(self, tokens: Tensor, positions: Tensor) -> Tensor:
        return self.dropout(tokens * self.scale + self.positions(positions).to(tokens))
