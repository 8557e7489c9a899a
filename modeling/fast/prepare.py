"""`for_inference`: trades a model's trainable weights for ones that are quick to run."""

from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

from ..transformer.attention import SelfAttention
from ..transformer.cache import LayerCache
from ..transformer.outputs import TensorLog
from .eligibility import is_unaltered
from .linear import (
    NativeIntegerProduct,
    QuantizedEmbedding,
    SmoothedProduct,
    has_integer_instructions,
    product,
    works,
)
from .model import FastModel

PRECISIONS = ("auto", "fp32", "bf16", "int8")
_NARROWEST_TO_REDUCE = 512  # below this d_model, rounding takes about the time that it saves

Prepare = Callable[..., nn.Module]  # from linear layers with one input to one that does all


def fastest_precision(d_model: int, device: torch.device) -> str:
    if d_model < _NARROWEST_TO_REDUCE:
        return "fp32"
    if device.type == "cpu" and has_integer_instructions() and works(NativeIntegerProduct, "int8"):
        return "int8"
    return "bf16" if has_bf16(device) else "fp32"


def has_bf16(device: torch.device) -> bool:
    """In hardware, for emulating it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


class FusedSelfAttention(SelfAttention):
    """Queries, keys and values come from one product."""

    def __init__(self, plain: SelfAttention, prepare: Prepare) -> None:
        with torch.device("meta"):
            super().__init__(plain.config)
        del self.q_proj, self.k_proj, self.v_proj, self.out_proj
        self.qkv_proj = prepare(plain.q_proj, plain.k_proj, plain.v_proj)
        self.add_module("out_proj", prepare(plain.out_proj))

    def forward(
        self,
        x: Tensor,
        positions: Tensor,
        mask: Tensor | None,
        record: TensorLog | None = None,
        cache: LayerCache | None = None,
    ) -> Tensor:
        query, key, value = self.split_heads(self.qkv_proj(x)).chunk(3, dim=1)
        query, key = self.rotate(query, positions), self.rotate(key, positions)
        if cache is not None:
            key, value = cache.extend(key, value)
        return self.attend(query, key, value, mask, record)


class Preparable(nn.Module):
    """A base class of the model. Once prepared, it refuses whatever needs the old weights."""

    inference_precision: str | None = None

    def for_inference(self, precision: str = "auto") -> Self:
        """Prepare the weights for `generate()`, in place, and return the model.

        It can then no longer be trained, saved or moved, so put it on its device first.

        Args:
            precision: "fp32", "bf16" or "int8" for the matrices, or "auto" for the fastest that
                keeps the quality here. Norms, attention and the residual sums stay in fp32.
        """
        model: Any = self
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
            precision = fastest_precision(model.config.d_model, model.device)
        if vars(self).pop("_original_forward", None):
            vars(self).pop("forward", None)
        model.disable_input_require_grads()
        self._parameter_count = model.num_parameters()
        self.eval().requires_grad_(False).zero_grad()
        self.inference_precision = precision
        _prepare(model, precision)
        steady = precision == "int8" and model.device.type == "cpu"
        model.eval()._fast_model = FastModel(model, steady)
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
        """Behind `to()`, `half()`, `cuda()` and their like."""
        if not self.inference_precision:
            return super()._apply(fn, *args, **kwargs)
        before = next(self.parameters()).new_empty(0)
        if ((after := fn(before)).dtype, after.device) != (before.dtype, before.device):
            self.refuse_if_prepared("moved to another device or dtype")
        return self


def _prepare(model: Any, precision: str) -> None:
    def prepare(*layers: nn.Linear) -> nn.Module:
        weights, biases = [each.weight.data for each in layers], [each.bias for each in layers]
        weight = weights[0] if len(layers) == 1 else torch.cat(weights)
        return product(weight, None if biases[0] is None else torch.cat([*biases]), precision)

    if precision == "int8":
        decoder, pre_norm = model.decoder, model.config.norm_placement == "pre"
        gains = (decoder if pre_norm else decoder.layers[-1].ffn_residual).norm.weight
        model.lm_head = SmoothedProduct(model.lm_head.weight, model.lm_head.bias, gains)
    _replace_layers(model, prepare)
    if precision != "fp32":
        model.encoder.embed_tokens = QuantizedEmbedding(
            model.encoder.embed_tokens.weight.data, precision
        )
    for parameter in model.parameters():
        # A copy, for one tensor that still points into the checkpoint keeps all of it in memory.
        parameter.data = parameter.data.to(torch.float32, copy=True)


def _replace_layers(parent: nn.Module, prepare: Prepare) -> None:
    """One at a time, so that each old matrix is freed before the next new one is made."""
    for name in [name for name, _ in parent.named_children()]:
        child = parent.get_submodule(name)
        if isinstance(child, SelfAttention):
            parent.add_module(name, FusedSelfAttention(child, prepare))
        elif isinstance(child, nn.Linear):
            parent.add_module(name, prepare(child))
        else:
            _replace_layers(child, prepare)
