"""Shares a translation out among the texts between its source's tags, by their lengths."""

import re
from collections.abc import Iterator

from seqloom.modeling.text.unicode_scripts import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]\s*|[^\s{UNSPACED}]+\s*")


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def shared_among_tags(translation: str, sources: list[str]) -> list[str] | None:
    """Return a part of the translation for each source, or `None` if there are too few words."""
    words = _WORD.findall(re.sub("  +", " ", translation))
    lengths = [len(source) for source in sources if has_words(source)]
    if not 0 < len(lengths) <= len(words):
        return None
    shares = _shares(words, lengths)
    # A source without words keeps only its space, since the translation has its own punctuation.
    return [
        " " * source[0].isspace() + next(shares) if has_words(source) else " " * (" " in source)
        for source in sources
    ]


def _shares(words: list[str], lengths: list[int]) -> Iterator[str]:
    start, done, total = 0, 0, sum(lengths)
    for number, length in enumerate(lengths, 1):
        done += length
        latest = len(words) - (len(lengths) - number)  # each later share needs a word
        end = min(max(round(len(words) * done / total), start + 1), latest)
        yield "".join(words[start:end])
        start = end
