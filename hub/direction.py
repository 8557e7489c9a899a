"""Tells a model of many languages or tasks which one it is to do, so that the choice is saved."""

import logging
import re
from collections.abc import Collection
from typing import Any

from babel.core import get_global

from seqloom.configuration.errors import InputError

from .about import About, language_name

logger = logging.getLogger(__name__)

_NLLB_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")


def choose_direction(model: Any, tokenizer: Any, about: About, prefix: str | None) -> None:
    """Set whichever the model goes by: language tokens, or a prefix. A given `prefix` wins."""
    source, target = about.source_language, about.target_language
    if tokens := _language_tokens(model, tokenizer):
        if target and not (source or tokenizer.tgt_lang):
            raise InputError("The model must also be told what it reads. Give --source-language.")
        if source:
            tokenizer.src_lang = _find(source, tokens, "--source-language")
        if target:
            tokenizer.tgt_lang = _find(target, tokens, "--target-language")
            token_id = tokenizer.convert_tokens_to_ids(tokens[tokenizer.tgt_lang])
            model.generation_config.forced_bos_token_id = token_id
    if prefix is None and target:
        prefix = _usual_prefix(model, tokenizer, source, target)
    if prefix is not None:
        model.config.source_prefix = prefix


def has_direction(model: Any, tokenizer: Any) -> bool:
    if _language_tokens(model, tokenizer):
        return bool(tokenizer.tgt_lang) and model.generation_config.forced_bos_token_id is not None
    return bool(model.config.source_prefix)


def open_choice(model: Any, tokenizer: Any, prefix: str | None) -> str | None:
    """The flags without which the model doesn't know what to write. An empty `prefix` says that
    the sources hold their own."""
    if has_direction(model, tokenizer):
        return None
    if _language_tokens(model, tokenizer):
        return "--source-language and --target-language"
    if _marian_targets(model, tokenizer) and prefix is None:
        return "--target-language"
    return None


def report_direction(model: Any, tokenizer: Any) -> None:
    if _language_tokens(model, tokenizer) and tokenizer.tgt_lang:
        logger.info(f"The model reads {tokenizer.src_lang} and writes {tokenizer.tgt_lang}.")
    if prefix := model.config.source_prefix:
        logger.info(f"Each source gets the prefix {prefix!r}.")
    elif model.config.converted_from == "t5":
        logger.warning(
            "T5 reads its task from a prefix, and this model has none. Give --source-prefix or "
            "--target-language, unless your sources hold their own."
        )


def _language_tokens(model: Any, tokenizer: Any) -> dict[str, str]:
    """From each code that M2M100's or NLLB's tokenizer takes to its token."""
    if not model.config.converted_from or not hasattr(tokenizer, "set_tgt_lang_special_tokens"):
        return {}
    added = {token: token for token in tokenizer.get_added_vocab() if _NLLB_CODE.fullmatch(token)}
    return getattr(tokenizer, "lang_code_to_token", added)


def _marian_targets(model: Any, tokenizer: Any) -> list[str]:
    tokens = getattr(tokenizer, "supported_language_codes", [])
    return [token[2:-2] for token in tokens] if model.config.converted_from else []


def _usual_prefix(model: Any, tokenizer: Any, source: str | None, target: str) -> str | None:
    if targets := _marian_targets(model, tokenizer):
        return f">>{_find(target, targets, '--target-language')}<< "
    if model.config.converted_from == "t5" and target != (source or "en"):
        names = (language_name(_parts(tag)[0]) for tag in (source or "en", target))
        return "translate {} to {}: ".format(*names)
    return None


def _find(tag: str, codes: Collection[str], flag: str) -> str:
    """The model's code for a language: de, deu and deu-Latn each find de or deu_Latn."""
    wanted = _parts(tag)
    found = [code for code in codes if code.lower() == tag.lower().replace("-", "_")]
    found = found or [code for code in codes if _parts(code)[0] == wanted[0]]
    if len(found) > 1:
        found = [code for code in found if _parts(code) == wanted] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{flag} {tag} could be {' or '.join(sorted(found))}. Give one of them.")
    raise InputError(
        f"{flag} {tag} is not among the model's languages. Give the closest of "
        f"{', '.join(sorted(codes))}."
    )


def _parts(code: str) -> list[str]:
    """The language by its shortest code, then the script or region."""
    language, *rest = re.split("[-_]", code.lower())
    alias: str = get_global("language_aliases").get(language, language)
    return [alias.partition("_")[0], *rest]
