"""Reads the finished translations of an XLIFF file, in version 1.2 or 2."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

from seqloom.common.errors import InputError

from ..packed import Packed
from ..part import Pair, Part, catalogue_part, language_in_path
from ..skipped import LeftOut, leave_out
from .xml_stream import XML_LANG, children, elements, local_name

Languages = tuple[str | None, str | None]
Code = tuple[str, str]  # the original's markup before and after an inline element's text

# Without xml:space="preserve", an indented line break only lays out the XML.
LAYOUT = re.compile(r"(?<![ \t])[ \t]*+\n[ \t]++\s*+")
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_NATIVE_CODE = {"bpt", "ept", "ph", "it", "sub"}  # in 1.2, these wrap the original's own markup
_ANNOTATIONS = {"mrk", "sm", "em"}
_LOCATIONS = {"sourcefile", "linenumber"}
_SUGGESTIONS = {"fuzzy-match", "mt-suggestion", "tm-suggestion", "leveraged-mt"}
_FINISHED = {"translated", "reviewed", "signed-off", "final"}


class _Segment(NamedTuple):
    languages: Languages
    pair: Pair
    unfinished: str | None  # the reason for leaving it out


def read_xliff(path: Path, encoding: str | None, folder: Path | None) -> list[Part]:
    """Return a part for each direction. In version 1.2, each `<file>` has its own."""
    units = elements(path, encoding, "xliff", ("trans-unit", "unit"))
    segments = Packed(segment for unit in units for segment in _segments(unit, path))

    def read(languages: Languages, left_out: LeftOut, all_contexts: bool) -> Iterator[Pair]:
        for segment in (each for each in segments if each.languages == languages):
            if segment.unfinished:
                leave_out(left_out, segment.unfinished, [segment.pair[0]])
            else:
                yield segment.pair

    directions = dict.fromkeys(segment.languages for segment in segments) or [(None, None)]
    in_path = language_in_path(path, folder)
    return [
        catalogue_part(path, partial(read, (source, target)), source, target or in_path)
        for source, target in directions
    ]


def _segments(unit: Any, path: Path) -> Iterator[_Segment]:
    data = {
        each.get("id"): _text(each, path, {}, {}) for each in unit.iterfind("{*}originalData/*")
    }
    context = _context(unit)
    for segment in unit.findall("{*}segment") or [unit]:
        source, target = segment.find("{*}source"), segment.find("{*}target")
        if source is None:
            continue
        codes: dict[tuple[str, str], Code] = {}
        texts = [
            "" if side is None else _text(side, path, data, codes) for side in (source, target)
        ]
        languages = (
            _inherited(source, "source-language", "srcLang"),
            _inherited(unit, "target-language", "trgLang")
            or (None if target is None else target.get(XML_LANG)),
        )
        pair = source.sourceline, texts[0], texts[1], context
        reason = _unfinished(segment, target) if texts[1] else "without a translation"
        yield _Segment(languages, pair, reason)


def _inherited(element: Any, *names: str) -> str | None:
    values = (each.get(name) for each in (element, *element.iterancestors()) for name in names)
    return next(filter(None, values), None)


def _unfinished(segment: Any, target: Any) -> str | None:
    if _inherited(segment, "translate") == "no":
        return "marked as not to be translated"
    state = target.get("state") or segment.get("state") or ""
    if state in _FINISHED:
        return None
    if state in ("new", "initial", "needs-translation"):
        return "marked as not yet translated"
    is_suggestion = target.get("state-qualifier") in _SUGGESTIONS
    approved = segment.get("approved", "no" if is_suggestion else "yes")
    return "marked for review" if "needs-" in state or approved == "no" else None


def _context(unit: Any) -> str:
    """Return gettext's context if the file came from PO, else the unit's name or its context."""
    parent = unit.getparent()
    owners = [unit, parent] if parent.get("restype") == "x-gettext-plurals" else [unit]
    contexts = {
        context.get("context-type", ""): context.text or ""
        for owner in owners
        for context in owner.iterfind("{*}context-group/{*}context")
    }
    names = (owner.get(name) for owner in owners for name in ("resname", "name"))
    return chosen_context(contexts, names)


def chosen_context(contexts: Mapping[str, str], names: Iterable[str | None]) -> str:
    """Choose among a unit's names and its `<context>` elements, which are given by type."""
    found = [
        *(text for kind, text in contexts.items() if kind.endswith("msgctxt")),
        *names,
        *(text for kind, text in contexts.items() if kind not in _LOCATIONS),
    ]
    return next(filter(None, found), "")


def _text(
    element: Any, path: Path, data: dict[str, str], codes: dict[tuple[str, str], Code]
) -> str:
    """Return the text with inline markup: the original's if the file has it, else XLIFF's tags.

    `codes` keeps the source's markup for the target, which may give only an element's id.
    """

    def plain(text: str | None) -> str:
        if not text or "\n" not in text or local_name(element) in (*_NATIVE_CODE, "data"):
            return text or ""
        return text if _inherited(element, _XML_SPACE) == "preserve" else LAYOUT.sub(" ", text)

    parts = [plain(element.text)]
    for child in children(element, path):
        name, inner = local_name(child), _text(child, path, data, codes)
        if name == "cp":
            inner = _character(child, path)
        elif name not in _ANNOTATIONS:
            is_native = bool(inner) and name in _NATIVE_CODE
            code = (inner, "") if is_native else _code(child, data, bool(inner))
            if (id := child.get("id") or child.get("startRef")) and not is_native:
                code = codes.setdefault((name, id), code)
            elif id:
                codes[name, id] = code
            inner = code[0] + ("" if is_native else inner) + code[1]
        parts += [inner, plain(child.tail)]
    return "".join(parts)


def _code(element: Any, data: dict[str, str], has_text: bool) -> Code:
    def original(end: str) -> str:
        return data.get(element.get(f"dataRef{end}"), "") or element.get(f"disp{end}", "")

    name = local_name(element)
    if original("Start") and original("End"):
        return original("Start"), original("End")
    is_paired = has_text or name in ("g", "pc")
    if not is_paired and (code := original("") or element.get("equiv-text")):
        return code, ""
    ids = "".join(f" {k}={quoteattr(v)}" for k, v in element.items() if k in ("id", "startRef"))
    return (f"<{name}{ids}>", f"</{name}>") if is_paired else (f"<{name}{ids}/>", "")


def _character(element: Any, path: Path) -> str:
    try:
        return chr(int(element.get("hex", ""), 16)).encode().decode()  # a surrogate fails here
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{path}, line {element.sourceline}: <cp> names no character. Correct its hex there."
        ) from error
