"""Reads a translation memory in TMX, with a column for each language."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any
from xml.sax.saxutils import quoteattr

from seqloom.common.errors import Option
from seqloom.common.files import StrPath
from seqloom.common.languages import subtags

from ..packed import Packed
from ..table import NotText, Table
from .records import table_of
from .xml_stream import XML_LANG, children, elements, local_name

logger = logging.getLogger(__name__)

Unit = dict[str, str]  # a translation unit: its texts by language tag

_NATIVE_CODE = {"bpt", "ept", "ph", "it", "ut", "sub"}  # these wrap the original's own markup


def read_tmx(path: StrPath, encoding: str | None, asked: Collection[str]) -> Table:
    """Read a TMX file as a table. `asked` holds the columns that the user named."""
    header: dict[str, str] = {}
    units = Packed(_units(path, encoding, header))
    titles = _titles(str(path), units, {_tag(column) for column in asked})
    named = ({titles[tag]: text for tag, text in unit.items()} for unit in units)
    table = table_of(str(path), enumerate(named, 1))
    table.only_languages = True
    source = _tag(header.get("srclang", ""))
    alike = {title for tag, title in titles.items() if _language(tag) == _language(source)}
    if table.titles and (source in titles or len(alike) == 1):
        table.source = table.titles.index(titles.get(source) or alike.pop())
    return table


def _units(path: StrPath, encoding: str | None, header: dict[str, str]) -> Iterator[Unit]:
    """Yield the translation units, and fill `header` with the attributes of the file's header."""
    for element in elements(path, encoding, "tmx", ("header", "tu")):
        if local_name(element) == "header":
            header.update(element.attrib)
            continue
        unit: Unit = {}
        for variant in element.iterchildren("{*}tuv"):
            tag = _tag(variant.get(XML_LANG) or variant.get("lang") or "no language")
            for segment in variant.iterchildren("{*}seg"):
                text = _text(segment, path)
                twice = unit.get(tag, text) != text
                unit[tag] = NotText.because("with two texts in one language") if twice else text
        yield unit


def _text(element: Any, path: StrPath) -> str:
    """Return the text with inline markup: the original's if the file has it, else TMX's tags."""
    parts = [element.text or ""]
    for child in children(element, path):
        name, inner = local_name(child), _text(child, path)
        if not (inner and name in _NATIVE_CODE):
            start = name + "".join(f" {key}={quoteattr(value)}" for key, value in child.items())
            inner = f"<{start}>{inner}</{name}>" if inner else f"<{start}/>"
        parts += [inner, child.tail or ""]
    return "".join(parts)


def _titles(name: str, units: Packed[Unit], asked: set[str]) -> dict[str, str]:
    """Map tags to columns. Variants share one, unless a unit has both or the user names one."""
    combinations = {frozenset(unit) for unit in units}
    variants = defaultdict(list)
    for tag in sorted(set().union(*combinations)):
        variants[_language(tag)].append(tag)
    titles: dict[str, str] = {}
    for language, tags in variants.items():
        in_one_unit = any(len(combination.intersection(tags)) > 1 for combination in combinations)
        if len(tags) == 1 or in_one_unit or (asked - {language}).intersection(tags):
            titles |= {tag: tag for tag in tags}
        else:
            titles |= dict.fromkeys(tags, language)
            logger.warning(
                "%s: %s count as one language. To read only one, give it to %s or %s.",
                *(name, " and ".join(tags), Option("source"), Option("target")),
            )
    return titles


def _tag(spelling: str) -> str:
    return "-".join(subtags(spelling))


def _language(tag: str) -> str:
    return subtags(tag)[0]
