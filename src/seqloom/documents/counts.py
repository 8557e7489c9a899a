"""Shows the model a number in the place of a count's variable: "27 files" for "%d files".

A model that doesn't know the variable for a number takes it for a name, and writes "%d-Dateien".
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from seqloom.modeling.text.results import Translation
from seqloom.modeling.text.spans import Span, parse, source_of, spans_of

from .base import Text

_SINGULAR, _PLURAL = "1", "27"
_INTEGER = re.compile(r"%(?:\d++\$|\(\w++\))?(?:ll?|z)?[diu]")
_NAMED = re.compile(r"[%$]?\{\{? ?(\w++) ?\}\}?|%\((\w++)\)s")
_COUNT_NAME = re.compile(r"n|num|count|\w+(?:_count|Count)")


class _Numbered(NamedTuple):
    text: Text  # with the number
    number: str
    variable: str


def with_numbers_for_counts(
    translate: Callable[[Sequence[Text]], list[Translation]], texts: Sequence[Text]
) -> list[Translation]:
    """Translate a text that has a count in both forms. The number wins where they differ at it."""
    numbered = {index: found for index, text in enumerate(texts) if (found := _numbered(text))}
    results = translate([*texts, *(each.text for each in numbered.values())])
    for (index, each), result in zip(numbered.items(), results[len(texts) :], strict=True):
        plain = results[index]
        uses_memory = plain.origin == "memory" or plain.match or result.origin == "memory"
        if uses_memory or len(result.warnings) > len(plain.warnings):
            continue
        new = _with_variable(result, each)
        if new and _word_after(each.variable, new) != _word_after(each.variable, plain):
            results[index] = new
    return results[: len(texts)]


def _numbered(text: Text) -> _Numbered | None:
    """Only for a text with one count, before a word, and no number that could be confused."""
    parts = parse(text.source)
    counts = [span for span in spans_of(parts) if _is_count(span, text)]
    if len(counts) != 1:
        return None
    count, at = counts[0], parts.index(counts[0])
    before, after = source_of(parts[:at]), source_of(parts[at + 1 :])
    has_digits = any(isinstance(part, str) and re.search(r"\d", part) for part in parts)
    # The translation might change the order of %d and %s.
    has_order = count.is_positional and sum(span.is_positional for span in spans_of(parts)) > 1
    if has_digits or has_order or before[-1:].isalnum() or not re.match(r" [^\W\d_]", after):
        return None
    number = _SINGULAR if text.is_singular else _PLURAL
    return _Numbered(replace(text, source=before + number + after), number, count.source)


def _is_count(span: Span, text: Text) -> bool:
    if named := _NAMED.fullmatch(span.source):
        name = named[1] or named[2]
        return name in text.counts or _COUNT_NAME.fullmatch(name) is not None
    return _INTEGER.fullmatch(span.source) is not None


def _word_after(variable: str, result: Translation) -> list[str]:
    return re.findall(rf"{re.escape(variable)}(\W*\w*)", result.text)


def _with_variable(result: Translation, numbered: _Numbered) -> Translation | None:
    """Return `None` unless the number is there once, and no other. It may have become a word."""
    parts = parse(result.text)
    words = (part for part in parts if isinstance(part, str))
    if [number for part in words for number in re.findall(r"\d+", part)] != [numbered.number]:
        return None
    text = source_of(
        [p.replace(numbered.number, numbered.variable) if isinstance(p, str) else p for p in parts]
    )
    # As in "%dmal", a letter after the variable could change what it means.
    is_intact = numbered.variable in (span.source for span in spans_of(parse(text)))
    return replace(result, text=text, ids=[], match=None) if is_intact else None
