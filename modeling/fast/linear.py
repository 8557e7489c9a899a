"""Linear layers for inference alone, each with its weights in the form that its kernel reads.

oneDNN's kernels and the product of integers are private to torch. So each is first tried on a small
case with a known answer, and one that is missing or wrong gives way to public operations.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

# A call to oneDNN costs some 30 microseconds, which only this many weights earn back.
_FEWEST_FOR_ONEDNN = {"fp32": 2**20, "bf16": 0, "int8": 2**23}
_FEWEST_UNPACKED, _MOST_ROWS_UNPACKED = 2**18, 256
_USUAL_ROWS = 32  # a hint for oneDNN's choice of layout


def unprepared_product(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """On the weights as they lie. For a few rows, oneDNN is up to twice as quick as torch."""
    ordinary = type(weight) is nn.Parameter and weight.is_cpu and weight.dtype is torch.float32
    if not (ordinary and weight.numel() >= _FEWEST_UNPACKED and works(UnpackedProduct, "fp32")):
        return lambda x: functional.linear(x, weight, bias)
    kernel = torch.ops.mkldnn._linear_pointwise.default

    def multiply(x: Tensor) -> Tensor:
        if 1 < x.size(0) <= _MOST_ROWS_UNPACKED:
            return kernel(x, weight, bias, "none", [], "")
        return functional.linear(x, weight, bias)

    return multiply


class Frozen(nn.Module):
    def keep(self, **tensors: Tensor | None) -> None:
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor, persistent=False)
        vars(self).update(tensors)  # where they are found without a call to `__getattr__`

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # it never changes, and oneDNN's tensors can't be copied

    def __getstate__(self) -> NoReturn:
        raise RuntimeError(
            "After for_inference() a model can't be pickled. Load it in each process."
        )


class Product(Frozen):
    """x Wᵀ + b, from fp32 to fp32 whatever lies between."""

    weight: Tensor
    bias: Tensor | None

    def forward(self, x: Tensor) -> Tensor:
        return self.rows(x.flatten(0, -2)).unflatten(0, x.shape[:-1])

    def rows(self, x: Tensor) -> Tensor:
        raise NotImplementedError


class FloatProduct(Product):
    """Transposed, a matrix is several times quicker to multiply with a few rows on a CPU."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.keep(weight=weight.t().contiguous() if weight.is_cpu else weight.t(), bias=bias)

    def rows(self, x: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if weight.dtype is x.dtype:
            return x.mm(weight) if bias is None else torch.addmm(bias, x, weight)
        return _biased(x.to(weight.dtype).mm(weight).float(), bias)


class UnpackedProduct(Product):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.keep(weight=weight, bias=bias)
        self.kernel = torch.ops.mkldnn._linear_pointwise.default

    def rows(self, x: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if weight.dtype is x.dtype:
            return self.kernel(x, weight, bias, "none", [], "")
        return _biased(self.kernel(x.to(weight.dtype), weight, None, "none", [], "").float(), bias)


class PackedFloatProduct(UnpackedProduct):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS), bias)


class IntegerProduct(Product):
    """Each row of weights and each row of `x` is rounded to 8 bits on a scale of its own."""

    scales: Tensor
    zero: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        integers, scales = quantized(weight)
        self.keep(weight=integers.t(), scales=scales / 127, zero=scales.new_zeros(()), bias=bias)

    def rows(self, x: Tensor) -> Tensor:
        largest = x.abs().amax(1, keepdim=True)
        sums = self.multiply(
            torch.addcdiv(self.zero, x, largest, value=127).round_().to(torch.int8)
        )
        return _rescaled(sums.mul_(self.scales), largest, self.bias)

    def multiply(self, integers: Tensor) -> Tensor:
        return integers.float().mm(self.weight.float())


class NativeIntegerProduct(IntegerProduct):
    def multiply(self, integers: Tensor) -> Tensor:
        return torch._int_mm(integers, self.weight).float()


