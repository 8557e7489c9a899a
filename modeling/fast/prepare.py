"""`for_inference()`: replaces a model's trainable weights with faster ones."""

from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

from seqloom.configuration import SeqloomConfig

from ..transformer.attention import SelfAttention
from ..transformer.stacks import Decoder, Encoder
from .eligibility import is_unaltered
from .linear import (
    FusedSelfAttention,
    NativeInt8Linear,
    QuantizedEmbedding,
    SmoothQuantLinear,
    fuse_linears,
    has_int8_instructions,
    passes_self_test,
)
from .model import FastModel

PRECISIONS = ("auto", "fp32", "bf16", "int8")
_MIN_WIDTH_FOR_LOW_PRECISION = 512  # below this d_model, rounding costs as much as it saves


def fastest_precision(d_model: int, device: torch.device) -> str:
    if d_model < _MIN_WIDTH_FOR_LOW_PRECISION:
        return "fp32"
    has_int8 = device.type == "cpu" and has_int8_instructions()
    if has_int8 and passes_self_test(NativeInt8Linear, "int8"):
        return "int8"
    return "bf16" if has_bf16(device) else "fp32"


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware has bf16 instructions. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


class Preparable(nn.Module):
    """Adds `for_inference()` to the model, and then refuses what needs the original weights."""

    config: SeqloomConfig
    encoder: Encoder
    decoder: Decoder
    lm_head: nn.Linear
    inference_precision: str | None = None

    def for_inference(self, precision: str = "auto") -> Self:
        """Prepare the weights for `generate()`, in place, and return the model.

        It can then no longer be trained, saved or moved, so put it on its device first.

        Args:
            precision: "fp32", "bf16" or "int8" for the matrices, or "auto" for the fastest that
                keeps the quality here. Norms, attention and the residual sums stay in fp32.
        """
        model: Any = self  # for what it inherits from PreTrainedModel
        if precision not in PRECISIONS:
            raise ValueError(
                f"precision must be one of {', '.join(PRECISIONS)}, but is {precision!r}."
            )
        if self.inference_precision and precision in ("auto", self.inference_precision):
            return self
        self.refuse_if_prepared("prepared in another way")
        if not is_unaltered(self.train(self.training), allow_autocast=True):
            raise ValueError(
                "for_inference() would lose this model's adapters, hooks or replaced code. Merge "
                "any adapters with merge_and_unload(), save it, and load it without a device_map."
            )
        if precision == "auto":
            precision = fastest_precision(self.config.d_model, model.device)
        if vars(self).pop("_original_forward", None):  # Accelerate's wrapper for mixed precision
            vars(self).pop("forward", None)
        model.disable_input_require_grads()
        self._parameter_count = model.num_parameters()
        self.eval().requires_grad_(False).zero_grad()
        self.inference_precision = precision
        _convert_weights(self, precision)
        batch_invariant = precision == "int8" and model.device.type == "cpu"
        model.eval()._fast_model = FastModel(model, batch_invariant)
        return self

    def refuse_if_prepared(self, action: str) -> None:
        if self.inference_precision:
            raise RuntimeError(
                f"After for_inference({self.inference_precision!r}) a model can't be {action}. "
                "Load it again with from_pretrained()."
            )

    def train(self, mode: bool = True) -> Self:
        if mode:
            self.refuse_if_prepared("trained")
        return super().train(mode)

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        self.refuse_if_prepared("saved")
        return super().state_dict(*args, **kwargs)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self.refuse_if_prepared("given other weights")
        super()._load_from_state_dict(*args, **kwargs)

    def resize_token_embeddings(self, *args: Any, **kwargs: Any) -> Any:
        self.refuse_if_prepared("resized")
        return super().resize_token_embeddings(*args, **kwargs)  # type: ignore[misc]

    def tie_weights(self, *args: Any, **kwargs: Any) -> None:
        if not self.inference_precision:
            super().tie_weights(*args, **kwargs)  # type: ignore[misc]

    def num_parameters(self, *args: Any, **kwargs: Any) -> int:
        if self.inference_precision and not (args or kwargs):
            return self._parameter_count
        return super().num_parameters(*args, **kwargs)  # type: ignore[misc]

    def _apply(self, fn: Callable[[Tensor], Tensor], *args: Any, **kwargs: Any) -> Self:
        """Refuse to move a prepared model. `to()`, `half()` and `cuda()` all call this."""
        if not self.inference_precision:
            return super()._apply(fn, *args, **kwargs)
        before = next(self.parameters()).new_empty(0)
        if ((after := fn(before)).dtype, after.device) != (before.dtype, before.device):
            self.refuse_if_prepared("moved to another device or dtype")
        return self


def _convert_weights(model: Preparable, precision: str) -> None:
    if precision == "int8":
        decoder, pre_norm = model.decoder, model.config.norm_placement == "pre"
        last = decoder if pre_norm else decoder.layers[-1].get_submodule("ffn_residual")
        gains = last.get_parameter("norm.weight")
        head = SmoothQuantLinear(model.lm_head.weight, model.lm_head.bias, gains)
        model.add_module("lm_head", head)
    _replace_layers(model, precision)
    if precision != "fp32":
        table = QuantizedEmbedding(model.encoder.embed_tokens.weight.data, precision)
        model.encoder.add_module("embed_tokens", table)
    for parameter in model.parameters():
        # Copy it: one tensor that points into the checkpoint would keep the whole file in memory.
        parameter.data = parameter.data.to(torch.float32, copy=True)


def _replace_layers(parent: nn.Module, precision: str) -> None:
    """Replace the linear layers one by one, so that each old matrix is freed early."""
    for name in [name for name, _ in parent.named_children()]:
        child = parent.get_submodule(name)
        if isinstance(child, SelfAttention):
            parent.add_module(name, FusedSelfAttention(child, precision))
        elif isinstance(child, nn.Linear):
            parent.add_module(name, fuse_linears([child], precision))
        else:
            _replace_layers(child, precision)
