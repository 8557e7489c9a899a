"""Opens a checkpoint, from a folder or the Hub, with the installed code. Its own is never run."""

import json
import os
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from transformers import AutoTokenizer, GenerationConfig, PreTrainedTokenizerBase

from seqloom.configuration.errors import InputError
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration

from .access import explained, parse_hub_id
from .contents import NEEDED_TO_LOAD


def load_checkpoint(
    name: str | os.PathLike[str], **overrides: Any
) -> tuple[SeqloomForConditionalGeneration, PreTrainedTokenizerBase]:
    remote = hub_source(name)
    folder = Path(name) if remote is None else _download(str(name), *remote)
    _check_config(folder, name)
    if not (folder / "tokenizer_config.json").is_file():
        raise InputError(f"{name} has no tokenizer. Add it with tokenizer.save_pretrained().")
    try:
        if (folder / "generation_config.json").exists():  # a damaged one would be passed over
            GenerationConfig.from_pretrained(folder)
        loaded: Any = SeqloomForConditionalGeneration.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation="sdpa",  # a config can name a kernel to download in its place
            output_loading_info=True,
            **overrides,
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # the loaders raise whatever a damaged file leads them to
        raise _damaged(name, str(error).partition("\n")[0]) from error
    model, report = loaded
    if unmatched := sorted([*report["missing_keys"], *report["unexpected_keys"]]):
        raise _damaged(name, f"its weights and config.json disagree on {unmatched[0]}")
    return model, tokenizer


def hub_source(name: str | os.PathLike[str]) -> tuple[str, str | None] | None:
    """The repository and revision that `name` stands for, unless it is a local path."""
    return parse_hub_id(name) if isinstance(name, str) and not Path(name).exists() else None


def _download(name: str, repo_id: str, revision: str | None) -> Path:
    def fetch(patterns: list[str]) -> Path:
        return Path(
            snapshot_download(
                repo_id, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"
            )
        )

    with explained(f"{name} is not a folder, and can't be fetched from the Hub", "read"):
        _check_config(fetch(["config.json"]), name)  # before another kind of model's gigabytes
        return fetch(NEEDED_TO_LOAD)


def _check_config(folder: Path, name: str | os.PathLike[str]) -> None:
    config = folder / "config.json"
    if not config.is_file():
        problem = "has no config.json" if folder.is_dir() or hub_source(name) else "is not a folder"
        raise InputError(
            f"{name} {problem}. Give a folder that seqloom train wrote, or a Hub id (user/name)."
        )
    try:
        model_type = json.loads(config.read_bytes()).get("model_type")
    except (ValueError, AttributeError) as error:
        raise _damaged(name, f"config.json: {error}") from error
    if model_type != SeqloomConfig.model_type:
        raise InputError(f"{name} holds a {model_type!r} model. Give a seqloom model.")


def _damaged(name: str | os.PathLike[str], cause: str) -> InputError:
    return InputError(f"Can't load {name} ({cause}). Copy or save the model again.")
