"""Loads a model for CTranslate2, through the cache. Only a conversion imports torch."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ctranslate2

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath, first_line
from seqloom.common.imports import IMPORTING
from seqloom.hub.locating import GENERATION, locate, warn_of_missing_settings
from seqloom.hub.model_files import NEEDED_TO_LOAD
from seqloom.hub.run_record import RECORD
from seqloom.hub.tokenizer_check import warn_of_spare_rows
from seqloom.modeling.text.engine import Engine

from .cache import add_entry, content_key, load_entry
from .loaded import EngineChoice, LoadedModel, Unsupported
from .portable.generation import unsupported_settings
from .portable.model import ExportedModel
from .portable.processor import fastest_precision
from .seeded_sampling import WithSeededSampling

_FORMAT = 2  # of a cache entry. Raise it when `export_model` writes anything else.


def load_on_ctranslate2(name: StrPath, precision: str, padding: bool, reason: str) -> LoadedModel:
    """Raises `Unsupported` if only torch can run the model."""
    folder = locate(name).absolute()  # the working directory may change before torch loads
    _check_support(_settings(folder / "config.json"), _settings(folder / GENERATION))
    chosen = fastest_precision() if precision == "auto" else precision
    key = _key(folder, chosen)
    with IMPORTING:  # a sentencepiece tokenizer imports transformers
        model = load_entry(key, partial(ExportedModel, precision=chosen))
        if model is None:
            model = _convert(folder, name, chosen, key)
        else:  # a conversion gives these as it loads the checkpoint
            warn_of_spare_rows(model.settings["tokens"], model.config, folder, name)
            warn_of_missing_settings(folder, name)

    def load_torch() -> Engine | None:
        with IMPORTING:
            from .on_torch import load_on_torch

        with suppress(Unsupported):
            if _key(folder, chosen) == key:
                return load_on_torch(folder, precision, "cpu", reason).engine
        return None

    model.engine.pads = padding
    choice = EngineChoice("ctranslate2", "cpu", chosen, reason, model.engine.workers)
    engine = WithSeededSampling(model, load_torch)
    return LoadedModel(engine, model.config, model.tokenizer, choice)


def _convert(source: Path, name: StrPath, precision: str, key: str) -> ExportedModel:
    from seqloom.hub.loading import load_located

    from .export import export_model

    model: Any
    model, tokenizer = load_located(source, name)
    # Loading fills in settings that the files leave out.
    _check_support(model.config.to_dict(), model.generation_config.to_diff_dict())

    def write(folder: Path) -> None:
        export_model(model.float(), tokenizer, folder, int8=precision == "int8")
        if _key(source, precision) != key:
            raise Unsupported("the model's files changed while they were read")

    try:
        return add_entry(key, write, partial(ExportedModel, precision=precision))
    except OSError as error:
        raise Unsupported(f"the converted model can't be written ({first_line(error)})") from error
    except InputError:
        raise
    except (RuntimeError, ValueError) as error:  # such as a precision that the processor lacks
        raise Unsupported(f"CTranslate2 refuses the model ({first_line(error)})") from error


def _check_support(config: Mapping[str, Any], generation: Mapping[str, Any]) -> None:
    if config.get("pointer"):
        raise Unsupported("CTranslate2 has no pointer")
    if config.get("positions") == "rotary":
        raise Unsupported("rotary positions are not exported to CTranslate2")
    if ignored := unsupported_settings(generation):
        raise Unsupported(f"CTranslate2 lacks the generation setting {ignored[0]}")
    start = "decoder_start_token_id"
    if start in config and generation.get(start) not in (None, config[start]):
        raise Unsupported(f"the generation settings have another {start} than the config")
    if config.get("eos_token_id", 0) is generation.get("eos_token_id") is None:
        raise Unsupported("the model has no end token")


def _settings(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):  # the conversion will name a damaged file
        return dict(json.loads(file.read_bytes()))
    return {}


def _key(folder: Path, precision: str) -> str:
    files = {file for pattern in (*NEEDED_TO_LOAD, RECORD) for file in folder.glob(pattern)}
    try:
        return content_key(files, precision, _FORMAT, _release(), ctranslate2.__version__)
    except OSError as error:
        raise Unsupported(f"{error.filename} can't be read") from error


@cache
def _release() -> str:
    return version("seqloom")
