"""SubRip subtitles (.srt). Only the cues' texts change."""

import re
from collections.abc import Iterator
from itertools import pairwise

from seqloom.common.errors import InputError, Option

from .base import EditableLines, Options
from .subtitles import Cue, CueFile

_TIME = r"\d+:\d+:\d+[,.]\d+"
# An editor may have turned the arrow into a dash.
_TIMES = re.compile(rf"\s*-?(?:\d+:\d+[\d:,.]*\s*-{{1,2}} ?>\s*-?|{_TIME}\W{{1,8}})\d+:\d+")
_LIKE_TIMES = re.compile(rf"\s*{_TIME}|(?=.*-->).*\d:\d\d[:,.]\d")
_TAG = re.compile(r"<(/?[A-Za-z][^<>]*+)>")


class Subtitles(CueFile):
    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        file = EditableLines(content)
        super().__init__(file, _cues(file.texts, name))

    def escape(self, text: str) -> str:
        """SubRip has no escapes, so similar characters stand in."""
        return _TAG.sub(r"‹\1›", text).replace("-->", "→").replace("{\\", "{")


def _cues(lines: list[str], name: str) -> Iterator[Cue]:
    """A cue lasts until the next one, even past empty lines."""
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
    for count, (time, following) in enumerate(pairwise([*times, len(lines)]), 1):
        texts = [index for index in range(time + 1, following) if lines[index].strip()]
        if following < len(lines) and texts and _number(lines[texts[-1]]):
            texts.pop()  # the next cue's number
        yield Cue((time and _number(lines[time - 1])) or str(count), time, texts)


def _number(line: str) -> str:
    number = line.strip("\ufeff \t")
    return number if number.isdecimal() else ""
