"""Lists the files that belong to a model. No other file is ever uploaded.

A quick start needs these lists, so the slow imports stand where they are used.
"""

from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from seqloom.common.damaged_files import TOKENIZER_SETTINGS, VOCABULARIES
from seqloom.common.errors import InputError

from .run_record import weight_files

_SETTINGS = ("config.json", "generation_config.json", *TOKENIZER_SETTINGS, "tokenizer.json")
WEIGHT_FILES = "model*.safetensors*"
NEEDED_TO_LOAD = [*_SETTINGS, *VOCABULARIES, WEIGHT_FILES]
LEGAL_FILES = [
    n + suffix for n in ("LICENSE", "LICENCE", "NOTICE") for suffix in ("", ".md", ".txt")
]
_PICTURES = {".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp"}


def model_files(folder: Path, config: Any, tokenizer: Any) -> set[Path]:
    weights = weight_files(folder)
    names = [*_SETTINGS, *tokenizer.vocab_files_names.values()]
    if weights[0].name != "model.safetensors":
        names.append("model.safetensors.index.json")
    found = {*weights, *_code(folder, config), *(folder / name for name in names)}
    return {file for file in found if file.is_file()} | legal_files(folder)


def legal_files(folder: Path) -> set[Path]:
    return {file for file in folder.iterdir() if file.name in LEGAL_FILES and file.is_file()}


def needs_sentencepiece(folder: Path) -> bool:
    has_model = any(file.suffix in (".spm", ".model") for file in folder.iterdir())
    return has_model and not (folder / "tokenizer.json").exists()


def pictures(folder: Path, card: str) -> set[Path]:
    """The pictures in the folder that the card shows."""
    from markdown_it import MarkdownIt

    images = _Images()
    images.feed(MarkdownIt().render(card))
    found = (file for file in folder.rglob("*") if file.suffix.lower() in _PICTURES)
    return {file for file in found if file.relative_to(folder) in images.sources}


class _Images(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.sources: set[Path] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img":
            self.sources.add(Path(unquote(dict(attrs).get("src") or "")))


def is_loaded_if_present(name: str) -> bool:
    """Whether transformers would load this file, so that an old one would break a new model."""
    path = Path(name)
    return path.name == name and (name in _SETTINGS or path.match(WEIGHT_FILES))


def _code(folder: Path, config: Any) -> set[Path]:
    """The files that the config points to, and their imports. A user's scripts are left out."""
    from transformers.dynamic_module_utils import get_relative_import_files

    classes = [
        *getattr(config, "auto_map", {}).values(),
        *(task["impl"] for task in getattr(config, "custom_pipelines", {}).values()),
    ]
    entries = {folder / f"{name.partition('.')[0]}.py" for name in classes}
    try:
        imported = {Path(file) for entry in entries for file in get_relative_import_files(entry)}
    except FileNotFoundError as error:
        raise InputError(
            f"{folder} lacks {Path(error.filename).name}, a part of the model's code. Load the "
            "model with seqloom imported, and save it again."
        ) from error
    return {file for file in entries | imported if file.parent == folder}
