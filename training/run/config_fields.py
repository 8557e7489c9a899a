"""The fields of the model's config that a user sets for a run: parsing them, and checking them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from transformers import PreTrainedConfig

from seqloom.common.errors import InputError, Message, Option
from seqloom.configuration import SeqloomConfig

# They say how text is given to the model. The corpus decides those that the user doesn't set.
TEXT_FIELDS = ("source_prefix", "split_sentences", "placeholders", "translatable", "text_rules")
# A trained model's weights keep their meaning if these change.
_FREE_OF_WEIGHTS = (
    *("dropout", "embedding_dropout", "attention_dropout", "activation_dropout"),
    *("max_position_embeddings", "match_threshold", "search_beams", *TEXT_FIELDS),
)
_BY_TOKENIZER = Message("the tokenizer fixes it. Leave it out, or give %s", Option("tokenizer"))
_FIXED = {
    "vocab_size": Message("the tokenizer fixes it. Give %s", Option("vocab_size")),
    **dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), _BY_TOKENIZER),
    "decoder_start_token_id": _BY_TOKENIZER,
    "source_language": Message("it has its own option. Give %s", Option("source_language")),
    "target_language": Message("it has its own option. Give %s", Option("target_language")),
    "directions": Message("the corpora fix it. Leave it out"),
    "calibration": Message("it is fitted on the validation pairs. Leave it out"),
    "converted_from": Message("only a conversion sets it. Leave it out"),
    "is_encoder_decoder": Message("the model always is one. Leave it out"),
}
_INHERITED = {field.name for field in fields(PreTrainedConfig)} - {"tie_word_embeddings"}
_SETTABLE = [f.name for f in fields(SeqloomConfig) if f.name not in {*_INHERITED, *_FIXED}]
_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_fields(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn texts such as "positions=rotary" and "d_model=256" into fields and their values."""
    found: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(
                "%s takes FIELD=VALUE, such as positions=rotary, but is %r.",
                *(Option("config"), assignment),
            )
        name = name.strip().replace("-", "_")
        value = text if name == "source_prefix" else _value(name, text.strip())
        if found.setdefault(name, value) != value:
            raise InputError(
                "%s sets %s twice, to %r and %r. Set it once.",
                *(Option("config"), name, found[name], value),
            )
    return found


def _value(name: str, text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for parse in (json.loads, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return text.replace(",", " ").split() if name == "text_rules" else text


def check_fields(given: Mapping[str, Any], is_fine_tuning: bool) -> None:
    """Refuse the fields that this run can't set. Their values are checked by `configured`."""
    if not isinstance(given, Mapping):
        raise TypeError(f"config must be a dict of fields and values, but is {given!r:.60}.")
    for name in given:
        if name in _FIXED:
            raise InputError("%s can't set %s: %s.", Option("config"), name, _FIXED[name])
        if name not in _SETTABLE:
            alias = SeqloomConfig.attribute_map.get(name)
            close = [alias] if alias else get_close_matches(str(name), _SETTABLE)
            raise InputError(
                "%s: the model has no field %r. Choose among %s.",
                *(Option("config"), name, ", ".join(close or _SETTABLE)),
            )
        if is_fine_tuning and name not in _FREE_OF_WEIGHTS:
            raise InputError(
                "%s can't set %s with %s, whose weights depend on it. Leave it out, or train a new "
                "model.",
                *(Option("config"), name, Option("from_")),
            )


def configured(settings: Mapping[str, Any]) -> SeqloomConfig:
    try:
        return SeqloomConfig(**settings)
    except ValueError as error:
        raise InputError("%s: %s", Option("config"), error) from error
