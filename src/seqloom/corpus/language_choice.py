"""Chooses the parts of a corpus that translate between the languages asked for."""

import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import filterfalse

from langcodes import Language

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import language_code, language_tag, standard_subtags

from .column_names import normalized, title_kinds
from .columns import Column, ColumnChoiceError
from .part import Part

logger = logging.getLogger(__name__)

Skip = Callable[[str, str], None]  # takes a reason and a file

_FIRST, _SECOND = {"1", "source", "msgid"}, {"2", "target", "msgstr"}  # a catalogue's columns
_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl"}  # gettext's modifiers, as in sr@latin
_CODE = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{2,8})*(@\w+)?", re.IGNORECASE)


class NoSuchLanguage(InputError):
    """A corpus lacks the language that was asked for."""


def choose_parts(
    name: str, parts: list[Part], source: Column | None, target: Column | None, skip: Skip
) -> list[Part]:
    """Keep the parts of one direction. Raise `InputError` if that would be a guess."""
    asked = {"source": as_language(source), "target": as_language(target)}
    if normalized(str(source)) in _SECOND or normalized(str(target)) in _FIRST:
        parts = [part if part.is_table else part.swapped() for part in parts]
    else:
        parts = _oriented(parts, asked["source"], asked["target"])
    kept = parts
    for side in ("target", "source"):
        kept = _in_one_language(name, kept, side, asked[side], skip)
    if len(kept) == len(parts) or not any(asked.values()):
        return kept
    # Among several languages, a file that names none may be in any.
    for part in filterfalse(_has_language, kept):
        skip("of unknown language", part.file)
    return list(filter(_has_language, kept))


def as_language(column: Column | None) -> str | None:
    """Return the tag if `column` is a language's code or name."""
    text = "" if column is None else str(column).strip()
    if _CODE.fullmatch(text) and language_code(re.split("[-_@]", text)[0]):
        return text
    if language_code(text):
        return language_tag(text, "target")
    return text if _CODE.fullmatch(text) and not title_kinds([text])[0] else None


def check_catalogue_sides(name: str, source: Column | None, target: Column | None) -> None:
    for option, column in (("source", source), ("target", target)):
        if not (
            column is None or as_language(column) or normalized(str(column)) in _FIRST | _SECOND
        ):
            raise InputError(
                "%s is a catalogue, so %s must be a language, such as de or pt-BR, but is %r.",
                *(name, Option(option), column),
            )


def has_no_languages(error: ColumnChoiceError, *asked: Column | None) -> bool:
    """Whether only languages were asked for, of a table whose titles name none."""
    given = [column for column in asked if column is not None]
    is_titled = "language" in title_kinds(error.row.cells)
    return bool(given) and all(map(as_language, given)) and not is_titled


def is_same_variant(first: str, second: str) -> bool:
    """True for de and de_DE, or zh_CN and zh-Hans, but not for pt and pt_BR."""
    return _variant(first) == _variant(second)


def _oriented(parts: list[Part], source: str | None, target: str | None) -> list[Part]:
    """Swap the sides of the parts that translate the other way."""
    catalogues = [part for part in parts if not part.is_table]
    # A PO file seldom names its source language, which is English by custom.
    sources = {_language(part.source or "en") for part in catalogues}
    targets = {_language(part.target) for part in catalogues if part.target}
    wanted = _language(source), _language(target)
    if source:
        is_only_target = targets == {wanted[0]} and wanted[1] not in (None, wanted[0])
        backward = wanted[0] in targets and (wanted[0] not in sources or is_only_target)
    else:
        backward = bool(targets) and wanted[1] in sources - targets
    if not (source or target):
        both = ((_language(p.source or "en"), _language(p.target)) for p in parts if p.target)
        wanted = next(both, wanted)

    def oriented(part: Part) -> Part:
        if part.source is None and backward and not part.is_table:
            original = target if target and wanted[1] not in targets else "en"
            return replace(part, source=original).swapped()
        ours = _language(part.source), _language(part.target)
        is_opposite = ours[0] == wanted[1] or ours[1] == wanted[0]
        has_direction = all(ours) and ours[0] != ours[1] and wanted[0] != wanted[1]
        return part.swapped() if has_direction and is_opposite else part

    return list(map(oriented, parts))


