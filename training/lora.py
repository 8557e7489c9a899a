"""Low-rank adaptation (Hu et al. 2021) by PEFT, saved so that each checkpoint is a plain model."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

RANK = 16
_FILE = "lora.safetensors"


def add_adapters(model: Any, rank: int) -> None:
    """Freeze the model, and give each attention and feed-forward projection an adapter."""
    from peft import LoraConfig, inject_adapter_in_model  # an optional extra

    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=r".*_proj")
    inject_adapter_in_model(config, model)


@torch.no_grad()
def merged_weights(model: Any) -> dict[str, Tensor]:
    """Return the weights with the adapters merged in. The model itself is not changed."""
    weights = {
        name.replace(".base_layer", ""): tensor
        for name, tensor in model.state_dict().items()
        if ".lora_" not in name
    }
    for name, layer in model.named_modules():
        if hasattr(layer, "get_delta_weight"):
            weights[f"{name}.weight"] = layer.weight + layer.get_delta_weight("default")
    return weights


def save_adapters(model: Any, folder: Path) -> None:
    save_file({n: t for n, t in model.state_dict().items() if ".lora_" in n}, folder / _FILE)


def load_adapters(model: Any, folder: Path) -> None:
    model.load_state_dict(model.state_dict() | load_file(folder / _FILE))
