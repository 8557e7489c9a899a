"""What the title of a column says about it: source, target, or a language."""

import re
from functools import cache
from typing import Any

from babel import Locale
from babel.core import get_global

_SOURCE_NAMES = {"source", "src", "input", "original", "question", "prompt"}
_TARGET_NAMES = {"target", "tgt", "trg", "output", "translation", "reference", "answer", "response"}
_SOURCE_BY_DEFAULT = {"term", "text", "sentence", "word", "phrase"}  # beside only a target
_TEXT_ENDING = re.compile(r"[ _-](text|sentence)$")
_ADDITIONS = re.compile(
    r"^(text|sentence)_|[ _.-]?(text|sentence|string|segment|term)$| ?\([^()]*\)$"
)
_NAMING_LANGUAGES = "de es fr it ja ko nl pl pt ru tr zh".split()  # beside English
_TAGGED = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_](?:[a-z]{2}|\d{3}))?")
# Many three-letter codes are words too ("cat", "run"). They count only beside one of these.
_COMMON_CODES = set("ara chi cmn deu eng fra fre ger ita jpn kor nld rus spa zho".split())


def kinds(titles: list[str]) -> list[str | None]:
    """For each title "source", "target", "language" or nothing.

    Plain titles go first: beside "source" and "target", "sentence_no" isn't Norwegian.
    """
    found = _kinds([_TEXT_ENDING.sub("", plain(title)) for title in titles])
    if sum(map(bool, found)) < 2:
        found = _kinds(list(map(_word, titles)))
    # A "reference" among further columns is where a term was found.
    is_citation = len(titles) > 2 and "reference" in map(plain, titles)
    if set(found) == {"target", None} and not is_citation:
        both = zip(titles, found, strict=True)
        return ["source" if is_source_by_default(title) else was for title, was in both]
    return found


def _kinds(words: list[str]) -> list[str | None]:
    has_common_code = any(_untagged(word) in _COMMON_CODES for word in words)

    def kind(word: str) -> str | None:
        if word in _SOURCE_NAMES:
            return "source"
        if word in _TARGET_NAMES:
            return "target"
        # Among further columns, "id" is hardly ever Indonesian.
        if (word == "id" and sum(map(bool, words)) > 2) or not language_code(word):
            return None
        is_sure = _untagged(word) in _names() or has_common_code or _script(word)
        return "language" if is_sure else None

    return [kind(word) for word in words]


def matches(titles: list[str], name: str) -> list[int]:
    """The columns of that name or, failing that, of that language."""
    spellings = {plain(name), plain(name).replace("_", "-")}
    exact = [index for index, title in enumerate(titles) if plain(title) in spellings]
    if exact or not (language := language_code(name)):
        return exact
    words = list(map(_word, titles))
    found = [
        index
        for index, (word, kind) in enumerate(zip(words, _kinds(words), strict=True))
        if (kind or word == "id") and language_code(word) == language
    ]
    return [index for index in found if language_code(titles[index])] or found


def meaning(title: str) -> str:
    """The same for "de", "German" and "text_de"."""
    return language_code(_word(title)) or _word(title)


def is_source_by_default(title: str) -> bool:
    return plain(title) in _SOURCE_BY_DEFAULT


def are_other_variants(title: str, name: str) -> bool:
    """As "pt-PT" and "pt-BR" are, and "pt" and "pt-BR" are not."""
    first, second = (set(re.split("[-_]", plain(each))[1:]) for each in (title, name))
    tagged = all(_TAGGED.fullmatch(plain(each)) for each in (title, name))
    return tagged and not (first <= second or second <= first)


def plain(title: str) -> str:
    return title.strip().casefold()


def language_code(title: str) -> str | None:
    """The code of the language that "de", "de-AT", "deu", "German" or "Deutsch" names."""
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
    """The title less what only says that it holds text, as "sourceString" and "text_en" do."""
    return _ADDITIONS.sub("", plain(title))


@cache
def _names() -> dict[str, str]:
    names: dict[str, str] = dict(Locale("en").languages)
    codes = {code: code for code in names if len(code) == 2}
    abroad = {
        name.casefold(): code
        for locale in _NAMING_LANGUAGES
        for code, name in Locale(locale).languages.items()
        if code in codes and not (name.isascii() and len(name) <= 4)  # which might be any word
    }
    return abroad | {name.casefold(): code for code, name in names.items()} | codes


@cache
def _three_letter_codes() -> dict[str, str]:
    known = Locale("en").languages
    aliases: Any = get_global("language_aliases")
    codes = {code: code for code in known} | aliases
    codes.pop("src", None)  # which once stood for Sardinian
    return {code: to for code, to in codes.items() if len(code) == 3 and to in known}
