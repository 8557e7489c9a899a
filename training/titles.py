"""What the title of a column says about it: source, target, or a language."""

import re
from functools import cache
from typing import Any

from babel import Locale
from babel.core import get_global

_SOURCE_NAMES = {"source", "src", "input", "original", "question", "prompt"}
_TARGET_NAMES = {"target", "tgt", "trg", "output", "translation", "reference", "answer", "response"}
_SOURCE_BY_DEFAULT = {"term", "text", "sentence", "word", "phrase"}  # beside only a target
_TEXT_WORDS = re.compile(r"^(text|sentence)_|[ _.-]?(text|sentence|string|segment|term)$")
_TAGGED = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_](?:[a-z]{2}|\d{3}))?")
# Many three-letter codes are words too ("cat", "run"). They count only beside one of these.
_COMMON_CODES = set("ara chi cmn deu eng fra fre ger hin ita jpn kor nld rus spa zho".split())


def kinds(titles: list[str]) -> list[str | None]:
    """For each title "source", "target", "language" or nothing."""
    words = [_word(title) for title in titles]
    has_common_code = any(_untagged(word) in _COMMON_CODES for word in words)

    def kind(word: str) -> str | None:
        if word in _SOURCE_NAMES:
            return "source"
        if word in _TARGET_NAMES:
            return "target"
        if word == "id" or not language_code(word):  # a title "id" is hardly ever Indonesian
            return None
        is_sure = _untagged(word) in _names() or has_common_code or _script(word)
        return "language" if is_sure else None

    found = [kind(word) for word in words]
    if set(found) == {"target", None}:
        both = zip(titles, found, strict=True)
        return ["source" if plain(title) in _SOURCE_BY_DEFAULT else was for title, was in both]
    return found


def matches(titles: list[str], name: str) -> list[int]:
    """The columns of that name or, failing that, of that language."""
    spellings = {plain(name), plain(name).replace("_", "-")}
    exact = [index for index, title in enumerate(titles) if plain(title) in spellings]
    if exact or not (language := language_code(name)):
        return exact
    return [
        index
        for index, (title, kind) in enumerate(zip(titles, kinds(titles), strict=True))
        if (kind or plain(title) == "id") and language_code(_word(title)) == language
    ]


def plain(title: str) -> str:
    return title.strip().casefold()


def language_code(title: str) -> str | None:
    """The code of the language that "de", "de-AT", "deu", "deu_Latn" or "German" names."""
    name = _untagged(plain(title))
    return _names().get(name) or _three_letter_codes().get(name)


def is_three_letter_code(title: str) -> bool:
    """Without a script, so that it might be a word."""
    return _untagged(plain(title)) in _three_letter_codes() and not _script(plain(title))


def _untagged(name: str) -> str:
    tagged = _TAGGED.fullmatch(name)
    return tagged[1] if tagged and (not tagged[2] or _script(name)) else name


def _script(name: str) -> str | None:
    tagged = _TAGGED.fullmatch(name)
    return Locale("en").scripts.get(tagged[2].title()) if tagged and tagged[2] else None


def _word(title: str) -> str:
    """The title less what only says that it holds text, as in "sourceString" or "text_en"."""
    return _TEXT_WORDS.sub("", plain(title))


@cache
def _names() -> dict[str, str]:
    names: dict[str, str] = dict(Locale("en").languages)
    codes = {code: code for code in names if len(code) == 2}
    return {name.casefold(): code for code, name in names.items()} | codes


@cache
def _three_letter_codes() -> dict[str, str]:
    known = Locale("en").languages
    aliases: Any = get_global("language_aliases")
    codes = {code: code for code in known} | aliases
    codes.pop("src", None)  # which once stood for Sardinian
    return {code: to for code, to in codes.items() if len(code) == 3 and to in known}