class PackedIntegerProduct(Product):
    """oneDNN takes `x` unsigned, so 128 is added to it, and taken off again as a bias."""

    LARGEST_WEIGHT = 127
    scales: Tensor
    offsets: Tensor
    zeros: Tensor
    middle: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        integers, scales = quantized(weight, self.LARGEST_WEIGHT)
        sums = torch.cat([rows.sum(1) for rows in integers.split(1024)])
        self.keep(
            weight=torch.ops.onednn.qlinear_prepack(integers, [_USUAL_ROWS, weight.size(1)]),
            scales=scales / 127,
            offsets=-128 * sums * (scales / 127),
            zeros=torch.zeros_like(sums),
            middle=torch.tensor(128.5),  # the half turns the cast into rounding
            bias=bias,
        )
        self.kernel = torch.ops.onednn.qlinear_pointwise.default

    def rows(self, x: Tensor) -> Tensor:
        largest = x.abs().amax(1, keepdim=True)
        integers = torch.addcdiv(self.middle, x, largest, value=127).to(torch.uint8)
        weights = (self.weight, self.scales, self.zeros, self.offsets)
        y = self.kernel(integers, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", [], "")
        return _rescaled(y, largest, self.bias)


class SevenBitProduct(PackedIntegerProduct):
    """A processor without VNNI adds pairs of products in 16 bits, which 8-bit weights overflow."""

    LARGEST_WEIGHT = 63


class SmoothedProduct(Product):
    """In int8, after a norm that makes a few coordinates huge, as T5's last one does.

    Those would leave the others hardly a bit. So most of their gain moves from `x` into the weights
    (Xiao et al. 2023).
    """

    factors: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None, gains: Tensor) -> None:
        super().__init__()
        gains = gains.float().abs()
        excess = (gains / gains.median().clamp(min=1e-6)).clamp(min=1) ** 0.75
        self.keep(factors=1 / excess)
        self.inner = product(weight * excess, bias, "int8")

    def rows(self, x: Tensor) -> Tensor:
        return self.inner.rows(x * self.factors)


class QuantizedEmbedding(Frozen):
    """Token embeddings in bf16 or int8."""

    weight: Tensor
    scales: Tensor | None

    def __init__(self, weight: Tensor, precision: str) -> None:
        super().__init__()
        self.num_embeddings = len(weight)
        table, scales = quantized(weight) if precision == "int8" else (weight.bfloat16(), None)
        self.keep(weight=table, scales=scales)

    def forward(self, ids: Tensor) -> Tensor:
        vectors = functional.embedding(ids, self.weight).float()
        return vectors if self.scales is None else vectors * self.scales[ids, None]


def quantized(weight: Tensor, largest: int = 127) -> tuple[Tensor, Tensor]:
    """Integers up to `largest`, and the scale of each row."""
    integers = torch.empty_like(weight, dtype=torch.int8)
    scales = weight.new_empty(len(weight), dtype=torch.float32)
    # A part at a time, for a vocabulary's matrix can take a gigabyte.
    for part, into, scale in zip(*(t.split(1024) for t in (weight, integers, scales)), strict=True):
        scale.copy_(part.abs().amax(1).float().div(largest).clamp(min=1e-30))
        into.copy_(part.float().div(scale[:, None]).round_())
    return integers, scales


def _biased(y: Tensor, bias: Tensor | None) -> Tensor:
    return y if bias is None else y.add_(bias)


def _rescaled(y: Tensor, largest: Tensor, bias: Tensor | None) -> Tensor:
    return y.mul_(largest) if bias is None else torch.addcmul(bias, y, largest, out=y)


def product(weight: Tensor, bias: Tensor | None, precision: str) -> Product:
    """The quickest kernel that works here."""
    bias = None if bias is None else bias.to(torch.float32, copy=True)
    dtype = {"fp32": torch.float32, "bf16": torch.bfloat16, "int8": weight.dtype}[precision]
    large = weight.numel() >= _FEWEST_FOR_ONEDNN[precision]
    kinds: list[Any]
    last: type[Product]
    if precision != "int8":
        kinds, last = [PackedFloatProduct] * large, FloatProduct
    elif has_integer_instructions():
        kinds, last = [PackedIntegerProduct] * large + [NativeIntegerProduct], IntegerProduct
    else:  # where torch's own product of integers is a plain loop
        kinds, last = [PackedIntegerProduct, SevenBitProduct], IntegerProduct
    working = (kind for kind in kinds if weight.is_cpu and works(kind, precision))
    return next(working, last)(weight.to(dtype), bias)


def has_integer_instructions() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_vnni"))


@cache
def works(kind: type[Product], precision: str) -> bool:
    """Tried on 1s and -1s, which every precision holds exactly, and which become the largest
    integers."""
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
