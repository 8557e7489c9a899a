"""The encoder's and the decoder's layers (section 3.1 of the paper)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer

from seqloom.configuration import SeqloomConfig

from .attention import CrossAttention, SelfAttention
from .cache import LayerCache
from .dropout import Dropout
from .feed_forward import feed_forward
from .outputs import Trace


class RMSNorm(nn.RMSNorm):
    eps: float

    def forward(self, x: Tensor) -> Tensor:
        if torch.jit.is_tracing():  # the ONNX exporter lacks the fused operator
            return (x / (x.float().square().mean(-1, True) + self.eps).sqrt()).to(x) * self.weight
        return super().forward(x)


def layer_norm(config: SeqloomConfig) -> nn.Module:
    kind = {"layer": nn.LayerNorm, "rms": RMSNorm}[config.norm_type]
    return kind(config.d_model, config.layer_norm_eps)


class Residual(nn.Module):
    """The connection around a sublayer: the paper's "Add & Norm".

    The sublayer is passed as a function, because offloading hooks would move a module argument.
    """

    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.norm = layer_norm(config)
        self.dropout = Dropout(config.dropout)


class PostNormResidual(Residual):
    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        return self.norm(x + self.dropout(sublayer(x)))


class PreNormResidual(Residual):
    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        return x + self.dropout(sublayer(self.norm(x)))


def residual(config: SeqloomConfig) -> Residual:
    return {"pre": PreNormResidual, "post": PostNormResidual}[config.norm_placement](config)


def final_norm(config: SeqloomConfig) -> nn.Module:
    """The norm after a stack's last layer. A post-norm layer's output needs none."""
    return layer_norm(config) if config.norm_placement == "pre" else nn.Identity()


class EncoderLayer(GradientCheckpointingLayer):
    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config)
        self.self_residual = residual(config)
        self.feed_forward = feed_forward(config)
        self.ffn_residual = residual(config)

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor | None, trace: Trace) -> Tensor:
        x = self.self_residual(
            x, lambda h: self.self_attention(h, positions, mask, trace.self_weights)
        )
        return self.ffn_residual(x, lambda h: self.feed_forward(h))


class DecoderLayer(GradientCheckpointingLayer):
    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config)
        self.self_residual = residual(config)
        self.cross_attention = CrossAttention(config)
        self.cross_residual = residual(config)
        self.feed_forward = feed_forward(config)
        self.ffn_residual = residual(config)

    # Each tensor is a separate argument, so that checkpointing and device hooks can see it.
    def forward(
        self,
        x: Tensor,
        positions: Tensor,
        mask: Tensor | None,
        memory: Tensor | None,
        memory_mask: Tensor | None,
        trace: Trace,
        cache: LayerCache | None,
    ) -> Tensor:
        x = self.self_residual(
            x, lambda h: self.self_attention(h, positions, mask, trace.self_weights, cache)
        )
        if memory is not None:
            log = trace.cross_weights
            x = self.cross_residual(
                x, lambda h: self.cross_attention(h, memory, memory_mask, log, cache)
            )
        return self.ffn_residual(x, lambda h: self.feed_forward(h))
