"""Completes a catalogue's header: its charset, and a template's language and plural forms."""

import gettext
import logging
import re

from babel import Locale, UnknownLocaleError
from babel.messages.plurals import DEFAULT_PLURAL, PLURALS
from babel.plural import to_gettext

from seqloom.common.errors import Option
from seqloom.common.languages import standard_subtags

logger = logging.getLogger(__name__)

_CHARSET = re.compile(r"(?<=charset=)[\w-]+", re.IGNORECASE)
_PLURAL_FORMS = re.compile(r"\bnplurals\s*=\s*(1?\d)\s*;\s*plural\s*=([^;\n]+)")
# Babel gives these a third form, for whole millions. GNU gettext doesn't.
_RULES = PLURALS | dict.fromkeys(["ca", "es", "it", "pt", "pt_PT"], (2, "(n != 1)"))
_RULES |= dict.fromkeys(["fr", "pt_BR"], (2, "(n > 1)"))
_CONTENT_FIELDS = {
    "MIME-Version": "1.0",
    "Content-Type": "text/plain; charset=UTF-8",
    "Content-Transfer-Encoding": "8bit",
}


def with_utf8(header: str, name: str) -> str:
    """The file is written in UTF-8, so the header must say so."""
    found = _CHARSET.search(header)
    if not found or found[0].upper() in ("UTF-8", "UTF8"):
        return header
    logger.warning("%s: the header's charset becomes UTF-8.", name)
    return _CHARSET.sub("UTF-8", header)


def with_language(header: str, target: str | None, has_translations: bool, name: str) -> str:
    """Fill in a template's language. Some, such as Django's, name English until then."""
    declared = _language(header)
    if not target and declared and _base(declared) == "en" and not has_translations:
        logger.warning(
            "%s: its header says %s, and stays so. Give %s to set the language.",
            *(name, declared, Option("target_language")),
        )
    if not target or (declared and _base(declared) == _base(target)):
        return header
    if declared and (has_translations or _base(declared) != "en"):
        logger.warning("%s: its header says %s, but the target is %s.", name, declared, target)
        return header
    header = _with_field(header, "Language", target.replace("-", "_"))
    for field, value in _CONTENT_FIELDS.items():
        header = header if _field(header, field) else _with_field(header, field, value)
    if plural_count(header) and not declared:
        return header
    return _with_field(header, "Plural-Forms", _plural_forms(_language(header), name))


def with_plural_forms(header: str, name: str) -> str:
    """For a catalogue with plurals, which msgfmt refuses without this field."""
    if plural_count(header):
        return header
    if language := _language(header):
        return _with_field(header, "Plural-Forms", _plural_forms(language, name))
    logger.warning(
        "%s: the header has no plural forms. Give %s, or set them yourself.",
        *(name, Option("target_language")),
    )
    return header


def plural_count(header: str) -> int | None:
    found = _PLURAL_FORMS.search(header)
    return int(found[1]) or None if found else None


def singular_is_for_one_alone(header: str) -> bool:
    """In Russian, the form for 1 is also that for 21, and so it must show the number."""
    found = _PLURAL_FORMS.search(header)
    try:
        form = gettext.c2py(found[2].strip() if found else "n != 1")
        return form(1) not in (form(21), form(101))
    except (ValueError, ArithmeticError):
        return True


def _plural_forms(language: str, name: str) -> str:
    """The rule that is usual in gettext, or else CLDR's."""
    code = _base(language)
    usual = _RULES.get(language) or _RULES.get(code)
    if usual is None:
        try:
            return to_gettext(Locale.parse(code).plural_form)
        except (UnknownLocaleError, ValueError):
            logger.warning("%s: check Plural-Forms, since those of %s are not known.", name, code)
    return "nplurals={}; plural={};".format(*usual or DEFAULT_PLURAL)


def _language(header: str) -> str:
    return _field(header, "Language").replace("LANGUAGE", "")


def _base(language: str) -> str:
    """Such as "sr" for "sr_RS@latin"."""
    return standard_subtags(re.split("[@.]", language)[0])[0]


def _field(header: str, field: str) -> str:
    found = re.search(rf"^{field}:(.*)", header, re.MULTILINE)
    return found[1].strip() if found else ""


def _with_field(header: str, field: str, value: str) -> str:
    line = f"{field}: {value}"
    changed, count = re.subn(rf"^{field}:.*", lambda _: line, header, flags=re.MULTILINE)
    return changed if count else f"{header.removesuffix(chr(10))}\n{line}\n".lstrip("\n")
