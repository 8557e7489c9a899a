"""Makes an exported folder a static site: the page in web/, its settings, and a Space's README."""

import json
import logging
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import language_name
from seqloom.corpus.direction import UNKNOWN
from seqloom.modeling.text import sentences
from seqloom.modeling.text.directions import language_ids
from seqloom.modeling.text.settings import TextSettings

from ..language_pair import open_choice
from .libraries import PACKAGES, RUNTIME

logger = logging.getLogger(__name__)

MAX_WEIGHTS = 1_500_000_000  # WebAssembly has 4 GB, and loading holds a weight twice
_MAX_SOURCE_TOKENS = 1024  # attention's memory grows with the square of the length
_DOWNLOADS = (
    *("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"),
    *("onnx/encoder_model_quantized.onnx", "onnx/decoder_model_merged_quantized.onnx", RUNTIME),
)
_README = """\
---
{front_matter}---

This site runs a model in the visitor's browser, and sends the text nowhere. It was written by
`seqloom convert`. Put the folder on any static host, or try it with
`python -m http.server -b 127.0.0.1`.

`lib/` has code from these packages, and their licences:

{packages}
"""


def check_site(model: Any, tokenizer: Any) -> None:
    if options := open_choice(model, tokenizer, None):
        raise InputError("the page needs to know its languages. Give %s", options)
    count = model.num_parameters() + model.get_input_embeddings().weight.numel()  # in both graphs
    if count > MAX_WEIGHTS:
        raise InputError(
            "it has %.1f GB in int8, and a browser can load %.1f GB. Leave out %s",
            *(count / 1e9, MAX_WEIGHTS / 1e9, Option("web", True)),
        )


def default_prefix(config: Any) -> str:
    return _directions(config)[0]["prefix"]


def write_site(model: Any, tokenizer: Any, folder: Path) -> None:
    config, text = model.config, TextSettings.of(model.config, None, None)
    for file in files(__package__).joinpath("web").iterdir():
        (folder / file.name).write_bytes(file.read_bytes())
    directions = [each | {"label": _label(each)} for each in _directions(config)]
    languages = language_ids(config, tokenizer).values()
    settings: dict[str, Any] = {
        "title": directions[0]["label"] if len(directions) == 1 else "Translate",
        "directions": directions,
        "saved_source_token": next((i for i in tokenizer("").input_ids if i in languages), None),
        "max_source_tokens": min(config.max_position_embeddings, _MAX_SOURCE_TOKENS),
        "split_sentences": text.split_sentences,
        "translatable": text.translatable,
        "abbreviations": sorted(sentences.ABBREVIATIONS),
        "before_a_number": sorted(sentences.BEFORE_A_NUMBER),
        "before_an_ordinal": sorted(sentences.BEFORE_AN_ORDINAL),
        "runtime": RUNTIME,
        "downloads": {name: (folder / name).stat().st_size for name in _DOWNLOADS},
    }
    (folder / "site.json").write_text(json.dumps(settings, ensure_ascii=False) + "\n", "utf-8")
    space = {"title": settings["title"], "sdk": "static", "app_file": "index.html"}
    readme = _README.format(
        front_matter=yaml.safe_dump(space, allow_unicode=True, sort_keys=False),
        packages="\n".join(f"- `{name}` {version}" for name, version in PACKAGES),
    )
    (folder / "README.md").write_text(readme, "utf-8")
    scripts = sum(file.stat().st_size for file in folder.rglob("*.js"))
    size = (scripts + sum(settings["downloads"].values())) / 1e6
    logger.info(f"A visitor of the page downloads {size:.1f} MB.")


def _directions(config: Any) -> list[dict[str, Any]]:
    """The model's directions, the default first, each with its prefix."""
    only = {"source": config.source_language, "target": config.target_language}
    return [{"prefix": config.source_prefix} | each for each in config.directions or [only]]


def _label(direction: dict[str, Any]) -> str:
    source, target = (
        None if not code or code in UNKNOWN else language_name(code)
        for code in (direction["source"], direction["target"])
    )
    if source and target:
        return f"{source} to {target}"
    return f"From {source}" if source else f"To {target}" if target else "Translate"
