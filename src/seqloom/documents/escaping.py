"""Escapes a translation, except for the markup that its source had."""

import re
from collections import Counter
from collections.abc import Callable, Iterable


def escaped_except(
    text: str, markup: re.Pattern[str], allowed: Iterable[str], escape: Callable[[str], str]
) -> str:
    """Escape all but the matches of `markup` that are `allowed`, as often as they are listed."""
    left = Counter(allowed)
    parts, done = [], 0
    for found in markup.finditer(text):
        if left[found[0]]:
            left[found[0]] -= 1
            parts += [escape(text[done : found.start()]), found[0]]
            done = found.end()
    return "".join([*parts, escape(text[done:])])
