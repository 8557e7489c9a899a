"""Finds out who wrote a card. That decides whether a push may replace it."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any, Literal

from huggingface_hub import ModelCard, ModelCardData
from huggingface_hub.repocard import REGEX_YAML_BLOCK
from yaml import YAMLError, safe_load

_CHECKSUM_LINE = "<!-- Written by seqloom, which leaves the card alone once it is edited. {} -->"
_TRAINER_SECTIONS = (
    "Model description",
    "Intended uses & limitations",
    "Training and evaluation data",
)
_BLANK = "[More Information Needed]"

Author = Literal["seqloom", "template", "nobody", "person"]


def checksum_line(text: str) -> str:
    """The last line of a card that seqloom wrote. It shows whether `text` was edited later."""
    return _CHECKSUM_LINE.format(hashlib.sha256(text.encode()).hexdigest()[:16])


def author_of(card: str) -> Author:
    """Return who wrote the card.

    "template" is one of transformers' templates with no blank filled in. "nobody" is a card that
    is empty or has only metadata.
    """
    card = card.replace("\r\n", "\n")
    text, _, last_line = card.rstrip().rpartition("\n")
    if last_line == checksum_line(text + "\n"):
        return "seqloom"
    if not REGEX_YAML_BLOCK.sub("", card).strip():
        return "nobody"
    of_trainer = all(
        f"## {name}\n\nMore information needed\n" in card for name in _TRAINER_SECTIONS
    )
    return "template" if of_trainer or card.count(_BLANK) >= _blanks_in_template() else "person"


def lasting_metadata(card: str) -> dict[str, Any]:
    """The metadata that stays true when the weights change, such as the licence and languages."""
    block = REGEX_YAML_BLOCK.search(card)
    try:
        fields = safe_load(block[2]) if block else None
    except YAMLError:
        return {}
    if not isinstance(fields, dict):
        return {}
    return {k: v for k, v in fields.items() if k not in ("model-index", "metrics", "base_model")}


def license_of(card: Path) -> str | None:
    fields = lasting_metadata(card.read_text("utf-8", "replace")) if card.is_file() else {}
    name = fields.get("license_name") or fields.get("license")
    if isinstance(name, list) and len(name) == 1:
        name = name[0]
    return name if isinstance(name, str) else None


@cache
def _blanks_in_template() -> int:
    return str(ModelCard.from_template(ModelCardData())).count(_BLANK)
