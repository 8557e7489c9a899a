"""The options of a training run, and the checks that reject bad ones before any work starts."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from transformers import PreTrainedTokenizerBase
from transformers.integrations.integration_utils import get_available_reporting_integrations

from seqloom.common.errors import InputError, Message, Option, require_extra
from seqloom.common.files import StrPath
from seqloom.configuration import PRESETS
from seqloom.corpus.by_direction import ColumnPair, Columns, column_pairs
from seqloom.corpus.formats.registry import Corpus
from seqloom.corpus.read import check_column_choice

from ..tokenizer import MAX_VOCAB_SIZE, MIN_VOCAB_SIZE
from .config_fields import check_fields, configured

# A resumed run must have the same values for these. The names are keys in its checkpoints.
_FIXED_ON_RESUME = (
    *("preset", "vocab_size", "minutes", "epochs", "steps"),
    *("batch_tokens", "learning_rate", "dropout", "seed", "source_prefix", "split_sentences"),
    *("normalize", "related_language"),
)
_MUTUALLY_EXCLUSIVE = (
    ("minutes", "epochs", "steps"),
    ("from_", "preset"),
    ("from_", "tokenizer", "vocab_size"),
)
# Fields of the config that an option sets too.
_OWN_OPTIONS = {"text_rules": "normalize"} | {
    name: name for name in ("dropout", "source_prefix", "split_sentences")
}
_POSITIVE = ("a number above 0", lambda value: 0 < value < math.inf)
_COUNT = ("a whole number above 0", lambda value: isinstance(value, int) and value > 0)
_ALLOWED_VALUES: dict[str, tuple[str, Callable[[Any], bool]]] = {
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
        f"from {MIN_VOCAB_SIZE} to {MAX_VOCAB_SIZE}",
        lambda value: MIN_VOCAB_SIZE <= value <= MAX_VOCAB_SIZE,
    ),
}


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The arguments of `seqloom.train`, which documents them. Bad ones raise `InputError`.

    `files` holds `file` and `target_file`. `None` lets seqloom choose the value.
    """

    files: list[Corpus]
    output: Path
    valid: list[Corpus]
    add: list[list[Corpus]] = field(default_factory=list)
    word_list: Corpus | Sequence[Corpus] | None = None
    monolingual: StrPath | None = None
    both_directions: bool = False
    auxiliary: bool = False
    # How to read the files
    source: Columns = None
    target: Columns = None
    encoding: str | None = None
    subset: str | None = None
    split: str | None = None
    # The model
    preset: str | None = None
    config: Mapping[str, Any] | None = None
    from_: StrPath | None = None
    lora: bool = False
    with_memory: bool = False
    source_prefix: str | None = None
    related_language: str | None = None
    split_sentences: bool | None = None
    normalize: bool | None = None
    tokenizer: StrPath | PreTrainedTokenizerBase | None = None
    vocab_size: int | None = None
    # The budget and the hyperparameters
    minutes: float | None = None
    epochs: float | None = None
    steps: int | None = None
    batch_tokens: int | None = None
    learning_rate: float | None = None
    dropout: float | None = None
    seed: int = 0
    device: str | None = None
    # Checkpoints and logs
    resume: bool = False
    checkpoint_seconds: float = 120
    report_to: tuple[str, ...] = ()
    # The model card
    task: str | None = None
    source_language: str | None = None
    target_language: str | None = None
    license: str | None = None
    card_examples: int = 0

    def __post_init__(self) -> None:
        check_column_choice(self.columns()[0], self.files, self.valid, *self.add)
        self._check_combinations()
        self._check_values()
        if self.config is not None:
            self._check_config(self.config)

    def columns(self) -> list[ColumnPair]:
        """Return the source column and the target column of each direction that is asked for."""
        return column_pairs(self.source, self.target)

    def with_fields_as_options(self) -> Self:
        """A field that has an option acts as that option: a given dropout doesn't rise, say."""
        fields = self.config or {}
        names = ["dropout", "source_prefix"] if self.from_ else ["dropout"]
        return replace(self, **{name: fields[name] for name in names if name in fields})

    def reading(self) -> dict[str, Any]:
        """Return the options for `read_pairs`, with the columns of the first direction."""
        source, target = self.columns()[0]
        others = {name: getattr(self, name) for name in ("encoding", "subset", "split")}
        return {"source": source, "target": target} | others

    def fixed_on_resume(self) -> dict[str, Any]:
        """Return the options that may not change when the run is resumed."""
        values = {name: getattr(self, name) for name in _FIXED_ON_RESUME}
        # Off is stored as `None`, since runs of earlier releases lack these keys.
        switches = ("lora", "with_memory", "both_directions", "auxiliary")
        values |= {name: getattr(self, name) or None for name in switches}
        return values | {"config": dict(self.config) if self.config else None}

    def _check_combinations(self) -> None:
        for names in _MUTUALLY_EXCLUSIVE:
            given = [Option(name) for name in names if getattr(self, name) is not None]
            if len(given) > 1:
                raise InputError(
                    "%s don't go together. Give one of them.", Message.joined(" and ", given)
                )
        for name in ("lora", "source_prefix", "related_language"):
            if getattr(self, name) and self.from_ is None:
                raise InputError(
                    "%s is for fine-tuning. Name the model with %s.", Option(name), Option("from_")
                )
        uses_memory = self.with_memory or (self.config or {}).get("match_threshold") is not None
        for name, is_given in (("from_", self.from_), ("with_memory", uses_memory)):
            if self.monolingual is not None and is_given:
                raise InputError(
                    "%s trains a new model to back-translate, so it doesn't go with %s. Give one "
                    "of them.",
                    *(Option("monolingual"), Option(name)),
                )
        if self.lora:
            require_extra("peft", Option("lora"))

    def _check_config(self, fields: Mapping[str, Any]) -> None:
        check_fields(fields, is_fine_tuning=self.from_ is not None)
        configured({**PRESETS[self.preset or "mini"], **fields})
        for field_name, name in _OWN_OPTIONS.items():
            if field_name in fields and getattr(self, name) not in (None, fields[field_name]):
                raise InputError(
                    "%s and %s both set %s. Give one of them.",
                    *(Option(name), Option("config"), field_name),
                )

    def _check_values(self) -> None:
        for name, (expected, is_allowed) in _ALLOWED_VALUES.items():
            value = getattr(self, name)
            if value is not None and not is_allowed(value):
                raise InputError("%s must be %s, but is %r.", Option(name), expected, value)
        for name in self.report_to:
            if name not in (installed := get_available_reporting_integrations()):
                raise InputError(
                    "%s is not among the installed reporters (%s). Check the name, or install it.",
                    Option("report_to", name),
                    ", ".join(installed) or "none",
                )
