"""Loads a model for inference, and explains when it doesn't fit on its device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from seqloom.common.devices import choose_device
from seqloom.common.errors import InputError, Option, check_choice
from seqloom.common.files import StrPath
from seqloom.modeling.engine_seqloom import is_out_of_memory
from seqloom.modeling.fast.prepare import PRECISIONS

from .loading import load_checkpoint


def load_prepared(name: StrPath, precision: str, device: str | None = None) -> tuple[Any, Any]:
    """The model, on its device and prepared for inference, and its tokenizer."""
    check_choice("precision", precision, PRECISIONS)
    place = choose_device(device)
    model: Any
    model, tokenizer = load_checkpoint(name)
    with enough_memory(place):
        return model.for_inference(precision, place), tokenizer


@contextmanager
def enough_memory(device: torch.device) -> Iterator[None]:
    """Explains that the model, or a batch of one sentence, doesn't fit."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        problem = f"The device {device} ran out of memory. End other programs that use it"
        if device.type == "cpu":
            raise InputError(f"{problem}.") from error
        raise InputError("%s, or give %s.", problem, Option("device", "cpu")) from error
