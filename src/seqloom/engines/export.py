"""Writes the folder that `portable/` runs: for the cache, and with that code for a user."""

import json
import logging
import re
from pathlib import Path
from typing import Any

from seqloom.hub.convert.to_ctranslate2 import save_ctranslate2
from seqloom.modeling.bundler import bundled_code

from .portable.generation import unsupported_settings
from .portable.model import INT8_FOLDER, SETTINGS
from .portable.tokenizer import ATTRIBUTES, PlainTokenizer

logger = logging.getLogger(__name__)

_ENTRY_POINT = "translate.py"
_TEXT_LAYER = "text_seqloom.py"
_PROBES = ["A dog runs .", " it 's  big , isn't it ?", "Größe: 三 ½ ﬁ\t😀", "a </s> b <unk>", ""]


def export_model(model: Any, tokenizer: Any, folder: Path, int8: bool = False) -> dict[str, Any]:
    """Write the weights, the tokenizer and the settings. Return the settings."""
    save_ctranslate2(model, tokenizer, folder, int8)
    tokenizer.save_pretrained(folder)
    generation = json.loads(model.generation_config.to_json_string())
    settings = {
        "config": {k: v for k, v in model.config.to_dict().items() if not k.startswith("_")},
        "generation": {name: value for name, value in generation.items() if value is not None},
        "tokenizer": _plain_settings(tokenizer, folder),
        "tokens": max(tokenizer.get_vocab().values()) + 1,
    }
    (folder / SETTINGS).write_text(json.dumps(settings, indent=2) + "\n", "utf-8")
    return settings


def export_deployable(model: Any, tokenizer: Any, folder: Path) -> None:
    """Also write the code that translates without seqloom, and warn of what it lacks."""
    settings = export_model(model, tokenizer, folder)
    (folder / INT8_FOLDER).mkdir()
    save_ctranslate2(model.float(), tokenizer, folder / INT8_FOLDER, int8=True)
    for name, code in _portable_code().items():
        (folder / name).write_bytes(code.encode())
    if settings["tokenizer"] is None:
        logger.warning("For this tokenizer, %s needs transformers[sentencepiece].", _ENTRY_POINT)
    if ignored := unsupported_settings(settings["generation"]):
        logger.warning("CTranslate2 ignores these generation settings: %s.", ", ".join(ignored))


def _plain_settings(tokenizer: Any, folder: Path) -> dict[str, Any] | None:
    """Those with which a `PlainTokenizer` acts as `tokenizer` does, if there are any."""
    if not (folder / "tokenizer.json").exists():
        return None

    def results(each: Any) -> list[Any]:
        rows = each(_PROBES, verbose=False)["input_ids"]
        texts = (each.decode(ids, skip_special_tokens=s) for ids in rows for s in (True, False))
        return [rows, *texts]

    settings = {
        "attributes": {n: getattr(tokenizer, n) for n in ATTRIBUTES if hasattr(tokenizer, n)},
        "splits_special_tokens": bool(tokenizer.split_special_tokens),
        "decoded_a": tokenizer.decode(tokenizer("a").input_ids, skip_special_tokens=True),
    }
    # Some releases of transformers ignore this setting for some kinds of tokenizer.
    candidates = [True, False] if tokenizer.clean_up_tokenization_spaces else [False]
    for each in (settings | {"cleans_up": cleans_up} for cleans_up in candidates):
        if results(PlainTokenizer(folder, each)) == results(tokenizer):
            return each
    return None


def _portable_code() -> dict[str, str]:
    """By file name. The modules lie side by side, outside any package."""
    files = {_TEXT_LAYER: bundled_code()[_TEXT_LAYER]}
    for file in (Path(__file__).parent / "portable").glob("[a-z]*.py"):
        code = re.sub(r"(?m)^from \.(\w+) ", r"from \1_seqloom ", file.read_text("utf-8"))
        code = re.sub(r"(?m)^from seqloom\.modeling\.text\S* ", "from text_seqloom ", code)
        files[file.name if file.name == _ENTRY_POINT else f"{file.stem}_seqloom.py"] = code
    return files
