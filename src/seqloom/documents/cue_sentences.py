"""Joins a sentence that runs over several cues, and shares its translation out again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from seqloom.modeling.text.sentences import sentence_gaps
from seqloom.modeling.text.unicode_scripts import split_words

from .line_breaks import ends_sentence, shared_out, unwrapped

MARKUP = re.compile(r"<[^<>]*+>|\{\\[^{}]*+\}")
VOICE = re.compile(r"<v[ .][^<>]*+>")
TIMESTAMP = re.compile(r"(<\d[\d:.]*+>)")  # within a cue, as in karaoke

_LONGEST_PAUSE, _LONGEST_OVERLAP = 2.0, 0.5  # seconds between two cues of a sentence
_LONGEST_SENTENCE = 250  # characters, for subtitles without punctuation
_MOST_STYLES = 8  # that are open at once
_LEAST_PUNCTUATED = 1 / 3  # of the cues

_TAG = re.compile(r"<(/?)([A-Za-z]++)[^<>]*+>")
_TOKEN = re.compile(rf"{MARKUP.pattern}|\.\.\.|.", re.DOTALL)
_ELLIPSES = ("...", "…")
_STOP = re.compile(r"[.!?…。！？।؟۔։።][\"'”’»«“」』]*\Z")
_OWN_START = re.compile(r"[-–—\[(♪♫#]|>>|&gt;&gt;|[A-Z][A-Z .]{1,20}:")  # a speaker, or a sound
_OWN_END = "-–—])♪♫#"


@dataclass(eq=False)
class Piece:
    """The words of one sentence in one cue, or the markup and the spaces around them."""

    text: str
    utterance: int


@dataclass
class Utterance:
    """What one speaker says in one cue."""

    text: str
    cue: int
    start: float
    end: float
    pieces: list[Piece] = field(default_factory=list)  # joined, they are `text`


Sentence = list[Piece]


class _Spelling:
    """How a file marks its sentences."""

    def __init__(self, texts: list[str]) -> None:
        stops = sum(bool(_STOP.search(text[-8:])) for text in texts)
        self._is_punctuated = stops >= _LEAST_PUNCTUATED * len(texts)
        self._words = {word for text in texts for word in split_words(text)}

    def starts_sentence(self, text: str) -> bool:
        """After a cue without a stop. A word that is also written in lower case is no name."""
        word = split_words(text)[0]
        is_capitalized = word.istitle() and word.lower() in self._words
        return not word.islower() and (is_capitalized or not self._is_punctuated)


def find_sentences(utterances: Sequence[Utterance]) -> list[Sentence]:
    """Cut the utterances into pieces, and group those that are translated together."""
    spelling = _Spelling([_plain(each.text) for each in utterances])
    joins = [False, *(_runs_on(*pair, spelling) for pair in pairwise(utterances)), False]
    sentences: list[Sentence] = []
    for index, utterance in enumerate(utterances):
        is_joined, runs_on = joins[index : index + 2]
        is_whole = not (is_joined or runs_on or TIMESTAMP.search(utterance.text))
        chunks = _whole(utterance.text) if is_whole else _chunks(utterance.text, runs_on)
        for head, words, tail in chunks:
            piece = Piece(words, index)
            utterance.pieces += [Piece(head, index), piece, Piece(tail, index)]
            if not words:
                continue
            if is_joined and sentences and _goes_on(sentences[-1], words):
                sentences[-1].append(piece)
            else:
                sentences.append([piece])
            is_joined = True
    return sentences


def source_of(sentence: Sentence) -> str:
    return sentence[0].text if len(sentence) == 1 else unwrapped(piece.text for piece in sentence)


def shares(sentence: Sentence, translation: str) -> list[str]:
    """A part of the translation for each piece. A cue left without a word repeats the last."""
    found = list(_self_contained(shared_out(translation, [len(piece.text) for piece in sentence])))
    last, shown_in = found[-1], sentence[len(found) - 1].utterance
    for piece in sentence[len(found) :]:
        found.append(last if piece.utterance != shown_in else "")
        shown_in = piece.utterance
    return found


def _plain(text: str) -> str:
    return MARKUP.sub("", text).strip()


def _runs_on(first: Utterance, second: Utterance, spelling: _Spelling) -> bool:
    """Whether `second` goes on with the sentence of `first`."""
    before, after = _plain(first.text), _plain(second.text)
    if (
        second.cue != first.cue + 1
        or not -_LONGEST_OVERLAP <= second.start - first.end <= _LONGEST_PAUSE
        or not (split_words(before) and split_words(after))
        or before[-1] in _OWN_END
        or _OWN_START.match(after)
        or VOICE.findall(second.text)[:1] not in ([], VOICE.findall(first.text)[-1:])
        or ("{\\an" in first.text) != ("{\\an" in second.text)  # as for a sign, shown elsewhere
    ):
        return False
    if before.endswith(_ELLIPSES):
        return after.startswith(_ELLIPSES) or after[0].islower()
    if _STOP.search(before[-8:]):
        return not ends_sentence(before, after)
    is_caption = before.isupper() != after.isupper()
    return before[-1] in ",，、،" or not (is_caption or spelling.starts_sentence(after))


def _goes_on(sentence: Sentence, words: str) -> bool:
    length = sum(len(piece.text) + 1 for piece in sentence) + len(words)
    return length <= _LONGEST_SENTENCE and not ends_sentence(
        _plain(sentence[-1].text), _plain(words)
    )


def _whole(text: str) -> Iterator[tuple[str, str, str]]:
    head = voice[0] if (voice := VOICE.match(text)) else ""
    tail = "</v>" if head and text.endswith("</v>") and text.count("<v") == 1 else ""
    yield head, text[len(head) : len(text) - len(tail)], tail


def _chunks(text: str, runs_on: bool) -> Iterator[tuple[str, str, str]]:
    """Cut at timestamps and at sentences' ends. Yield each chunk's words, with what is around."""
    head, inner, tail = _stripped(text, runs_on)
    yield head, "", ""
    for index, part in enumerate(TIMESTAMP.split(inner)):
        if index % 2:
            yield part, "", ""
        else:
            yield from (_stripped(sentence, False) for sentence in _cut_into_sentences(part))
    yield "", "", tail


def _cut_into_sentences(text: str) -> Iterator[str]:
    """Never within a pair of tags."""
    start = checked = depth = 0
    for _, following in sentence_gaps(MARKUP.sub(lambda tag: ")" * len(tag[0]), text)):
        depth += sum(-1 if closing else 1 for closing, _ in _TAG.findall(text, checked, following))
        checked = following
        if depth == 0:
            yield text[start:following]
            start = following
    yield text[start:]


def _stripped(text: str, runs_on: bool, with_tags: bool = True) -> tuple[str, str, str]:
    """Split off what stays in its cue: spaces, dashes, tags around the words, and joining dots."""

    def stays(token: str, *others: str) -> bool:
        is_style = _TAG.match(token) and not (VOICE.match(token) or token == "</v>")
        is_markup = MARKUP.fullmatch(token) and (with_tags or not is_style)
        return bool(token.isspace() or is_markup or token in others)

    tokens = _TOKEN.findall(text)
    first, stop = 0, len(tokens)
    while first < stop and stays(tokens[first], *"-–—", *_ELLIPSES):
        first += 1
    while first < stop and stays(tokens[stop - 1], *_ELLIPSES * runs_on):
        stop -= 1
    words = "".join(tokens[first:stop])
    if with_tags and not _is_balanced(words):  # as in <b>One</b> word
        return _stripped(text, runs_on, with_tags=False)
    return "".join(tokens[:first]), words, "".join(tokens[stop:])


def _is_balanced(text: str) -> bool:
    depth = 0
    for closing, _ in _TAG.findall(text):
        if (depth := depth + (-1 if closing else 1)) < 0:
            return False
    return depth == 0


def _self_contained(texts: list[str]) -> Iterator[str]:
    """Close the tags that are open at a cue's end, and open them again in the next."""
    opened: list[re.Match[str]] = []
    for text in texts[:-1]:
        start = "".join(tag[0] for tag in opened)
        for tag in _TAG.finditer(text):
            opened = opened[:-1] if tag[1] else [*opened[-_MOST_STYLES:], tag]
        yield start + text + "".join(f"</{tag[2]}>" for tag in reversed(opened))
    yield "".join(tag[0] for tag in opened) + texts[-1]
