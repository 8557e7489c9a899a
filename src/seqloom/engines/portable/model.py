"""Loads an exported folder: its settings, its tokenizer and its engine."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .processor import COMPUTE_TYPES, fastest_precision
from .search import CTranslate2Engine
from .tokenizer import PlainTokenizer

SETTINGS = "seqloom.json"  # CTranslate2 keeps its own in config.json
INT8_FOLDER = "int8"  # its weights are rounded with more care than CTranslate2's as it loads


class ExportedModel:
    def __init__(self, folder: Path, precision: str = "auto") -> None:
        if precision not in ("auto", *COMPUTE_TYPES):
            raise ValueError(f"precision must be auto, fp32 or int8, but is {precision!r}.")
        self.settings = settings = json.loads((folder / SETTINGS).read_bytes())
        self.config = config = SimpleNamespace(**settings["config"])
        has_int8 = (folder / INT8_FOLDER).is_dir()
        if precision == "auto":
            precision = fastest_precision() if has_int8 else "fp32"
        weights = folder / INT8_FOLDER if precision == "int8" and has_int8 else folder
        self.engine = CTranslate2Engine(weights, config, settings["generation"], precision)
        self.tokenizer = _tokenizer(folder, settings["tokenizer"])


def _tokenizer(folder: Path, plain: dict[str, Any] | None) -> Any:
    if plain is not None:
        return PlainTokenizer(folder, plain)
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
