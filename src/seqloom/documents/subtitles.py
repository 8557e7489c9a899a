"""What SubRip and WebVTT share: only the cues' texts change, and sentences are translated whole."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from seqloom.modeling.text.results import Translation

from .base import Document, EditableLines, Place, Text
from .cue_sentences import (
    MARKUP,
    VOICE,
    Piece,
    Sentence,
    Utterance,
    find_sentences,
    shares,
    source_of,
)
from .escaping import escaped_except
from .line_breaks import shared_out, unwrapped

_SPEAKER = re.compile(r"(?:\s|<[^<>]*>|\{[^{}]*\})*+[-–—]")  # a leading dash marks a new speaker
_TIME = re.compile(r"(?<!\d)(\d++(?::\d++){1,2})(?:[,.](\d++))?")


@dataclass(frozen=True)
class Cue:
    name: str  # its number or identifier
    times: int  # the index of that line
    lines: Sequence[int]  # of its text, without the empty ones


class CueFile(Document):
    """Subtitles, with one text for each cue or speaker, or for a sentence over several cues."""

    def __init__(self, file: EditableLines, cues: Iterable[Cue]) -> None:
        self._file = file
        self._lines: list[tuple[Cue, range]] = []  # for each utterance
        self._utterances: list[Utterance] = []
        for number, cue in enumerate(cues):
            start, end = _seconds(file.texts[cue.times])
            for place in _by_speaker(cue, file.texts):
                text = _in_one_line(file.texts[place.start : place.stop])
                self._lines.append((cue, place))
                self._utterances.append(Utterance(text, number, start, end))
        self._sentences = find_sentences(self._utterances)
        self.texts = [Text(self.unescape(source_of(s)), self._place(s)) for s in self._sentences]

    def unescape(self, text: str) -> str:
        return text

    @abstractmethod
    def escape(self, text: str) -> str:
        """Write text so that a player reads no markup and no times in it."""

    def returned(self, translations: Sequence[Translation]) -> list[Translation]:
        """One for each cue or speaker, so that a program can pair them with the file's cues."""
        return [Translation(self.unescape(text)) for text in self._shared_out(translations)]

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        found = zip(self._lines, self._utterances, self._shared_out(translations), strict=True)
        edits = {
            place: shared_out(text.strip(), [1] * len(place))
            for (_, place), utterance, text in found
            if text != utterance.text
        }
        return self._file.edited(edits).encode()

    def _shared_out(self, translations: Sequence[Translation]) -> list[str]:
        """The new text of each utterance."""
        new: dict[Piece, str] = {}
        for sentence, text, translation in zip(
            self._sentences, self.texts, translations, strict=True
        ):
            # An empty line would end the cue, so an empty translation keeps the source.
            if translation.text != text.source and translation.text.strip():
                written = self._written(translation, source_of(sentence))
                new |= zip(sentence, shares(sentence, written), strict=True)
        return [
            "".join(new.get(piece, piece.text) for piece in utterance.pieces)
            for utterance in self._utterances
        ]

    def _written(self, translation: Translation, source: str) -> str:
        text = _in_one_line(translation.text.splitlines()).strip()
        allowed = MARKUP.findall(text if translation.origin == "memory" else source)
        return escaped_except(text, MARKUP, (t for t in allowed if "-->" not in t), self.escape)

    def _place(self, sentence: Sentence) -> Place:
        (first, lines), (last, _) = (self._lines[p.utterance] for p in (sentence[0], sentence[-1]))
        label = f"cue {first.name}" if first is last else f"cues {first.name} to {last.name}"
        return Place(lines.start + 1, label)


def _seconds(times: str) -> tuple[float, float]:
    """When a cue starts and ends."""
    found = [
        sum(float(number) * 60**power for power, number in enumerate(clock.split(":")[::-1]))
        + float(f"0.{fraction}0")
        for clock, fraction in _TIME.findall(times)[:2]
    ]
    return found[0], found[-1]


def _by_speaker(cue: Cue, lines: list[str]) -> Iterator[range]:
    starts = [
        number
        for number, index in enumerate(cue.lines)
        if number == 0
        or cue.lines[number - 1] != index - 1
        or _SPEAKER.match(lines[index])
        or VOICE.match(lines[index])
    ]
    for first, end in pairwise([*starts, len(cue.lines)]):
        yield range(cue.lines[first], cue.lines[end - 1] + 1)


def _in_one_line(lines: list[str]) -> str:
    if len(lines) == 1:
        return lines[0]
    # Many files close a style at the end of each line, and open it again on the next.
    text = re.sub(r"</([ibu])>\n<\1>", "\n", "\n".join(map(str.strip, lines)))
    return unwrapped(text.split("\n"))
