"""Reads a translation memory in TMX, with a column for each language."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any
from xml.sax.saxutils import quoteattr

from lxml import etree

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath, open_file
from seqloom.common.languages import subtags
from seqloom.common.text_files import decode_chunks

from ..packed import Packed
from ..table import NotText, Table
from .records import table_of

logger = logging.getLogger(__name__)

Unit = dict[str, str]  # a translation unit: its texts by language tag

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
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
    for element in _elements(path, encoding):
        if _name(element) == "header":
            header.update(element.attrib)
            continue
        unit: Unit = {}
        for variant in element.iterchildren("{*}tuv"):
            tag = _tag(variant.get(_XML_LANG) or variant.get("lang") or "no language")
            for segment in variant.iterchildren("{*}seg"):
                text = _text(segment, path)
                twice = unit.get(tag, text) != text
                unit[tag] = NotText.because("with two texts in one language") if twice else text
        yield unit


def _elements(path: StrPath, encoding: str | None) -> Iterator[Any]:
    """Yield the header and the units, and free each after its use. No DTD is ever loaded."""
    parser = etree.XMLPullParser(
        tag=("{*}header", "{*}tu"),
        encoding=encoding and "utf-8",  # by default, the file's XML declaration decides
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for count, element in enumerate(_parsed(parser, _chunks(path, encoding))):
            if count == 0:
                _check_document(path, element.getroottree())
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        problem = re.split(r"\n|, (?:line|see|use|try) ", error.msg)[0].rstrip(".")
        raise InputError(
            "%s, line %d: %s. Correct the XML there, or name the file's encoding with %s.",
            *(path, error.lineno or 1, problem, Option("encoding")),
        ) from error


def _chunks(path: StrPath, encoding: str | None) -> Iterator[bytes]:
    with open_file(path) as stream:
        if encoding is None:
            yield from iter(partial(stream.read, 2**16), b"")
        else:
            yield from (text.encode() for text in decode_chunks(stream, str(path), encoding))


def _parsed(parser: Any, chunks: Iterator[bytes]) -> Iterator[Any]:
    for chunk in chunks:
        parser.feed(chunk)
        # lxml raises no error at an unknown entity, and would parse the rest as a new document.
        for error in parser.feed_error_log.filter_from_fatals():
            raise etree.XMLSyntaxError(error.message, error.type, error.line, error.column)
        yield from (element for _, element in parser.read_events())
    parser.close()
    yield from (element for _, element in parser.read_events())


def _check_document(path: StrPath, tree: Any) -> None:
    if (dtd := tree.docinfo.internalDTD) is not None and dtd.entities():
        raise _entity(str(path), dtd.entities()[0].name)
    if _name(tree.getroot()) != "tmx":
        raise InputError(f"{path} is XML, but not TMX. Export it as TMX or as a table.")


def _entity(place: str, name: str) -> InputError:
    return InputError(f"{place} has the XML entity &{name};, which isn't read. Write out its text.")


def _text(element: Any, path: StrPath) -> str:
    """Return the text with inline markup: the original's if the file has it, else TMX's tags."""
    parts = [element.text or ""]
    for child in element:
        if child.tag is etree.Entity:
            raise _entity(f"{path}, line {element.sourceline}", child.name)
        name, inner = _name(child), _text(child, path)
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


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2]


def _tag(spelling: str) -> str:
    return "-".join(subtags(spelling))


def _language(tag: str) -> str:
    return subtags(tag)[0]
