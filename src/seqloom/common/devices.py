"""Chooses the device to run on."""

import torch

from .errors import InputError, Option


def best_device() -> torch.device:
    """Return the accelerator if there is one, and otherwise the CPU.

    Apple's MPS must be asked for, because its memory grows with each new shape of batch.
    """
    found = _accelerator()
    return torch.device("cpu") if found is None or found.type == "mps" else found


def choose_device(name: str | None) -> torch.device:
    return best_device() if name is None else named_device(name)


def named_device(name: str) -> torch.device:
    """Return the device with this name, or raise `InputError` if it can't be used."""
    try:
        probe = torch.zeros(1, device=name)
        probe.item()  # "meta" holds no values
        return probe.device
    except (RuntimeError, AssertionError, ImportError) as error:  # each backend has its own type
        usable = sorted({"cpu", (_accelerator() or best_device()).type})
        raise InputError(
            "%s can't be used here. Give %s.", Option("device", str(name)), " or ".join(usable)
        ) from error


def _accelerator() -> torch.device | None:
    return torch.accelerator.current_accelerator(check_available=True)
