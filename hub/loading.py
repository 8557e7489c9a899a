"""Opens a checkpoint with the installed code. The folder's own code is never run."""

import json
import os
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, PreTrainedTokenizerBase

from seqloom.configuration.errors import InputError
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration


def load_checkpoint(
    folder: str | os.PathLike[str], **overrides: Any
) -> tuple[SeqloomForConditionalGeneration, PreTrainedTokenizerBase]:
    _check_folder(Path(folder))
    try:
        model, report = SeqloomForConditionalGeneration.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **overrides
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # the loaders raise whatever a damaged file leads them to
        raise _damaged(folder, str(error).splitlines()[0]) from error
    if unmatched := sorted([*report["missing_keys"], *report["unexpected_keys"]]):
        raise _damaged(folder, f"its weights and config.json disagree on {unmatched[0]}")
    return model, tokenizer


def _check_folder(folder: Path) -> None:
    config = folder / "config.json"
    if not config.is_file():
        problem = "has no config.json" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {problem}. Give the folder that seqloom train wrote.")
    try:
        model_type = json.loads(config.read_bytes()).get("model_type")
    except ValueError as error:
        raise _damaged(folder, f"config.json: {error}") from error
    if model_type != SeqloomConfig.model_type:
        raise InputError(f"{folder} holds a {model_type!r} model. Give a seqloom model.")
    if not (folder / "tokenizer_config.json").is_file():
        raise InputError(f"{folder} has no tokenizer. Add it with tokenizer.save_pretrained().")


def _damaged(folder: str | os.PathLike[str], cause: str) -> InputError:
    return InputError(f"Can't load {folder} ({cause}). Copy or save the model again.")
