"""The hardware's limit for generation: the time of its matrix multiplications alone."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self
from unittest import mock

import torch

from seqloom.modeling.fast.decoder_state import DecoderState
from seqloom.modeling.fast.model import FastModel


@dataclass(frozen=True)
class Limit:
    bytes_per_second: float
    multiplications_per_second: dict[str, float]

    @classmethod
    def measure(cls) -> Self:
        def best(*ways: Callable[[], Any]) -> float:
            return min(min(timeit.repeat(way, number=1, repeat=8)) for way in ways)

        def with_onednn() -> Any:  # on AMD, torch's default reaches under half of its speed
            return torch.ops.mkldnn._linear_pointwise(square, square, None, "none", [], "")

        tall, square = torch.randn(2**18, 1024), torch.randn(2048, 2048)
        integers, count = square.to(torch.int8), 2048**3
        rates = {
            "fp32": count / best(lambda: square @ square, with_onednn),
            "int8": count / best(lambda: torch._int_mm(integers, integers.t())),
        }
        return cls(tall.nbytes / best(lambda: tall @ tall[0], tall.sum), rates)

    def __str__(self) -> str:
        rates = (
            f"{2e-9 * rate:.0f} GFLOP/s in {name}"
            for name, rate in self.multiplications_per_second.items()
        )
        return f"This machine: {self.bytes_per_second / 1e9:.0f} GB/s, {', '.join(rates)}."

    def seconds(self, work: Callable[[], Any], config: Any, precision: str, batch: int) -> float:
        """At batch 1, to read the weights once for each pass. Otherwise, to multiply them."""
        passes = _passes(work, config)
        if batch == 1:
            size = 4 if precision == "fp32" else 1
            return sum(size * weights for weights, _ in passes) / self.bytes_per_second
        return (
            sum(weights * rows for weights, rows in passes)
            / self.multiplications_per_second[precision]
        )


def _passes(work: Callable[[], Any], config: Any) -> list[tuple[int, int]]:
    """The weights and the rows of each pass through the encoder or the decoder."""
    projection = config.d_model * config.num_attention_heads * config.head_width
    network = (3 if config.gated_ffn else 2) * config.d_model * config.ffn_dim
    encoding = config.encoder_layers * (4 * projection + network)
    encoding += config.decoder_layers * 2 * projection
    decoding = (
        config.decoder_layers * (6 * projection + network) + config.vocab_size * config.d_model
    )

    def spy(owner: type, name: str) -> Any:
        return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))

    with spy(FastModel, "encode") as encode, spy(DecoderState, "step") as step:
        work()
    masks = [call.args[2] for call in encode.call_args_list]
    passes = [(encoding, int(mask.sum())) for mask in masks] + [(decoding, len(m)) for m in masks]
    return passes + [(decoding, call.args[1].numel()) for call in step.call_args_list]
