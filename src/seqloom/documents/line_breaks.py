"""Joins lines into one, and breaks a text into lines between its words."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import accumulate

from seqloom.modeling.text.sentences import sentence_gaps
from seqloom.modeling.text.spans import Span, parse
from seqloom.modeling.text.unicode_scripts import CJK, CJK_PUNCTUATION

Gap = tuple[int, int]  # where a line ends, and where the next one starts

_UNSPACED_BREAK = re.compile(
    rf"(?<=[{CJK}{CJK_PUNCTUATION}])\n(?=[{CJK}{CJK_PUNCTUATION}])|(?<=\w-)\n(?=\w)"
)
_BREAK = re.compile(f" +|(?<=[{CJK}，。！？、；：])(?=[{CJK}])")
_COMMAS = ",;:.!?…，。！？、；：،"
_COMMA_BONUS = 6  # a break moves by up to this many characters to follow punctuation


def unwrapped(lines: Iterable[str]) -> str:
    """Join lines by a space, but by nothing in Chinese and Japanese or after a hyphen."""
    return _UNSPACED_BREAK.sub("", "\n".join(filter(None, map(str.strip, lines)))).replace(
        "\n", " "
    )


def ends_sentence(line: str, following: str) -> bool:
    """Whether the sentence splitter cuts between these two."""
    end = line.rstrip()[-40:]
    return any(gap[0] == len(end) for gap in sentence_gaps(f"{end} {following.lstrip()[:40]}"))


def display_width(text: str) -> int:
    """The columns that a terminal gives to a text."""
    text = text.expandtabs()
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def word_gaps(text: str) -> list[Gap]:
    """Where a text may break: between words, and never inside a tag or a placeholder."""
    plain = "".join("_" * len(p.source) if isinstance(p, Span) else p for p in parse(text))
    return [gap.span() for gap in _BREAK.finditer(plain) if gap.start() and gap.end() < len(text)]


def wrapped(text: str, width: int, first_column: int = 0, column: int = 0) -> list[str]:
    """Fill lines up to `width`. The first starts at `first_column`, and the others at `column`."""
    chosen: list[Gap] = []
    previous, used = (0, 0), first_column
    for gap in [*word_gaps(text), (len(text), len(text))]:
        used += display_width(text[previous[0] : gap[0]])
        if used > width and previous[0]:
            chosen.append(previous)
            used = column + display_width(text[previous[1] : gap[0]])
        previous = gap
    return cut(text, chosen)


def shared_out(text: str, weights: Sequence[int]) -> list[str]:
    """Cut a text into a piece for each weight, in proportion. Too few words give fewer pieces."""
    gaps, total = word_gaps(text), sum(weights)
    ends = [len(text) * weight / total for weight in accumulate(weights[:-1])][: len(gaps)]
    chosen, first = [], 0
    for number, end in enumerate(ends, 1):
        stop = len(gaps) - (len(ends) - number)  # each later piece needs a word
        after = bisect(gaps, end, first, stop, key=lambda gap: gap[0])
        best = min(
            range(max(first, after - 2), min(stop, after + 2)),
            key=lambda n: abs(gaps[n][0] - end) - _COMMA_BONUS * (text[gaps[n][0] - 1] in _COMMAS),
        )
        chosen.append(gaps[best])
        first = best + 1
    return cut(text, chosen)


def cut(text: str, gaps: Sequence[Gap]) -> list[str]:
    starts, ends = [0, *(gap[1] for gap in gaps)], [*(gap[0] for gap in gaps), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]
