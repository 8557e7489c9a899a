"""Finds the file that made a load fail. The libraries' own errors seldom name it."""

import json
from collections.abc import Iterable
from pathlib import Path

from safetensors import safe_open
from tokenizers import Tokenizer

from .files import first_line

VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt", "merges.txt", "*.model", "*.spm")
TOKENIZER_SETTINGS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
TOKENIZER_FILES = (*TOKENIZER_SETTINGS, *VOCABULARIES)


def find_damage(folder: Path, patterns: Iterable[str]) -> str | None:
    """Describe the first file that matches a pattern and can't be read, if there is one."""
    for file in (file for pattern in patterns for file in sorted(folder.glob(pattern))):
        try:
            _read(file)
        except ImportError:  # this kind of file needs an extra
            continue
        except Exception as cause:  # the tokenizers library raises plain `Exception`
            return f"{file.name} is damaged: {first_line(cause)}"
    return None


def _read(file: Path) -> None:
    if file.name == "tokenizer.json":
        Tokenizer.from_file(str(file))
    elif file.suffix == ".json":
        if not isinstance(json.loads(file.read_text("utf-8")), dict):
            raise ValueError("it holds no JSON object")
    elif file.suffix == ".safetensors":
        safe_open(file, "pt")
    elif file.suffix in (".spm", ".model") and not file.with_name("tokenizer.json").exists():
        from sentencepiece import SentencePieceProcessor

        SentencePieceProcessor(str(file))
    elif file.suffix == ".txt":
        file.read_text("utf-8")
