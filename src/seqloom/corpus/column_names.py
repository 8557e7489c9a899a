"""Tells from a column's title whether it holds the source, the target, or a named language."""

import re

from seqloom.common.languages import is_surely_a_language, language_code, without_subtags

_SOURCE_NAMES = {"source", "src", "input", "original", "question", "prompt"}
_TARGET_NAMES = {"target", "tgt", "trg", "output", "translation", "reference", "answer", "response"}
# These name the source if the only other known title is the target's.
_GENERIC_NAMES = {"term", "text", "sentence", "word", "phrase"}
# Columns that describe a pair. Such a title may also name a language: "Definition (German)".
_NOTE_NAMES = set(
    "definition description meaning explanation gloss note comment remark context example usage "
    "pos category domain subject status reference url beschreibung bedeutung kommentar anmerkung "
    "définition commentaire definición descripción comentario 定义 释义 说明 备注".split()
)
_ID_TITLE = re.compile(r"idx|index|__index_level_0__|sr|#|(.*[ _-])?(id|no|nr)\.?")
_TERM_IN_LANGUAGE = re.compile(rf"(?:{'|'.join(sorted(_GENERIC_NAMES))})(?:_| ?[\[(])(.+?)[\])]?")
_TEXT_SUFFIX = re.compile(r"[ _-](text|sentence)$")
_AFFIXES = re.compile(
    r"^(text|sentence)_|[ _.-]?(text|sentence|string|segment|term)$"
    r"| ?(\([^()]*\)|\[[^][]*\])$"
)
# Many three-letter codes are also words ("cat", "run"). They count only beside one of these.
_COMMON_CODES = set("ara chi cmn deu eng fra fre ger ita jpn kor nld rus spa zho".split())


def title_kinds(titles: list[str]) -> list[str | None]:
    """Classify each title as "source", "target", "language" or `None`.

    Affixes are removed only if too few titles are known as they are. So beside "source" and
    "target", "sentence_no" isn't Norwegian.
    """
    kinds = _word_kinds([_TEXT_SUFFIX.sub("", normalized(title)) for title in titles])
    if sum(map(bool, kinds)) < 2:
        kinds = _word_kinds(list(map(_without_affixes, titles)))
    # With more than two columns, "reference" usually says where a term was found.
    is_citation = len(titles) > 2 and "reference" in map(normalized, titles)
    if set(kinds) == {"target", None} and not is_citation:
        both = zip(titles, kinds, strict=True)
        return ["source" if is_generic_title(title) else kind for title, kind in both]
    return kinds


def matching_columns(titles: list[str], name: str) -> list[int]:
    """Find the columns with this name or, if there are none, in the language that it names."""
    spellings = {normalized(name), normalized(name).replace("_", "-")}
    exact = [index for index, title in enumerate(titles) if normalized(title) in spellings]
    if exact or not (language := language_code(name)):
        return exact
    words = list(map(_without_affixes, titles))
    found = [
        index
        for index, (word, kind) in enumerate(zip(words, _word_kinds(words), strict=True))
        if (kind or word == "id") and language_code(word) == language
    ]
    return [index for index in found if language_code(titles[index])] or found


def canonical_title(title: str) -> str:
    """Return one spelling for equivalent titles, such as "de", "German" and "text_de"."""
    word = _without_affixes(title)
    return language_code(word) or word


def is_generic_title(title: str) -> bool:
    return normalized(title) in _GENERIC_NAMES


def is_id_title(title: str) -> bool:
    return bool(_ID_TITLE.fullmatch(normalized(title)))


def is_note_title(title: str) -> bool:
    words = re.findall(r"[^\W_]+", normalized(title))
    if words[:3] == ["part", "of", "speech"]:
        return True
    return len(words) <= 3 and any(
        word.removesuffix("s") in _NOTE_NAMES or word in _NOTE_NAMES for word in words
    )


def normalized(title: str) -> str:
    return title.strip().casefold()


def _word_kinds(words: list[str]) -> list[str | None]:
    has_common_code = any(without_subtags(word) in _COMMON_CODES for word in words)

    def kind(word: str) -> str | None:
        if word in _SOURCE_NAMES:
            return "source"
        if word in _TARGET_NAMES:
            return "target"
        # With more than two columns, "id" is hardly ever Indonesian.
        if (word == "id" and sum(map(bool, words)) > 2) or not language_code(word):
            return None
        return "language" if has_common_code or is_surely_a_language(word) else None

    return [kind(word) for word in words]


def _without_affixes(title: str) -> str:
    """Remove the parts that only say that a column holds text, as in "sourceString", "text_en"."""
    term = _TERM_IN_LANGUAGE.fullmatch(normalized(title))
    if term and language_code(term[1]) and not is_id_title(title):
        return term[1]
    return _AFFIXES.sub("", normalized(title))
