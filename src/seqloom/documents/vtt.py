"""WebVTT subtitles (.vtt). The header, notes, styles, settings and voices stay."""

import html
import logging
import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from seqloom.common.errors import InputError, Option

from .base import EditableLines, Options
from .subtitles import Cue, CueFile

logger = logging.getLogger(__name__)

_TIME = r"(?:\d++:)?\d\d?:\d\d[.,]\d++"
_TIMES = re.compile(rf"\s*+{_TIME}\s*+-->\s*+{_TIME}")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
# These stay as they are, since the model would take them for a tag or an entity.
_KEPT = r"(?:lt|gt|lrm|rlm|#0*6[02]|#x0*3[ceCE]|amp(?=;#?\w+;));"
_ENTITY = re.compile(rf"&(?!{_KEPT})#?\w{{1,32}};")
_AMPERSAND = re.compile(rf"&(?!{_KEPT})")


class WebVtt(CueFile):
    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        file = EditableLines(content)
        if not content.lstrip("\ufeff \t\r\n").startswith("WEBVTT"):
            raise InputError(
                "%s doesn't start with WEBVTT. Add that line, or give %s or %s.",
                *(name, Option("format", "srt"), Option("format", "text")),
            )
        super().__init__(file, _cues(file.texts, name))

    def unescape(self, text: str) -> str:
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)

    def escape(self, text: str) -> str:
        text = _AMPERSAND.sub("&amp;", text)
        return text.replace("<", "&lt;").replace(">", "&gt;").replace("\xa0", "&nbsp;")


def _cues(lines: list[str], name: str) -> Iterator[Cue]:
    count = 0
    for block in _blocks(lines):
        is_note = _NOT_A_CUE.match(lines[block[0]].lstrip())
        starts = [index for index in block if _TIMES.match(lines[index])]
        for index in () if is_note else block:
            if "-->" in lines[index] and not _TIMES.match(lines[index]):
                raise InputError(
                    f"{name}, line {index + 1} has times that can't be read. Write them as "
                    "00:00:01.000 --> 00:00:02.500, and an arrow in a text as --&gt;."
                )
        if not (starts or is_note):
            logger.warning(
                "%s, line %d belongs to no cue, and is not translated. Remove the empty line "
                "before it.",
                *(name, block[0] + 1),
            )
        for times, following in pairwise([*starts, block[-1] + 1]):
            count += 1
            identifier = lines[block[0]].strip() if times == block[0] + 1 and not is_note else ""
            texts = [index for index in range(times + 1, following) if lines[index].strip()]
            yield Cue(identifier[:40] or str(count), times, texts)


def _blocks(lines: list[str]) -> Iterator[list[int]]:
    """A line of spaces ends a block too, except in the place of a cue's first line of text."""

    def is_in_block(index: int) -> bool:
        return bool(lines[index].strip() or (lines[index] and _has_text_after(lines, index)))

    return (list(block) for has_text, block in groupby(range(len(lines)), is_in_block) if has_text)


def _has_text_after(lines: list[str], index: int) -> bool:
    is_first = index > 0 and _TIMES.match(lines[index - 1])
    return bool(is_first) and not any(map(_TIMES.match, lines[index + 1 : index + 3]))
