"""`for_inference()`: replaces a model's trainable weights with faster ones."""

from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

from seqloom.configuration import SeqloomConfig

from ..transformer.attention import SelfAttention
from ..transformer.stacks import Decoder, Encoder
from .eligibility import is_unaltered
from .linear import FusedSelfAttention, QuantizedEmbedding, SmoothQuantLinear, fuse_linears
from .model import FastModel

PRECISIONS = ("auto", "fp32", "bf16", "int8")
_MIN_WIDTH_FOR_LOW_PRECISION = 512  # below this d_model, rounding costs as much as it saves
# A GPU runs a smaller model as fast as it gets the operations, and bf16's casts double those.
_MIN_PARAMETERS_FOR_GPU_BF16 = 250e6


def fastest_precision(d_model: int, parameters: int, device: torch.device) -> str:
    """Never int8, which changes too many translations to be chosen for the user."""
    gains = device.type == "cpu" or parameters >= _MIN_PARAMETERS_FOR_GPU_BF16
    is_wide = d_model >= _MIN_WIDTH_FOR_LOW_PRECISION
    return "bf16" if is_wide and gains and has_bf16(device) else "fp32"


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

    def for_inference(
        self, precision: str = "auto", device: str | torch.device | None = None
    ) -> Self:
        """Prepare the weights for `generate()`, in place, and return the model.

        It can then no longer be trained, saved or moved.

        Args:
            precision: "fp32", "bf16" or "int8" for the matrices, or "auto" for the fastest that
                keeps the quality here. Norms, attention and the residual sums stay in fp32.
            device: Where to move it. It goes layer by layer, so only the prepared weights must fit.
        """
        model: Any = self  # for what it inherits from PreTrainedModel
        if precision not in PRECISIONS:
            raise ValueError(
                f"precision must be one of {', '.join(PRECISIONS)}, but is {precision!r}."
            )
        device = model.device if device is None else torch.device(device)
        if self.inference_precision and precision in ("auto", self.inference_precision):
            return self.to(device)
        self.refuse_if_prepared("prepared in another way")
        if not is_unaltered(self.train(self.training), allow_autocast=True):
            raise ValueError(
                "for_inference() would lose this model's adapters, hooks or replaced code. Merge "
                "any adapters with merge_and_unload(), save it, and load it without a device_map."
            )
        if precision == "auto":
            precision = fastest_precision(self.config.d_model, model.num_parameters(), device)
        if vars(self).pop("_original_forward", None):  # Accelerate's wrapper for mixed precision
            vars(self).pop("forward", None)
        model.disable_input_require_grads()
        self._parameter_count = model.num_parameters()
        self.eval().requires_grad_(False).zero_grad()
        self.inference_precision = precision
        _convert_weights(self, precision, device)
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


def _convert_weights(model: Preparable, precision: str, device: torch.device) -> None:
    # These two come first, so that their fp32 matrix is gone before the layers arrive.
    if precision != "fp32":
        table = model.encoder.embed_tokens.weight.data.to(device)
        model.encoder.add_module("embed_tokens", QuantizedEmbedding(table, precision))
        del table
    head = model.lm_head.to(device)
    if precision == "int8":
        decoder, pre_norm = model.decoder, model.config.norm_placement == "pre"
        last = decoder if pre_norm else decoder.layers[-1].get_submodule("ffn_residual")
        gains = last.get_parameter("norm.weight").to(device)
        model.add_module("lm_head", SmoothQuantLinear(head.weight, head.bias, gains))
    else:
        model.add_module("lm_head", fuse_linears([head], precision))
    del head
    _replace_layers(model, precision, device)
    for child in model.children():
        child.to(device)
    for parameter in model.parameters():
        # Copy it: one tensor that points into the checkpoint would keep the whole file in memory.
        parameter.data = parameter.data.to(torch.float32, copy=True)


def _replace_layers(parent: nn.Module, precision: str, device: torch.device) -> None:
    """Replace the linear layers one by one, so that each old matrix is freed early."""
    for name in [name for name, _ in parent.named_children()]:
        child = parent.get_submodule(name)
        if isinstance(child, SelfAttention):
            parent.add_module(name, FusedSelfAttention(child.to(device), precision))
        elif isinstance(child, nn.Linear):
            parent.add_module(name, fuse_linears([child.to(device)], precision))
        else:
            _replace_layers(child, precision, device)
