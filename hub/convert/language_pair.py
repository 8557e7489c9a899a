"""Sets the language pair of a multilingual model, either in its files or for one call."""

import logging
import re
from collections.abc import Collection
from typing import Any

from seqloom.common.errors import InputError, Message, Option
from seqloom.common.languages import language_code, language_name, standard_subtags
from seqloom.modeling.text.tokens import LanguagePair

from ..card.metadata import CardMetadata

logger = logging.getLogger(__name__)

_NLLB_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")
_T5_PREFIX = re.compile(r"translate (.+) to (.+): ")
_T5_PAIRS = (("en", "de"), ("en", "fr"), ("en", "ro"))  # those that the published T5 learnt


class Languages:
    """Finds the tokens or the prefix for a call's languages. It changes no model or tokenizer.

    `recorded` is the pair that the model was made for, for a config that doesn't name it.
    """

    def __init__(self, model: Any, tokenizer: Any, recorded: tuple[str | None, str | None]) -> None:
        config, tokens = model.config, _language_tokens(model, tokenizer)
        self._ids = {code: tokenizer.convert_tokens_to_ids(tokens[code]) for code in tokens}
        self._marian_targets = _marian_targets(model, tokenizer)
        named = _T5_PREFIX.fullmatch(config.source_prefix)
        self._is_t5 = config.converted_from == "t5" and bool(named or not config.source_prefix)
        in_prefix = [language_code(name) for name in named.groups()] if named else (None, None)
        self._source = config.source_language or recorded[0] or in_prefix[0]
        self._target = config.target_language or recorded[1] or in_prefix[1]

    def pair(self, source: str | None, target: str | None) -> LanguagePair:
        asked = CardMetadata.checked(None, source, target, None)
        source = None if asked.source_language == self._source else asked.source_language
        target = None if asked.target_language == self._target else asked.target_language
        if self._ids:  # a fine-tuned model may have another language's token saved for its own
            return LanguagePair(
                source_token=self._token(source, "source_language"),
                target_token=self._token(target, "target_language"),
            )
        if target and self._marian_targets:
            checked = _is_known(source, self._source, "source_language")
            return LanguagePair(_marian_prefix(target, self._marian_targets), checked=checked)
        is_other = _differs(source, self._source) or _differs(target, self._target)
        if self._is_t5 and is_other and (wanted := target or self._target):
            pair = [standard_subtags(tag)[0] for tag in (source or self._source or "en", wanted)]
            return LanguagePair(_t5_prefix(*pair), checked=tuple(pair) in _T5_PAIRS)
        checks = (
            _is_known(source, self._source, "source_language"),
            _is_known(target, self._target, "target_language"),
        )
        return LanguagePair(checked=all(checks))

    def _token(self, tag: str | None, option: str) -> int | None:
        return None if tag is None else self._ids[_find(tag, self._ids, option)]


def _differs(tag: str | None, own: str | None) -> bool:
    return tag is not None and (not own or standard_subtags(tag)[0] != standard_subtags(own)[0])


def _is_known(tag: str | None, own: str | None, option: str) -> bool:
    """Whether the model is known to have this language. Raises if it is known to have another."""
    if tag and own and _differs(tag, own):
        raise InputError(
            "%s is %s, but the model was made for %s. Leave it out, or use another model.",
            *(Option(option), language_name(tag), language_name(own)),
        )
    return not tag or bool(own)


def record_languages(config: Any, about: CardMetadata) -> None:
    config.source_language, config.target_language = about.source_language, about.target_language


def choose_direction(model: Any, tokenizer: Any, about: CardMetadata, prefix: str | None) -> None:
    """Set the model's language tokens or its prefix. A given `prefix` replaces the usual one."""
    source, target = about.source_language, about.target_language
    if tokens := _language_tokens(model, tokenizer):
        if target and not (source or tokenizer.tgt_lang):
            raise InputError(
                "The model also needs the language of its input. Give %s.",
                Option("source_language"),
            )
        if source:
            tokenizer.src_lang = _find(source, tokens, "source_language")
        if target:
            tokenizer.tgt_lang = _find(target, tokens, "target_language")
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


def open_choice(model: Any, tokenizer: Any, prefix: str | None) -> Message | None:
    """Name the options that the model still needs to know its target language, if any.

    An empty `prefix` means that each source already starts with its own.
    """
    if has_direction(model, tokenizer):
        return None
    if _language_tokens(model, tokenizer):
        return Message("%s and %s", Option("source_language"), Option("target_language"))
    if _marian_targets(model, tokenizer) and prefix is None:
        return Message("%s", Option("target_language"))
    return None


def report_direction(model: Any, tokenizer: Any) -> None:
    if _language_tokens(model, tokenizer) and tokenizer.tgt_lang:
        logger.info(f"The model reads {tokenizer.src_lang} and writes {tokenizer.tgt_lang}.")
    if prefix := model.config.source_prefix:
        logger.info(f"Each source gets the prefix {prefix!r}.")
    elif model.config.converted_from == "t5":
        logger.warning(
            "T5 reads its task from a prefix, and this model has none. Give %s or %s, unless "
            "your sources already start with one.",
            Option("source_prefix"),
            Option("target_language"),
        )


def _language_tokens(model: Any, tokenizer: Any) -> dict[str, str]:
    """Map each language code of an M2M100 or NLLB tokenizer to its token."""
    if not model.config.converted_from or not hasattr(tokenizer, "set_tgt_lang_special_tokens"):
        return {}
    added = {token: token for token in tokenizer.get_added_vocab() if _NLLB_CODE.fullmatch(token)}
    return getattr(tokenizer, "lang_code_to_token", added)


def _marian_targets(model: Any, tokenizer: Any) -> list[str]:
    tokens = getattr(tokenizer, "supported_language_codes", [])
    return [token[2:-2] for token in tokens] if model.config.converted_from else []


def _usual_prefix(model: Any, tokenizer: Any, source: str | None, target: str) -> str | None:
    if targets := _marian_targets(model, tokenizer):
        return _marian_prefix(target, targets)
    if model.config.converted_from == "t5" and target != (source or "en"):
        return _t5_prefix(source, target)
    return None


def _marian_prefix(target: str, targets: Collection[str]) -> str:
    return f">>{_find(target, targets, 'target_language')}<< "


def _t5_prefix(source: str | None, target: str) -> str:
    names = (language_name(standard_subtags(tag)[0]) for tag in (source or "en", target))
    return "translate {} to {}: ".format(*names)


def _find(tag: str, codes: Collection[str], option: str) -> str:
    """Find the model's code for a language. de, deu and deu-Latn each find de or deu_Latn."""
    wanted = standard_subtags(tag)
    found = [code for code in codes if code.lower() == tag.lower().replace("-", "_")]
    found = found or [code for code in codes if standard_subtags(code)[0] == wanted[0]]
    if len(found) > 1:
        found = [code for code in found if standard_subtags(code) == wanted] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            "%s could be %s. Give one of them.", Option(option, tag), " or ".join(sorted(found))
        )
    raise InputError(
        "%s is not among the model's languages. Give the closest of %s.",
        Option(option, tag),
        ", ".join(sorted(codes)),
    )
