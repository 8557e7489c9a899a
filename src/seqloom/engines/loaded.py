"""A model that is ready to translate, on whichever engine."""

from dataclasses import dataclass
from typing import Any

from seqloom.modeling.text.engine import Engine


@dataclass(frozen=True)
class EngineChoice:
    """What runs a model, and why. `str()` gives it as a sentence."""

    name: str  # "torch" or "ctranslate2"
    device: str
    precision: str
    reason: str
    workers: int = 1  # batches that are searched at once

    def __str__(self) -> str:
        workers = f", {self.workers} workers" * (self.workers > 1)
        return f"{self.name} ({self.device}, {self.precision}{workers}), because {self.reason}."


@dataclass(frozen=True)
class LoadedModel:
    engine: Engine
    config: Any
    tokenizer: Any
    choice: EngineChoice


class Unsupported(Exception):
    """CTranslate2 can't do the job. The message is a clause that says why."""
