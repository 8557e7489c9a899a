"""Layers for inference only. Each stores its weights in the form that its kernel reads.

oneDNN's kernels and the int8 matrix multiplication are private to torch. So each must first pass a
self-test. If it is missing or wrong, public operations are used instead.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..transformer.attention import SelfAttention

# A call to oneDNN has an overhead of about 30 microseconds, too much for a smaller matrix.
_MIN_WEIGHTS_FOR_ONEDNN = {"fp32": 2**20, "bf16": 0, "int8": 2**23}
_MIN_WEIGHTS_UNPACKED, _MAX_ROWS_UNPACKED = 2**18, 256
_USUAL_ROWS = 32  # a hint for oneDNN's choice of layout


def unprepared_linear(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """Use the weights without a copy. For a few rows, oneDNN is up to twice as fast as torch."""
    ordinary = type(weight) is nn.Parameter and weight.is_cpu and weight.dtype is torch.float32
    if not (
        ordinary
        and weight.numel() >= _MIN_WEIGHTS_UNPACKED
        and passes_self_test(OneDnnLinear, "fp32")
    ):
        return lambda x: functional.linear(x, weight, bias)
    kernel = torch.ops.mkldnn._linear_pointwise.default

    def multiply(x: Tensor) -> Tensor:
        if 1 < x.size(0) <= _MAX_ROWS_UNPACKED:
            return kernel(x, weight, bias, "none", [], "")
        return functional.linear(x, weight, bias)

    return multiply


class FrozenModule(nn.Module):
    """A module whose tensors never change, and are not saved."""

    def store(self, **tensors: Tensor | None) -> None:
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor, persistent=False)
        vars(self).update(tensors)  # avoids a call to `__getattr__` at each use

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # it never changes, and oneDNN's tensors can't be copied

    def __getstate__(self) -> NoReturn:
        raise RuntimeError(
            "After for_inference() a model can't be pickled. Load it in each process."
        )


class InferenceLinear(FrozenModule):
    """Computes x Wᵀ + b. Input and output are fp32, whatever the precision of the weights."""

    weight: Tensor
    bias: Tensor | None

    def forward(self, x: Tensor) -> Tensor:
        return self.forward_2d(x.flatten(0, -2)).unflatten(0, x.shape[:-1])

    def forward_2d(self, x: Tensor) -> Tensor:
        raise NotImplementedError


LinearClass = Callable[[Tensor, Tensor | None], InferenceLinear]  # takes the weight and the bias


class FloatLinear(InferenceLinear):
    """Stores W transposed on a CPU, which is several times faster for a few rows."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.store(weight=weight.t().contiguous() if weight.is_cpu else weight.t(), bias=bias)

    def forward_2d(self, x: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if weight.dtype is x.dtype:
            return x.mm(weight) if bias is None else torch.addmm(bias, x, weight)
        y = x.to(weight.dtype).mm(weight)
        return y.float() if bias is None else y + bias  # which is fp32


class OneDnnLinear(InferenceLinear):
    """Uses oneDNN's kernel, in fp32 or bf16."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.store(weight=weight, bias=bias)
        self.kernel = torch.ops.mkldnn._linear_pointwise.default

    def forward_2d(self, x: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if weight.dtype is x.dtype:
            return self.kernel(x, weight, bias, "none", [], "")
        rounded, rows = x.to(weight.dtype), x.size(0)
        if extra := _padded_rows(rows) - rows:
            rounded = functional.pad(rounded, (0, 0, 0, extra))
        y = self.kernel(rounded, weight, None, "none", [], "")
        return _biased((y[:rows] if extra else y).float(), bias)


def _padded_rows(rows: int) -> int:
    """Round up to one of few sizes. In bf16, oneDNN keeps a kernel of 0.4 MB for each shape."""
    step = 1 << max(0, rows.bit_length() - 3)
    return -(-rows // step) * step


class PackedFloatLinear(OneDnnLinear):
    """Stores W in oneDNN's own memory layout."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS), bias)


class Int8Linear(InferenceLinear):
    """Dynamic quantisation: rounds each row of W and of `x` to 8 bits, with its own scale."""

    scales: Tensor
    zero: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        integers, scales = quantize_rows(weight)
        self.store(weight=integers.t(), scales=scales / 127, zero=scales.new_zeros(()), bias=bias)

    def forward_2d(self, x: Tensor) -> Tensor:
        largest = x.abs().amax(1, keepdim=True)
        sums = self.multiply(
            torch.addcdiv(self.zero, x, largest, value=127).round_().to(torch.int8)
        )
        return _rescaled(sums.mul_(self.scales), largest, self.bias)

    def multiply(self, integers: Tensor) -> Tensor:
        return integers.float().mm(self.weight.float())


class NativeInt8Linear(Int8Linear):
    """Uses torch's int8 matrix multiplication."""

    def multiply(self, integers: Tensor) -> Tensor:
        return torch._int_mm(integers, self.weight).float()


class PackedInt8Linear(InferenceLinear):
    """Uses oneDNN's int8 kernel. It needs an unsigned `x`, so we add 128, and a bias undoes it."""

    LARGEST_WEIGHT = 127
    scales: Tensor
    offsets: Tensor
    zeros: Tensor
    middle: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        integers, scales = quantize_rows(weight, self.LARGEST_WEIGHT)
        sums = torch.cat([rows.sum(1) for rows in integers.split(1024)])
        self.store(
            weight=torch.ops.onednn.qlinear_prepack(integers, [_USUAL_ROWS, weight.size(1)]),
            scales=scales / 127,
            offsets=-128 * sums * (scales / 127),
            zeros=torch.zeros_like(sums),
            middle=torch.tensor(128.5),  # the half turns the cast into rounding
            bias=bias,
        )
        self.kernel = torch.ops.onednn.qlinear_pointwise.default

    def forward_2d(self, x: Tensor) -> Tensor:
        largest = x.abs().amax(1, keepdim=True)
        integers = torch.addcdiv(self.middle, x, largest, value=127).to(torch.uint8)
        weights = (self.weight, self.scales, self.zeros, self.offsets)
        y = self.kernel(integers, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", [], "")
        return _rescaled(y, largest, self.bias)


class PackedInt7Linear(PackedInt8Linear):
    """Has 7-bit weights. A processor without VNNI sums in 16 bits, which 8 bits can overflow."""

    LARGEST_WEIGHT = 63


class SmoothQuantLinear(InferenceLinear):
    """An int8 layer for inputs with outlier features, such as T5's last norm produces.

    The outliers would leave almost no precision for the other features. So most of the norm's gain
    is moved from `x` into the weights (SmoothQuant, Xiao et al. 2023).
    """

    factors: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None, gains: Tensor) -> None:
        super().__init__()
        gains = gains.float().abs()
        excess = (gains / gains.median().clamp(min=1e-6)).clamp(min=1) ** 0.75
        self.store(factors=1 / excess)
        self.inner = fastest_linear(weight * excess, bias, "int8")

    def forward_2d(self, x: Tensor) -> Tensor:
        return self.inner.forward_2d(x * self.factors)


class QuantizedEmbedding(FrozenModule):
    """Token embeddings in bf16 or int8."""

    weight: Tensor
    scales: Tensor | None

    def __init__(self, weight: Tensor, precision: str) -> None:
        super().__init__()
        self.num_embeddings = len(weight)
        table, scales = quantize_rows(weight) if precision == "int8" else (weight.bfloat16(), None)
        self.store(weight=table, scales=scales)

    def forward(self, ids: Tensor) -> Tensor:
        vectors = functional.embedding(ids, self.weight).float()
        return vectors if self.scales is None else vectors * self.scales[ids, None]


class FusedSelfAttention(SelfAttention):
    """Computes the queries, keys and values with one linear layer."""

    def __init__(self, original: SelfAttention, precision: str) -> None:
        with torch.device("meta"):
            super().__init__(original.config)
        del self.q_proj, self.k_proj, self.v_proj, self.out_proj
        self.qkv_proj = fuse_linears([original.q_proj, original.k_proj, original.v_proj], precision)
        self.add_module("out_proj", fuse_linears([original.out_proj], precision))

    def queries_keys_and_values(self, x: Tensor) -> tuple[Tensor, ...]:
        return self.split_heads(self.qkv_proj(x)).chunk(3, dim=1)


def quantize_rows(weight: Tensor, largest: int = 127) -> tuple[Tensor, Tensor]:
    """Round to integers from `-largest` to `largest`. Return them and each row's scale."""
    integers = torch.empty_like(weight, dtype=torch.int8)
    scales = weight.new_empty(len(weight), dtype=torch.float32)
    # In parts, because the embedding matrix can take a gigabyte.
    for part, into, scale in zip(*(t.split(1024) for t in (weight, integers, scales)), strict=True):
        scale.copy_(part.abs().amax(1).float().div(largest).clamp(min=1e-30))
        into.copy_(part.float().div(scale[:, None]).round_())
    return integers, scales


def _biased(y: Tensor, bias: Tensor | None) -> Tensor:
    return y if bias is None else y.add_(bias)


def _rescaled(y: Tensor, largest: Tensor, bias: Tensor | None) -> Tensor:
    return y.mul_(largest) if bias is None else torch.addcmul(bias, y, largest, out=y)


def fuse_linears(layers: list[nn.Linear], precision: str) -> InferenceLinear:
    """Return one layer that computes the concatenated outputs of `layers`."""
    weights, biases = [each.weight.data for each in layers], [each.bias for each in layers]
    weight = weights[0] if len(layers) == 1 else torch.cat(weights)
    return fastest_linear(weight, None if biases[0] is None else torch.cat([*biases]), precision)


def fastest_linear(weight: Tensor, bias: Tensor | None, precision: str) -> InferenceLinear:
    """Return the layer with the fastest kernel that is correct on this machine."""
    bias = None if bias is None else bias.to(torch.float32, copy=True)
    dtype = {"fp32": torch.float32, "bf16": torch.bfloat16, "int8": weight.dtype}[precision]
    large = weight.numel() >= _MIN_WEIGHTS_FOR_ONEDNN[precision]
    kinds: list[LinearClass]
    fallback: LinearClass
    if precision != "int8":
        kinds, fallback = [PackedFloatLinear] if large else [], FloatLinear
    elif has_int8_instructions():
        kinds = [PackedInt8Linear, NativeInt8Linear] if large else [NativeInt8Linear]
        fallback = Int8Linear
    else:  # here torch's int8 multiplication is a slow loop
        kinds, fallback = [PackedInt8Linear, PackedInt7Linear], Int8Linear
    working = (kind for kind in kinds if weight.is_cpu and passes_self_test(kind, precision))
    return next(working, fallback)(weight.to(dtype), bias)


def has_int8_instructions() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_vnni"))


@cache
def passes_self_test(kind: LinearClass, precision: str) -> bool:
    """Whether the layer's kernel exists, and gives the right answer on a small case.

    The case has only 1 and -1. Every precision holds them exactly, and they are quantised to the
    largest integers, which reveals an overflow.
    """
    generator = torch.Generator().manual_seed(0)
    weight, x = torch.randint(2, (2, 40, 72), generator=generator, device="cpu").float() * 2 - 1
    bias = weight[:, 0].clone()
    try:
        layer = kind(weight.bfloat16() if precision == "bf16" else weight, bias)
        return all(
            torch.allclose(layer(rows), functional.linear(rows, weight, bias), atol=0.01)
            for rows in (x[:1], x)
        )
    except (AttributeError, RuntimeError, TypeError):
        return False
