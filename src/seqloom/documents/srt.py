"""SubRip subtitles (.srt). Only the cues' texts change."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise

from seqloom.common.errors import InputError, Option
from seqloom.modeling.text.results import Translation
from seqloom.modeling.text.spans import Span, parse
from seqloom.modeling.text.unicode_scripts import CJK, CJK_PUNCTUATION

from .base import Document, EditableLines, Options, Place, Text

_TIME = r"\d+:\d+:\d+[,.]\d+"
# An editor may have turned the arrow into a dash.
_TIMES = re.compile(rf"\s*-?(?:\d+:\d+[\d:,.]*\s*-{{1,2}} ?>\s*-?|{_TIME}\W{{1,8}})\d+:\d+")
_LIKE_TIMES = re.compile(rf"\s*{_TIME}|(?=.*-->).*\d:\d\d[:,.]\d")
_SPEAKER = re.compile(r"(?:\s|<[^<>]*>|\{[^{}]*\})*+[-–—]")  # a leading dash marks a new speaker
_UNSPACED_BREAK = re.compile(f"(?<=[{CJK}{CJK_PUNCTUATION}])\n(?=[{CJK}{CJK_PUNCTUATION}])")
_BREAK = re.compile(f" +|(?<=[{CJK}，。！？、；：])(?=[{CJK}])")


class Subtitles(Document):
    """Subtitles, with one text for each cue or speaker. Translations get at most as many lines."""

    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self._file = EditableLines(content)
        self._places = list(_utterances(self._file.texts, name))
        self.texts = [
            Text(_unwrapped(self._file.texts[p.start : p.stop]), Place(p.start + 1))
            for p in self._places
        ]

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        changed = zip(self._places, self.texts, translations, strict=True)
        # An empty line would end the cue, so an empty translation keeps the source.
        return self._file.edited(
            {
                place: _wrapped(_in_one_line(new.text), len(place))
                for place, old, new in changed
                if new.text != old.source and new.text.strip()
            }
        ).encode()


def _utterances(lines: list[str], name: str) -> Iterator[range]:
    """Yield the lines of each text. A cue lasts until the next one, even past empty lines."""
    times = [index for index, line in enumerate(lines) if _TIMES.match(line)]
    if not times:
        raise InputError(
            "%s has no line of times, such as 00:00:01,000 --> 00:00:02,500. If it isn't "
            "subtitles, give %s.",
            *(name, Option("format", "text")),
        )
    for index, line in enumerate(lines):
        if _LIKE_TIMES.match(line) and not _TIMES.match(line):
            raise InputError(
                f"{name}, line {index + 1} has times that can't be read. Correct them."
            )
    for time, following in pairwise([*times, len(lines)]):
        texts = [index for index in range(time + 1, following) if lines[index].strip()]
        if following < len(lines) and texts and lines[texts[-1]].strip("\ufeff \t").isdecimal():
            texts.pop()  # the next cue's number
        starts = [
            n
            for n, index in enumerate(texts)
            if n == 0 or texts[n - 1] != index - 1 or _SPEAKER.match(lines[index])
        ]
        for first, end in pairwise([*starts, len(texts)]):
            yield range(texts[first], texts[end - 1] + 1)


def _unwrapped(lines: list[str]) -> str:
    text = "\n".join(map(str.strip, lines)) if len(lines) > 1 else lines[0]
    # Many files close a style at the end of each line, and open it again on the next.
    text = re.sub(r"</([ibu])>\n<\1>", "\n", text)
    return _UNSPACED_BREAK.sub("", text).replace("\n", " ")


def _in_one_line(text: str) -> str:
    """A memory's translation may have line breaks, and an empty line would end the cue."""
    return _unwrapped([line for line in re.split(r"[\r\n]", text) if line.strip()])


def _wrapped(text: str, count: int) -> list[str]:
    """Wrap into up to `count` lines of similar length, between words and never inside a tag."""
    plain = "".join("_" * len(p.source) if isinstance(p, Span) else p for p in parse(text))
    breaks = [
        gap.span() for gap in _BREAK.finditer(plain) if gap.start() > 0 and gap.end() < len(text)
    ]
    middles = (len(text) * line / count for line in range(1, count if breaks else 1))
    chosen = sorted({_nearest(breaks, middle) for middle in middles})
    gaps = [(0, 0), *chosen, (len(text), len(text))]
    return [text[start:end] for (_, start), (end, _) in pairwise(gaps)]


def _nearest(breaks: list[tuple[int, int]], place: float) -> tuple[int, int]:
    after = bisect(breaks, place, key=lambda gap: gap[0])
    return min(breaks[max(0, after - 1) : after + 1], key=lambda gap: abs(gap[0] - place))
