"""The position-wise feed-forward network (section 3.3 of the paper), and its gated form."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from seqloom.configuration import SeqloomConfig

from .dropout import Dropout

_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "gelu": nn.GELU,
    "gelu_tanh": partial(nn.GELU, approximate="tanh"),
    "silu": nn.SiLU,
}


class FeedForward(nn.Module):
    """max(0, x W₁ + b₁) W₂ + b₂, or the same with another activation."""

    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.up_proj = nn.Linear(config.d_model, config.ffn_dim, config.linear_bias)
        self.activation = _ACTIVATIONS[config.activation]()
        # No Dropout at a rate of 0, because a dropout schedule would raise its rate.
        rate = config.activation_dropout
        self.dropout = Dropout(rate) if rate else nn.Identity()
        self.down_proj = nn.Linear(config.ffn_dim, config.d_model, config.linear_bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.down_proj(self.dropout(self.activation(self.up_proj(x))))


class GatedFeedForward(FeedForward):
    """(activation(x W) ⊗ x V) W₂ (Shazeer 2020)"""

    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__(config)
        self.gate_proj = nn.Linear(config.d_model, config.ffn_dim, config.linear_bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.down_proj(self.dropout(self.activation(self.gate_proj(x)) * self.up_proj(x)))


def feed_forward(config: SeqloomConfig) -> FeedForward:
    return (GatedFeedForward if config.gated_ffn else FeedForward)(config)
