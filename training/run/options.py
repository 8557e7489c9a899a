"""Refuses settings of `train` that can't work, before any time is spent on them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from transformers.integrations.integration_utils import get_available_reporting_integrations

from seqloom.common.errors import InputError, require_extra
from seqloom.configuration import PRESETS

from ..tokenizer import LARGEST_VOCABULARY, SMALLEST_VOCABULARY

_EXCLUSIVE = (
    ("minutes", "epochs", "steps"),
    ("from_", "preset"),
    ("from_", "tokenizer", "vocab_size"),
)
_POSITIVE = ("a number above 0", lambda value: 0 < value < math.inf)
_COUNT = ("a whole number above 0", lambda value: isinstance(value, int) and value > 0)
_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "minutes": _POSITIVE,
    "epochs": _POSITIVE,
    "learning_rate": ("above 0 and at most 1", lambda value: 0 < value <= 1),
    "checkpoint_seconds": _POSITIVE,
    "steps": _COUNT,
    "batch_tokens": _COUNT,
    "dropout": ("at least 0 and below 1", lambda value: 0 <= value < 1),
    "seed": (f"from 0 to {2**32 - 1}", lambda value: 0 <= value < 2**32),
    "preset": (f"one of {', '.join(PRESETS)}", lambda value: value in PRESETS),
    "card_examples": ("from 0 to 100", lambda value: isinstance(value, int) and 0 <= value <= 100),
    "valid": ("one file or two", lambda value: len(value) <= 2),
    "vocab_size": (
        f"from {SMALLEST_VOCABULARY} to {LARGEST_VOCABULARY}",
        lambda value: SMALLEST_VOCABULARY <= value <= LARGEST_VOCABULARY,
    ),
}


def check_settings(settings: Mapping[str, Any]) -> None:
    for names in _EXCLUSIVE:
        given = [flag(name) for name in names if settings[name] is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} don't go together. Give one of them.")
    for name in ("lora", "source_prefix"):
        if settings[name] and settings["from_"] is None:
            raise InputError(f"{flag(name)} is for fine-tuning. Name the model with --from.")
    if settings["lora"]:
        require_extra("peft", "--lora")
    for name, (expectation, holds) in _RULES.items():
        if settings[name] is not None and not holds(settings[name]):
            raise InputError(f"{flag(name)} must be {expectation}, but is {settings[name]!r}.")
    for name in settings["report_to"]:
        if name not in (installed := get_available_reporting_integrations()):
            raise InputError(
                f"--report-to {name} is not among the installed reporters "
                f"({', '.join(installed) or 'none'}). Check the name, or install it."
            )


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")
