"""What the user fixes in advance: a glossary's terms, and patterns of text to keep."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from .unicode_scripts import is_word_edge

Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]

_AS_TYPED = str.maketrans("\xa0\u202f’\u2011", "  '-")  # typographic forms to plain ones
_EXTRA_SPACE = re.compile("(?<= ) ")


class Glossary:
    """A term matches whole words, the longest first. One in lower case also matches capitals."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        if not isinstance(terms, Mapping):
            raise TypeError(f"glossary must be a dict of terms, but is {terms!r:.60}.")
        for entry in terms.items():
            if not all(isinstance(side, str) and side.strip() for side in entry):
                raise ValueError(f"The glossary's entry {entry!r:.80} must be two texts.")
        self._terms = {
            unicodedata.normalize(form, _plain(term.strip())): given.strip()
            for term, given in terms.items()
            for form in ("NFC", "NFD")
        }
        lengths = defaultdict(set)
        for term in self._terms:
            lengths[term[0].lower()].add(len(term))
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start and the end of each term, and what it is to become."""
        extra = {found.start() for found in _EXTRA_SPACE.finditer(text.translate(_AS_TYPED))}
        places = [place for place in range(len(text)) if place not in extra]
        text, end = _plain(text), 0
        for start, first in enumerate(text):
            if start >= end and is_word_edge(text, start):
                for length in self._lengths.get(first.lower(), ()):
                    if given := self._given(text, start, start + length):
                        end = start + length
                        yield places[start], places[end - 1] + 1, given
                        break

    def _given(self, text: str, start: int, end: int) -> str | None:
        found = text[start:end]
        given = self._terms.get(found) or self._terms.get(found.lower())
        return given if given and end <= len(text) and is_word_edge(text, end) else None


def compile_patterns(keep: Patterns | None) -> list[re.Pattern[str]]:
    """A user's regular expressions for text that must stay as it is."""
    patterns = []
    for pattern in [keep] if isinstance(keep, str | re.Pattern) else keep or ():
        try:
            patterns.append(re.compile(pattern))
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}.") from None
    return patterns


def _plain(text: str) -> str:
    return _EXTRA_SPACE.sub("", text.translate(_AS_TYPED))
