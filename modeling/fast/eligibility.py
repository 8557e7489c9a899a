"""Checks that a model is unmodified, so that the fast path skips nothing that a user added."""

from typing import Any

from torch import nn

# The package of all the model's code, in the source tree and in a checkpoint alike.
_OUR_CODE = __name__.rpartition(".fast")[0] + "."
_KNOWN_CODE = (_OUR_CODE, "torch.nn.modules.")
# These children may be any torch module, because the fast path only calls them.
_REPLACEABLE = {"norm", "activation", "dropout", "embed_tokens", "table", "layers"}
# Gradient checkpointing leaves this hook behind. It changes no value.
_HARMLESS_HOOK = "make_inputs_require_grads"


def is_unaltered(model: nn.Module, allow_autocast: bool = False) -> bool:
    """Whether `model` has no hook, adapter, replaced module or replaced `forward`.

    `allow_autocast` accepts the `forward` that Accelerate installs for mixed precision.
    """
    if nn.modules.module._global_forward_hooks or nn.modules.module._global_forward_pre_hooks:
        return False
    return _is_unaltered(model, allow_autocast and "_original_forward" in vars(model))


def _is_unaltered(module: nn.Module, allow_own_forward: bool = False) -> bool:
    own: dict[str, Any] = vars(module)
    if own["_forward_pre_hooks"] or own.get("_compiled_call_impl"):
        return False
    if "forward" in own and not allow_own_forward:
        return False
    for hook in own["_forward_hooks"].values():
        if getattr(hook, "__name__", None) != _HARMLESS_HOOK:
            return False
    return type(module).forward.__module__.startswith(_KNOWN_CODE) and all(
        _is_expected_child(name, child)
        and (module.training or not child.training)
        and _is_unaltered(child)
        for name, child in own["_modules"].items()
    )


def _is_expected_child(name: str, child: nn.Module) -> bool:
    origin = type(child).__module__
    if name.endswith(("_proj", "lm_head")) and type(child) is nn.Linear:
        return True
    return origin.startswith(_KNOWN_CODE if name in _REPLACEABLE else _OUR_CODE)
