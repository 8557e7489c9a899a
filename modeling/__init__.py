"""The model, and all that a checkpoint needs in order to work without seqloom.

The code here is copied into every checkpoint, so it imports only the standard library, torch and
transformers. The names below load on first use, which keeps `modeling.text` free of torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .registration import SeqloomConfig, SeqloomForConditionalGeneration

__all__ = ["SeqloomConfig", "SeqloomForConditionalGeneration"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".registration", __name__), name)
