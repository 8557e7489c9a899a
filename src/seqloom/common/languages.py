"""Parses the codes and names of languages, for column titles, options and models' own codes.

langcodes knows which codes mean the same language. Names are matched exactly against Babel's
lists, because `langcodes.find` also takes "label", "the" and "German please" for languages.
"""

import re
from functools import cache

from babel import Locale

from .errors import InputError, Option

# Besides English, a language's name may be written in one of these.
_LANGUAGES_OF_NAMES = "de es fr it ja ko nl pl pt ru tr zh".split()
_ANY_TAG = re.compile(r"([a-z]{2,3})((?:[-_][a-z0-9]{2,8})*)", re.IGNORECASE | re.ASCII)
# A language, a script and a region. It is stricter than `_ANY_TAG`, which also matches "src_id2".
_USUAL_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_](?:[a-z]{2}|\d{3}))?")
# Where langcodes' macrolanguages differ from those of the current Unicode CLDR.
_CORRECTIONS = {"cls": "sa", "fat": "fat", "gom": "kok", "knn": "knn", "mnk": "mnk"}


def language_tag(text: str, option: str) -> str:
    """Turn the value of the option `option`, a code or a name, into a BCP 47 tag.

    A code is kept as it is and needn't be a known one, since the lists lack many small languages.
    """
    text = text.strip()
    is_known_code = text in Locale("en").languages  # "ga" is Irish, not the language Ga
    code = text if is_known_code else _codes_by_name().get(text.casefold(), text)
    if (match := _ANY_TAG.fullmatch(code)) is None:
        raise InputError(
            "%s must be a language's name or its code, such as German, de, pt-BR or gsw, but is "
            "%.60r.",
            *(Option(option), text),
        )
    return match[1].lower() + match[2].replace("_", "-")


def is_tag(text: str) -> bool:
    """Whether `text` has the form of a language's tag, as "nij" has and "ngaju" hasn't."""
    return bool(_ANY_TAG.fullmatch(text))


def language_code(text: str) -> str | None:
    """Return "de" for "de", "de-AT", "deu", "German" or "Deutsch", and `None` for other text."""
    name = without_subtags(text)
    if len(name) == 2 and name in Locale("en").languages:
        return name
    return _codes_by_name().get(name) or _from_three_letters(name)


def language_name(tag: str) -> str:
    """Return the English name, such as "Portuguese (BR)" for "pt-BR"."""
    code, _, variety = tag.partition("-")
    name: str = Locale("en").languages.get(code, code)
    return f"{name} ({variety})" if variety else name


def subtags(tag: str) -> list[str]:
    """Split a tag into its parts, in lower case: "pt_BR" gives ["pt", "br"]."""
    return re.split("[-_]", tag.strip().lower())


def standard_subtags(tag: str) -> list[str]:
    """Like `subtags`, with the language's standard code: "deu_Latn" gives ["de", "latn"]."""
    language, *rest = subtags(tag)
    return [subtags(_standard_code(language))[0], *rest]


def without_subtags(text: str) -> str:
    """Remove a tag's script and region. Any other text is only trimmed and case-folded."""
    text = text.strip().casefold()
    match = _USUAL_TAG.fullmatch(text)
    return match[1] if match and (not match[2] or _has_script(text)) else text


def is_bare_three_letter_code(text: str) -> bool:
    """Whether `text` is a three-letter code without a script. It may also be a word, like "cat"."""
    return _from_three_letters(without_subtags(text)) is not None and not _has_script(text)


def is_surely_a_language(text: str) -> bool:
    """Whether `text` is a language's name, its two-letter code, or its code with a script."""
    name = without_subtags(text)
    is_clear = len(name) == 2 or name in _codes_by_name() or _has_script(text)
    return is_clear and language_code(text) is not None


def are_different_variants(first: str, second: str) -> bool:
    """Whether two tags conflict, as "pt-PT" and "pt-BR" do. "pt" and "pt-BR" don't."""
    if not all(_USUAL_TAG.fullmatch(tag.strip().casefold()) for tag in (first, second)):
        return False
    ours, theirs = (set(subtags(tag)[1:]) for tag in (first, second))
    return not (ours <= theirs or theirs <= ours)


def _has_script(text: str) -> bool:
    match = _USUAL_TAG.fullmatch(text.strip().casefold())
    return bool(match and match[2] and match[2].title() in Locale("en").scripts)


def _standard_code(code: str) -> str:
    """Return "de" for "deu" or "ger", "zh" for "cmn", and "fa_AF" for "prs"."""
    if code in _CORRECTIONS or not re.fullmatch("[a-z]{2,3}", code):
        return _CORRECTIONS.get(code, code)
    from langcodes import Language  # its tables are slow to import

    return Language.get(code).prefer_macrolanguage().to_tag().replace("-", "_")


def _from_three_letters(code: str) -> str | None:
    # "src" is an old code for Sardinian, but as a title it means "source".
    if len(code) != 3 or code == "src":
        return None
    standard = _standard_code(code)
    return standard if standard in Locale("en").languages else None


@cache
def _codes_by_name() -> dict[str, str]:
    english = Locale("en").languages
    translated = {
        name.casefold(): code
        for locale in _LANGUAGES_OF_NAMES
        for code, name in Locale(locale).languages.items()
        # A short name in another language is too likely to be an ordinary word.
        if len(code) == 2 and code in english and not (name.isascii() and len(name) <= 4)
    }
    return translated | {name.casefold(): code for code, name in english.items()}
