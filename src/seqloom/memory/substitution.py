"""Reuses a translation for a source that differs only in its placeholders or numbers."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from babel import Locale, UnknownLocaleError

from seqloom.modeling.text.spans import Kind, Span, parse
from seqloom.modeling.text.unicode_scripts import UNSPACED, WORD

_MAY_HAVE_VALUES = re.compile(r"[0-9%{$]")
# A variable of a program. ICU's {n, plural, ...} has text to translate, so it is none.
_PLACEHOLDER = re.compile(r"%[^%{].*|\$\w+|[$#%]?\{{1,2} ?[\w.$:!-]* ?\}{1,2}")
_LETTER_OR_DIGIT = rf"[^\W{UNSPACED}]"
_NUMBER = re.compile(rf"(?<!{_LETTER_OR_DIGIT})[0-9]++(?:[.,:][0-9]++)*+(?!{_LETTER_OR_DIGIT})")
_QUANTITY = re.compile(r"[0-9]{1,15}(?:\.[0-9]{1,6})?")


@dataclass(frozen=True)
class _Value:
    """A placeholder or a number."""

    text: str
    shape: str  # what another value must share to take its place
    is_positional: bool = False


def template(text: str) -> str | None:
    """The text with its values blanked out, or `None` if it has no value or no word."""
    if not _MAY_HAVE_VALUES.search(text):
        return None
    parts = list(_parts(text))
    blanked = "".join(part if isinstance(part, str) else part.shape for part in parts)
    return blanked if blanked != text and WORD.search(blanked) else None


def substituted(text: str, source: str, target: str, language: str | None) -> str | None:
    """Put the values of `text` into the translation of `source`, which has the same template.

    Return `None` if the result could be wrong. `language` is that of `target`.
    """
    old, new, written = _values(source), _values(text), _values(target)
    replacements = dict(zip(old, new, strict=True))
    if [replacements[value] for value in old] != new:  # which "2" of "2 of 2" is which?
        return None
    for before, after in replacements.items():
        if before != after and (
            written.count(before) != old.count(before)  # it is spelt out, converted or repeated
            or _plural_form(before.text, language) != _plural_form(after.text, language)
        ):
            return None
    # A program fills these in by their order, so the translation must have the source's.
    positional = [value for value in old if replacements[value].is_positional]
    if positional != [value for value in written if value in positional]:
        return None
    return "".join(
        part if isinstance(part, str) else replacements.get(part, part).text
        for part in _parts(target)
    )


def _parts(text: str) -> Iterator[str | _Value]:
    for part in parse(text):
        if isinstance(part, Span):
            is_value = part.kind is Kind.WORD and _PLACEHOLDER.fullmatch(part.source)
            yield _Value(part.source, "\ufdee", part.is_positional) if is_value else part.source
            continue
        done = 0
        for number in _NUMBER.finditer(part):
            yield part[done : number.start()]
            # "3" can't become "2.5", because the translation may need "2,5".
            yield _Value(number[0], re.sub("[0-9]+", "\ufdef", number[0]))
            done = number.end()
        yield part[done:]


def _values(text: str) -> list[_Value]:
    return [part for part in _parts(text) if isinstance(part, _Value)]


def _plural_form(value: str, language: str | None) -> str | None:
    """Such as "few". The words around a number change with it: 2 pliki, but 5 plików."""
    return _plural_rule(language)(Decimal(value)) if _QUANTITY.fullmatch(value) else None


@cache
def _plural_rule(language: str | None) -> Callable[[Decimal], str]:
    """CLDR's rule, or that of English for a language that is unknown."""
    try:
        return Locale.parse((language or "en").partition("-")[0]).plural_form
    except (UnknownLocaleError, ValueError):
        return Locale("en").plural_form
