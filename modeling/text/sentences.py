"""Finds where sentences end, by rules that work without knowing the language."""

import re
from collections.abc import Iterator

from .unicode_scripts import CJK

_CLOSERS = r"\"'”’»›)\]）」』》】"
_END = re.compile(
    # In Japanese, a particle after a quotation continues the sentence.
    rf"(?P<wide>(?:(?<![。！？｡])[。！？｡]++|(?<=[{CJK}])[!?]++)[”’)）」』》】]*+(?!と|って))\s*+(?=\S)"
    rf"|(?P<narrow>(?<![.!?…])(?P<stop>[.!?…।॥؟۔։።፧။។]++)(?:[{_CLOSERS}“‘«]|\s»(?=\s))*+)"
    r"\s++(?=\S)"
)
_STOP_AND_MORE = re.compile(r"(?s)[.!?].")
_LAST_WORD = re.compile(r"(?:(\w+) )?([\w.]*)\Z")
_FIRST_CHARACTER = re.compile(r"[\W]{0,8}?(\w)")
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)*[^\W\d_]")  # J, U.S, z.B, Ph.D
ABBREVIATIONS = frozenset(
    "mr mrs ms dr prof st mt ft jr sr rev hon gen gov sen sens rep reps lt col sgt capt cpl maj "
    "det insp supt messrs mme mlle sra srta dra hr fr ing dott sig vs cf approx dept bzw ca vgl "
    "ggf evtl inkl sog mio mrd ул им проф".split()
)
_AT_THE_END = frozenset("etc usw ecc inc ltd corp jr sr mio mrd г гг руб".split())
BEFORE_A_NUMBER = frozenset(
    "no nos nr fig figs vol pp art abs ch sec tel jan feb mar apr aug sep sept oct okt nov dec "
    "dez al стр рис".split()
)
# In German, and in its neighbours before a month, "3." is "third".
BEFORE_AN_ORDINAL = frozenset("am im vom zum zur beim der die das dem den des ab bis".split())
_MONTH = re.compile(
    r"(?:Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember)\b"
)
# These start a sentence even after "U.S." or "p.m.".
_OPENER = re.compile(r"(?:The|This|These|There|However|But|He|She|It|They|We|Der|Die|Das|Er|Es)\b")
_LONGEST_ABBREVIATION = 6


def sentence_gaps(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence but the last ends, and where the next one starts."""
    if text.isascii() and not _STOP_AND_MORE.search(text):  # most texts, and much quicker
        return
    has_capitals = text != text.lower()
    for end in _END.finditer(text):
        if end["wide"] or _ends_a_sentence(text, end, has_capitals):
            yield end.end("wide" if end["wide"] else "narrow"), end.end()


def ends_in_abbreviation(text: str) -> bool:
    """Whether a full stop after `text` belongs to its last word, as in "p.m." and "etc."."""
    word = text.replace(". ", ".").rpartition(" ")[2]
    is_dotted = "." in word and bool(_INITIALS.fullmatch(word))
    return is_dotted or word.lower() in _AT_THE_END


def _ends_a_sentence(text: str, end: re.Match[str], has_capitals: bool) -> bool:
    following = _FIRST_CHARACTER.match(text, end.end())
    if following is None:
        return False
    continues = following[1].islower() and (has_capitals or end["stop"] in ("...", "…"))
    if end["narrow"] != ".":
        return not continues
    last = _LAST_WORD.search(text[max(0, end.start() - 24) : end.start()])
    assert last is not None
    before, word = (last[1] or "").lower(), last[2]
    if continues:
        return len(word) > _LONGEST_ABBREVIATION and word.isalpha()
    if word.isdecimal():
        is_ordinal = before in BEFORE_AN_ORDINAL or _MONTH.match(text, end.end())
        return not (len(word) <= 2 and is_ordinal)
    if _INITIALS.fullmatch(word) and word.lower() != word.upper():
        is_word = word == "I" or text[end.start() - 2 : end.start() - 1] in ("'", "’")  # as in it's
        return is_word or bool(_OPENER.match(text, following.start(1)))
    return not (
        (word.lower() in ABBREVIATIONS and not word.isupper())
        or (word.lower() in BEFORE_A_NUMBER and following[1].isdecimal())
    )
