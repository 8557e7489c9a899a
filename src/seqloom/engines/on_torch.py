"""Loads a model for torch."""

from collections.abc import Iterator, Sequence
from typing import Any

from seqloom.common.files import StrPath
from seqloom.hub.inference import enough_memory, load_prepared
from seqloom.modeling.engine_seqloom import TorchEngine
from seqloom.modeling.text.engine import Hypothesis, SearchOptions

from .loaded import EngineChoice, LoadedModel

_PRECISIONS = {"torch.float32": "fp32", "torch.bfloat16": "bf16", "torch.float16": "fp16"}


class _ExplainingEngine(TorchEngine):
    """Turns a lack of memory into an error with a remedy."""

    def search(
        self, sources: Sequence[list[int]], options: SearchOptions
    ) -> Iterator[tuple[int, list[Hypothesis]]]:
        with enough_memory(self.model.device):
            yield from super().search(sources, options)


def load_on_torch(name: StrPath, precision: str, device: str | None, reason: str) -> LoadedModel:
    return on_torch(*load_prepared(name, precision, device), reason)


def on_torch(model: Any, tokenizer: Any, reason: str) -> LoadedModel:
    dtype = str(model.dtype)
    precision = getattr(model, "inference_precision", None) or _PRECISIONS.get(dtype, dtype)
    choice = EngineChoice("torch", str(model.device), precision, reason)
    return LoadedModel(_ExplainingEngine(model), model.config, tokenizer, choice)
