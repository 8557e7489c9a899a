"""Encodes a text as it is, without splitting or placeholders, for `score` and `attention`."""

from collections.abc import Callable
from typing import Any

from seqloom.common.errors import InputError
from seqloom.modeling.text.tokens import BadText, LanguagePair, Tokens, check_length, check_unicode


def encode_source(
    tokens: Tokens, text: str, config: Any, languages: LanguagePair, limit: int, place: str
) -> list[int]:
    """`place` names the text in an error."""
    prefix = config.source_prefix if languages.prefix is None else languages.prefix
    ids = _checked(lambda: tokens.encode([prefix + text])[0], text, limit, place)
    return tokens.in_language(ids, languages)


def encode_target(
    tokens: Tokens, text: str, languages: LanguagePair, limit: int, place: str
) -> list[int]:
    ids = _checked(lambda: tokens.encode_target(text), text, limit, place)
    if languages.target_token is None:
        return ids
    saved = {*tokens.encode_target("")} - {tokens.end_id}
    return [languages.target_token if id in saved else id for id in ids]


def _checked(encode: Callable[[], list[int]], text: str, limit: int, place: str) -> list[int]:
    if not isinstance(text, str):
        raise TypeError(f"{place} must be a string, but is {text!r:.60}.")
    try:
        check_unicode(text)
        check_length(ids := encode(), limit)
    except BadText as error:
        raise InputError(error.describe(place)) from None
    return ids
