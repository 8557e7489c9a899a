"""The input of a stack: token embeddings plus positions (section 3.4 of the paper)."""

from torch import Tensor, nn

from seqloom.configuration import SeqloomConfig

from .dropout import Dropout
from .layers import layer_norm
from .positions import added_positions


class Embeddings(nn.Module):
    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.scale = config.d_model**0.5 if config.scale_embedding else 1.0
        self.positions = added_positions(config)
        self.norm = layer_norm(config) if config.embedding_norm else nn.Identity()
        rate = config.embedding_dropout
        self.dropout = Dropout(config.dropout if rate is None else rate)

    def forward(self, tokens: Tensor, positions: Tensor) -> Tensor:
        return self.dropout(self.norm(self.positions(tokens * self.scale, positions)))
