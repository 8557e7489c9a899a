"""Finds a model's folder, on the disk or on the Hub. It imports neither torch nor transformers."""

import json
import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath

from .convert.families import MODEL_TYPES, TITLES
from .model_files import LEGAL_FILES, NEEDED_TO_LOAD

logger = logging.getLogger(__name__)

OUR_TYPE = "seqloom"
GENERATION = "generation_config.json"


def hub_source(name: StrPath) -> tuple[str, str | None] | None:
    """Return the repository and revision that `name` stands for, or `None` for a local path."""
    if not isinstance(name, str) or Path(name).exists():
        return None
    from seqloom.common.hub_access import parse_hub_id  # the Hub's client is slow to import

    return parse_hub_id(name)


def locate(name: StrPath, model_types: Collection[str] = (OUR_TYPE,), *also: str) -> Path:
    """Return the model's folder, downloading it and the files `also` if it is on the Hub."""

    def checked(folder: Path) -> Path:
        if (model_type := _model_type(folder, name)) in model_types:
            return folder
        convertible = model_type in MODEL_TYPES
        remedy = "Convert it with seqloom convert" if convertible else f"seqloom converts {TITLES}"
        raise InputError(f"{name} holds a {model_type!r} model. {remedy}.")

    if (remote := hub_source(name)) is None:
        return checked(Path(name))
    from huggingface_hub import snapshot_download

    from seqloom.common.hub_access import fetching

    def fetch(*patterns: str) -> Path:
        wanted: Any = {"allow_patterns": list(patterns), "ignore_patterns": "*/*"}
        return Path(snapshot_download(remote[0], revision=remote[1], **wanted))

    with fetching(name, "not a folder"):
        checked(fetch("config.json"))  # refuse other models before downloading their weights
        folder = fetch(*NEEDED_TO_LOAD, *also)
        if is_stock(folder) and not any(folder.glob("model*.safetensors")):
            fetch("pytorch_model*.bin*")
        return folder


def locate_any(name: StrPath) -> Path:
    """The same for a seqloom model or a stock one that converts, with its card and its licence."""
    return locate(name, [OUR_TYPE, *MODEL_TYPES], "README.md", *LEGAL_FILES)


def is_stock(folder: Path) -> bool:
    return _model_type(folder, folder) != OUR_TYPE


def _model_type(folder: Path, name: StrPath) -> Any:
    config = folder / "config.json"
    if not config.is_file():
        problem = "has no config.json" if folder.is_dir() or hub_source(name) else "is not a folder"
        raise InputError(
            f"{name} {problem}. Give a folder that seqloom train wrote, or a Hub id (user/name)."
        )
    try:
        return json.loads(config.read_bytes()).get("model_type")
    except (ValueError, AttributeError) as error:
        raise damaged_model(name, f"config.json: {error}") from error


def damaged_model(name: StrPath, cause: str) -> InputError:
    return InputError(f"Can't load {name} ({cause}). Copy or save the model again.")


def warn_of_missing_settings(folder: Path, name: StrPath) -> None:
    if not (folder / GENERATION).exists():
        logger.warning(
            "%s has no %s, so its length limit, its search settings and any target language's "
            "token are lost. Restore the file.",
            *(name, GENERATION),
        )
