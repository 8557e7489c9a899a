"""Which scripts are written without spaces between words."""

import re
import unicodedata

# For character classes. Thai, Lao, Tibetan, Myanmar and Khmer put a space between sentences.
CJK = "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
CJK_PUNCTUATION = "\u3000-\u3004\u3008-\u303f\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"
UNSPACED = CJK + "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"

_UNSPACED = re.compile(f"[{UNSPACED}]")


def is_spaced_letter(character: str) -> bool:
    """Whether it is a letter, digit or accent of a script that has spaces between words."""
    in_word = character != "" and unicodedata.category(character)[0] in "LMN"
    return in_word and not _UNSPACED.match(character)


def is_word_edge(text: str, index: int) -> bool:
    return not (0 < index < len(text) and all(map(is_spaced_letter, text[index - 1 : index + 1])))
