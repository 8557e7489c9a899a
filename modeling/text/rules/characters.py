"""Gives the model one spelling of what looks the same: spaces, accents, quotes and ligatures."""

import re
import unicodedata
from functools import cache

from ..statistics import CorpusStatistics
from ..tokens import Tokens
from ..unicode_scripts import CJK, INVISIBLE

_SPACES = "\xa0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
# Ligatures, and the full-width and mathematical forms of letters and digits.
_COMPATIBILITY_RANGES = (
    *((0xFB00, 0xFB06), (0xFF10, 0xFF19), (0xFF21, 0xFF3A), (0xFF41, 0xFF5A)),
    (0x1D400, 0x1D7FF),
)
PLAIN_FORMS = {
    **dict.fromkeys(INVISIBLE, ""),
    **dict.fromkeys(_SPACES, " "),
    **dict.fromkeys("’‘\u02bc", "'"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("\u2010\u2011–—", "-"),
    "…": "...",
    **{
        chr(code): unicodedata.normalize("NFKC", chr(code))
        for first, last in _COMPATIBILITY_RANGES
        for code in range(first, last + 1)
    },
}
# The other direction: what a typed form becomes if the corpus prefers the typographic one.
TYPED_FORMS = {
    "’": re.compile(r"(?<=\w)'(?=\w)"),
    "…": re.compile(r"\.\.\."),
    **{wide: re.compile(rf"(?<=[{CJK}])\{plain} ?") for plain, wide in ("?？", "!！", ",，")},
}
# Joiners matter in Persian, Indic scripts and emoji, but not between Latin letters.
_STRAY_JOINER = re.compile(r"(?<=[a-zA-ZÀ-ɏ])[\u200c\u200d]")
_ACCENT_AS_APOSTROPHE = re.compile(r"(?<=[^\W\d])´(?=[^\W\d])")
_DASH_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d])—(?=[^\W\d])")
_SEVERAL_SPACES = re.compile("  +")
_NO_SPACE = re.compile(r"[.\u200b]\w")
_TWO_WORDS = re.compile(
    r"(?<![^\s\u200b])([^\W\d_]{2,30}+)([.\u200b])(?=([^\W\d_]{1,30}+)(?:[\s\u200b]|(?<!\.\w)\.\Z))"
)


def with_missing_spaces(text: str, tokens: Tokens) -> str:
    """Separate common words that have only a full stop or a zero-width space between them."""

    def spaced(found: re.Match[str]) -> str:
        first, mark, second = found.groups()
        if not (tokens.is_common(first) and tokens.is_common(second)):
            return found[0]
        if mark == ".":  # "user.name" is an identifier
            return found[0] + " " * (first.islower() and second.istitle())
        return found[0] if tokens.is_common(first + second) else f"{first} "

    return _TWO_WORDS.sub(spaced, text) if _NO_SPACE.search(text) else text


def normalize_characters(text: str, statistics: CorpusStatistics) -> str:
    """A character that was common in the corpus stays."""
    usual = statistics.usual_characters
    if not text.isascii():
        text = _ACCENT_AS_APOSTROPHE.sub("'", _STRAY_JOINER.sub("", text))
        text = text if "—" in usual else _DASH_BETWEEN_WORDS.sub(" - ", text)
        text = text.translate(_replacements(usual))
        if statistics.unicode_form:
            text = unicodedata.normalize("NFD" if statistics.unicode_form == "NFD" else "NFC", text)
    for character, typed in TYPED_FORMS.items():
        if character in usual:
            text = typed.sub(character, text)
    return _SEVERAL_SPACES.sub(" ", text)


@cache
def _replacements(usual: str) -> dict[int, str]:
    return {ord(each): plain for each, plain in PLAIN_FORMS.items() if each not in usual}