def _in_one_language(
    name: str, parts: list[Part], side: str, asked: str | None, skip: Skip
) -> list[Part]:
    # The sources of one project are often called en in one file and en-GB in the next.
    by_variant = any(part.is_swapped for part in parts) == (side == "source")
    key = _variant if by_variant else _language
    groups: dict[str | None, list[Part]] = {}
    for part in parts:
        if tag := getattr(part, side):
            groups.setdefault(key(tag), []).append(part)
    if not groups or (asked is None and len(groups) == 1):
        return parts
    tags = {found: getattr(group[0], side) for found, group in groups.items()}
    if asked is None:
        # A catalogue in the source language has no translations, and is no second language.
        candidates = [found for found, group in groups.items() if any(map(_has_pairs, group))]
        if len(candidates) > 1:
            raise InputError(
                "%s has %d %s languages. Choose with %s among %s.",
                *(name, len(candidates), side, Option(side), _listed(map(tags.get, candidates))),
            )
        if not candidates:
            return parts
        chosen, reason = candidates[0], "without a finished translation"
    else:
        chosen, reason = key(asked), "for other languages"
        if chosen not in groups:
            chosen = _nearest(name, side, asked, tags)
    for found, group in groups.items():
        for part in group if found != chosen else ():
            skip(reason, part.file)
    return [part for part in parts if not (tag := getattr(part, side)) or key(tag) == chosen]


def _nearest(name: str, side: str, asked: str, tags: dict[str | None, str]) -> str | None:
    """Stand in for a missing variant: de for de-AT, or the only variant of a language."""
    general = _variant(_language(asked) or asked)
    alike = [found for found, tag in tags.items() if _script(tag) == _script(asked)]
    if asked.isalpha():
        alike = alike or [
            found for found, tag in tags.items() if _language(tag) == _language(asked)
        ]
    elif general in alike:
        alike = [general]
    else:
        alike = []  # pt-PT is no stand-in for pt-BR
    if len(alike) != 1:
        raise NoSuchLanguage(
            "%s has no %s language %s. Choose with %s among %s.",
            *(name, side, asked, Option(side), _listed(tags.values())),
        )
    logger.warning("%s has no %s, so %s is read.", name, asked, tags[alike[0]])
    return alike[0]


def _has_language(part: Part) -> bool:
    return (part.source if part.is_swapped else part.target) is not None


def _has_pairs(part: Part) -> bool:
    return any(source.strip() and target.strip() for _, source, target, _ in part.read({}, False))


def _listed(tags: Iterable[str | None]) -> str:
    return ", ".join(sorted(map(str, tags)))


def _language(tag: str | None) -> str | None:
    return standard_subtags(tag.partition("@")[0])[0] if tag else None


def _script(tag: str) -> list[str]:
    return _variant(tag).split("-")[:2]


@cache
def _variant(tag: str) -> str:
    """Return one spelling for the same variant, such as de and de_DE, or zh_CN and zh-Hans."""
    code, _, modifier = tag.lower().partition("@")
    language, *rest = standard_subtags(code.partition(".")[0])  # as in de_DE.UTF-8
    if modifier in _SCRIPTS:
        rest, modifier = [_SCRIPTS[modifier], *rest], ""
    if language == "pt" and not rest:
        rest = ["PT"]  # Unicode takes it for Brazilian, but catalogues call that pt_BR
    try:
        full = Language.get("-".join([language, *rest])).maximize()
    except ValueError:
        return "-".join([language, *rest, modifier])
    variants = [*(full.variants or []), *filter(None, [modifier])]
    return "-".join([language, str(full.script), str(full.territory), *variants])
