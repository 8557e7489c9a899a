"""The device to run on, and the precision that is fastest there."""

import torch

from seqloom.modeling.precision import has_bf16


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def training_precision(device: torch.device) -> str:
    """Half precision only where the hardware has it, for emulating it is slower than fp32."""
    if has_bf16(device):
        return "bf16"
    return "fp16" if device.type == "cuda" else "fp32"
