"""The device to run on."""

import torch

from .errors import InputError, Option


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def named_device(name: str) -> torch.device:
    """The device with this name, if it is there."""
    try:
        return torch.empty(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:  # each backend raises its own
        usable = sorted({"cpu", best_device().type})
        raise InputError(
            "%s can't be used here. Give %s.", Option("device", str(name)), " or ".join(usable)
        ) from error
