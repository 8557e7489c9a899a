"""Finds the prefix or the tokens that choose a direction, by the model's own language codes."""

import re
from collections.abc import Mapping
from typing import Any

from .tokens import LanguagePair

T5_PREFIX = re.compile(r"translate (.+) to (.+): ")
T5_NAMES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}  # those it learnt
_LANGUAGE_TOKEN = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|__\S+__")  # NLLB's or M2M100's


def pair_of(direction: Mapping[str, Any]) -> LanguagePair:
    """`direction` is an entry of `config.directions`."""
    given = {name: direction.get(name) for name in ("prefix", "source_token", "target_token")}
    return LanguagePair(**given, statistics=direction["target"])  # type: ignore[arg-type]


def listed_pairs(config: Any, source: str | None, target: str | None) -> list[LanguagePair]:
    """The different ways in which `config.directions` translates between these languages."""
    listed = getattr(config, "directions", None) or []
    found = [d for d in listed if source in (None, d["source"]) and target in (None, d["target"])]
    return list(dict.fromkeys(map(pair_of, found if target else found[:1])))


def language_ids(config: Any, tokenizer: Any) -> dict[str, int]:
    """The id of each language code of an M2M100 or NLLB tokenizer."""
    if not config.converted_from or not hasattr(tokenizer, "tgt_lang"):
        return {}
    added = tokenizer.get_added_vocab() | getattr(tokenizer, "lang_token_to_id", {})
    return {token.strip("_"): added[token] for token in added if _LANGUAGE_TOKEN.fullmatch(token)}


def choose_pair(config: Any, tokenizer: Any, source: Any, target: Any) -> LanguagePair | None:
    """For the pipeline's `src_lang` and `tgt_lang`. A model of one direction ignores them."""
    if found := listed_pairs(config, source, target):
        if found[1:]:
            raise ValueError(f"The model writes {target} from several languages. Give src_lang.")
        return found[0]
    if source in (None, config.source_language, getattr(tokenizer, "src_lang", None)):
        source = None
    if target in (None, config.target_language, getattr(tokenizer, "tgt_lang", None)):
        target = None
    if (source or target) and (ids := language_ids(config, tokenizer)):
        return LanguagePair(None, _chosen(source, ids), _chosen(target, ids), statistics=None)
    if target and (tags := getattr(tokenizer, "supported_language_codes", None)):  # Marian
        return LanguagePair(_chosen(target, {t[2:-2]: f"{t} " for t in tags}), statistics=None)
    task = T5_PREFIX.fullmatch(config.source_prefix or "translate English to ?: ")
    if config.converted_from == "t5" and task and (target or (source and config.source_prefix)):
        names = _chosen(source, T5_NAMES) or task[1], _chosen(target, T5_NAMES) or task[2]
        other = LanguagePair("translate {} to {}: ".format(*names), statistics=None)
        return other if other.prefix != config.source_prefix else None
    if listed := ["{source} to {target}".format_map(each) for each in config.directions or []]:
        raise ValueError(f"src_lang and tgt_lang must name one of these: {', '.join(listed)}.")
    return None


def _chosen(code: str | None, values: Mapping[str, Any]) -> Any:
    if code is not None and code not in values:
        raise ValueError(f"The model has no {code!r}. Choose among {', '.join(sorted(values))}.")
    return code and values[code]
