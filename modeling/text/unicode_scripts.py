"""Scripts and their words. Some scripts are written without spaces between words."""

import re
import unicodedata
from functools import cache

# For character classes. Thai, Lao, Tibetan, Myanmar and Khmer put a space between sentences.
CJK = "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
CJK_PUNCTUATION = "\u3000-\u3004\u3008-\u303f\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"
UNSPACED = CJK + "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"

# A soft hyphen, spaces without width, and marks of direction. Joiners are not among them.
INVISIBLE = (
    "\xad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)

_UNSPACED, _CJK = re.compile(f"[{UNSPACED}]"), re.compile(f"[{CJK}]")
_DENSE = re.compile(f"[{CJK}\uac00-\ud7af]")
# re's \w leaves out accents and vowel signs that are characters of their own.
_ACCENTS = "".join(c for c in map(chr, range(0x300, 0x2100)) if unicodedata.category(c)[0] == "M")
_LETTER = rf"[^\W\d_{UNSPACED}]"
WORD = re.compile(rf"{_LETTER}++(?:[{_ACCENTS}]++{_LETTER}*+)*+|[^\W\d_][{_ACCENTS}]*+")
_ONLY_LATIN, _LATIN_WORD = re.compile("[\0-\x7fÀ-ɏ]*+"), re.compile("[A-Za-zÀ-ÖØ-öø-ɏ]+")  # quicker


def is_spaced_letter(character: str) -> bool:
    """Whether it is a letter, digit or accent of a script that has spaces between words."""
    in_word = character != "" and unicodedata.category(character)[0] in "LMN"
    return in_word and not _UNSPACED.match(character)


def is_word_edge(text: str, index: int) -> bool:
    return not (0 < index < len(text) and all(map(is_spaced_letter, text[index - 1 : index + 1])))


def whole_word_places(words: str, text: str) -> list[int]:
    """Where `words` starts in `text`, but not within a longer word."""
    places = (found.span() for found in re.finditer(re.escape(words), text))
    return [start for start, end in places if is_word_edge(text, start) and is_word_edge(text, end)]


def split_words(text: str) -> list[str]:
    """Runs of letters. In a script without spaces, each letter counts as a word."""
    return (_LATIN_WORD if _ONLY_LATIN.fullmatch(text) else WORD).findall(text)


@cache
def script_of(letter: str) -> str:
    """Such as "LATIN" or "CYRILLIC". Chinese and Japanese are both "CJK"."""
    if letter < "\u0370":  # with the phonetic and modifier letters
        return "LATIN"
    if _CJK.match(letter):
        return "CJK"
    return unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "CJK").split()[0]


def scripts_in(text: str) -> set[str]:
    return {script_of(character) for character in set(text) if character.isalpha()}


def text_length(text: str) -> int:
    """In characters, where a Chinese, Japanese or Korean one counts as three."""
    return len(text) if text.isascii() else len(text) + 2 * len(_DENSE.findall(text))


def ends_in_cjk(text: str) -> bool:
    return bool(_CJK.match(text[-1:]))
