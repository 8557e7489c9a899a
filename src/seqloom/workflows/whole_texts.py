"""Encodes a text as it is, without splitting or placeholders, for `score` and `attention`."""

from collections.abc import Callable

from seqloom.common.errors import InputError
from seqloom.modeling.text.tokens import BadText, Tokens, check_length, check_unicode


def encode_source(tokens: Tokens, text: str, prefix: str, limit: int, place: str) -> list[int]:
    """`place` names the text in an error."""
    return _checked(lambda: tokens.encode([prefix + text])[0], text, limit, place)


def encode_target(tokens: Tokens, text: str, limit: int, place: str) -> list[int]:
    return _checked(lambda: tokens.encode_target(text), text, limit, place)


def _checked(encode: Callable[[], list[int]], text: str, limit: int, place: str) -> list[int]:
    if not isinstance(text, str):
        raise TypeError(f"{place} must be a string, but is {text!r:.60}.")
    try:
        check_unicode(text)
        check_length(ids := encode(), limit)
    except BadText as error:
        raise InputError(error.describe(place)) from None
    return ids
