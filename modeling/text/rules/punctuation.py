"""Makes a translation's end mark, and the quotes and brackets around it, follow the source."""

import re
from collections.abc import Mapping

from ..sentences import ends_in_abbreviation
from ..spans import CLOSING_MASK, MASK
from ..unicode_scripts import ends_in_cjk, script_of

# Each kind of end mark, in all scripts.
_END_MARKS = {
    ".": ".。｡．।॥۔։።။។",
    "?": "?？؟፧",
    "!": "!！",
    ":": ":：",
    ",": ",，、،",
    ";": ";；؛",
    "…": "…",
}
_KIND_OF_MARK = {mark: kind for kind, marks in _END_MARKS.items() for mark in marks}
_ALL_MARKS = "".join(_KIND_OF_MARK)
_CJK_MARKS = str.maketrans(".?!:,;", "。？！：，；")
_MARKS_OF_SCRIPT: dict[str, Mapping[int, int | None]] = {
    "ARABIC": str.maketrans("?,;", "؟،؛"),
    "GREEK": str.maketrans("?;", ";·"),
    "ARMENIAN": str.maketrans(".", "։"),
    **dict.fromkeys(("DEVANAGARI", "BENGALI", "GURMUKHI"), str.maketrans(".", "।")),
    **dict.fromkeys(("THAI", "LAO"), str.maketrans("", "", ".")),
}
_ORDINAL = re.compile(r"\d(?:st|nd|rd|th|[eºª])\Z")
_ENTITY = re.compile(r"&#?\w+;\Z")  # as the &quot; of a tokenised corpus
DOUBLE_QUOTES, SINGLE_QUOTES = '"“”„«»「」『』《》', "'‘’‚‹›"
_CLOSING_MARKS = DOUBLE_QUOTES + SINGLE_QUOTES + ")]）】" + CLOSING_MASK
_PAIRS = "\"\" “” „“ „” «» »« 「」 『』 '' ‘’ ‚‘ () （） [] 【】 **".split()
_OPENING_MARKS = frozenset(pair[0] for pair in _PAIRS)
_PAIR = re.compile(
    "|".join(
        # An apostrophe or a star opens a pair only before a word, and closes it only after one.
        rf"(?<![\w*])({re.escape(a)}{{1,2}})(?=\S)[^{a}{b}]{{1,500}}?(?<=\S)({re.escape(b)}{{1,2}})(?![\w*])"
        if a in SINGLE_QUOTES + "*"
        else rf"({re.escape(a)})[^{re.escape(a + b)}]{{1,500}}+({re.escape(b)})"
        for a, b in map(tuple, _PAIRS)
    )
)


def end_mark(text: str) -> tuple[str, int]:
    """The kind of mark that ends `text` ("" for none), and where the mark starts."""
    start = len(text.rstrip(_ALL_MARKS))
    mark = text[start:]
    if mark.endswith(".."):
        return "…", start
    if mark == ";" and _ENTITY.search(text[-8:]):
        return "", len(text)
    if mark == ";" and _last_script(text) == "GREEK":
        return "?", start
    kinds = [_KIND_OF_MARK[each] for each in mark]
    is_question = "?" in kinds or (mark and "՞" in text)  # Armenian marks the word
    return "?" if is_question else kinds[-1] if kinds else "", start


def follow_end_mark(source: str, translation: str, masked: str) -> str:
    """`translation` with the end mark of `source`. In `masked`, its spans are blanked out."""
    (wanted, source_start), (found, start) = end_mark(source), end_mark(masked)
    mark = source[source_start:]
    is_exact = wanted == "…" or (len(mark) > 1 and "." not in mark)  # as "?!" is
    # A mark inside a quotation belongs to it, and the translation may put that elsewhere.
    if (
        (wanted == found and not is_exact)
        or _ends_in_quotation(source)
        or _ends_in_quotation(masked)
    ):
        return translation
    # A question may be typed without its mark, and Japanese ends one in a full stop.
    is_question = found == "?" and (not wanted or mark == "。" or "¿" in masked)
    is_ordinal = found == "." and masked[start - 1 : start].isdigit() and _ORDINAL.search(source)
    has_no_stops = not wanted and _last_script(source) in ("THAI", "LAO")
    if is_question or is_ordinal or has_no_stops or not translation[:start].strip():
        return translation
    plain = "".join(_KIND_OF_MARK[each] for each in mark)
    return with_end_mark(translation, plain if is_exact else wanted, masked)


def with_end_mark(text: str, mark: str, masked: str | None = None) -> str:
    """Replace the end mark by `mark`, which is given in ASCII and written in the text's script."""
    masked = masked or text
    kind, start = end_mark(masked)
    body = text[:start]
    if kind == "." and ends_in_abbreviation(masked[:start]):
        body += "."
    if ends_in_cjk(masked[:start].rstrip(_CLOSING_MARKS + MASK)):
        return body.rstrip() + mark.replace("...", "…").translate(_CJK_MARKS)
    if not mark.startswith(".."):
        mark = mark.translate(_MARKS_OF_SCRIPT.get(_last_script(masked), {}))
    return body + mark if mark else body.rstrip()


def _ends_in_quotation(text: str) -> bool:
    inner = text.rstrip(_CLOSING_MARKS + " ")
    return inner != text and inner[-1:] in _KIND_OF_MARK


def _last_script(text: str) -> str:
    return next((script_of(each) for each in reversed(text) if each.isalpha()), "")


def paired_marks(text: str) -> list[tuple[range, range]]:
    """Where each outermost pair of quotes, brackets or stars opens and closes."""
    return [
        (range(*found.span(found.lastindex - 1)), range(*found.span(found.lastindex)))
        for found in (() if _OPENING_MARKS.isdisjoint(text) else _PAIR.finditer(text))
        if found.lastindex
    ]


def enclosing_marks(text: str) -> tuple[int, int]:
    """Where `text` starts and ends without the quotes and brackets that enclose all of it."""
    start, end = 0, len(text)
    while start < end:
        inner = text[start:end]
        pairs, quotes = paired_marks(inner), sum(map(inner.count, DOUBLE_QUOTES))
        if pairs and pairs[0][0].start == 0 and not inner[pairs[0][1].stop :].strip(_ALL_MARKS):
            start, end = start + pairs[0][0].stop, start + pairs[0][1].start
        elif quotes == 1 and inner[0] in DOUBLE_QUOTES:  # a quotation of several sentences
            start += 1
        elif quotes == 1 and inner[-1] in DOUBLE_QUOTES and not inner[-2:-1].isdigit():
            end -= 1
        else:
            break
        inner = text[start:end]
        start, end = end - len(inner.lstrip()), start + len(inner.rstrip())
    return (start, end) if start < end else (0, len(text))


def similar_marks(mark: str) -> str:
    """The characters that a translation may write for one of a pair."""
    kinds = (DOUBLE_QUOTES + SINGLE_QUOTES, "()（）", "[]【】")
    return next((marks for marks in kinds if mark[0] in marks), mark[0])
