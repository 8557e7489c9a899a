"""Reads a large XML file one element at a time, without loading DTDs or entities."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from lxml import etree

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath, open_file
from seqloom.common.text_files import decode_chunks

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def elements(path: StrPath, encoding: str | None, root: str, names: Sequence[str]) -> Iterator[Any]:
    """Yield the elements with these names, and free each after its use."""
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        encoding=encoding and "utf-8",  # by default, the file's XML declaration decides
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for count, element in enumerate(_parsed(parser, _chunks(path, encoding))):
            if count == 0:
                _check_document(path, element.getroottree(), root)
            yield element
            element.clear()
            # Siblings of other kinds stay, since they may describe the later units too.
            if (previous := element.getprevious()) is not None and previous.tag == element.tag:
                element.getparent().remove(previous)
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


def _check_document(path: StrPath, tree: Any, root: str) -> None:
    if (dtd := tree.docinfo.internalDTD) is not None and dtd.entities():
        raise _entity(str(path), dtd.entities()[0].name)
    if local_name(tree.getroot()) != root:
        kind = root.upper()
        raise InputError(f"{path} is XML, but not {kind}. Export it as {kind} or as a table.")


def _entity(place: str, name: str) -> InputError:
    return InputError(f"{place} has the XML entity &{name};, which isn't read. Write out its text.")


def children(element: Any, path: StrPath) -> Iterator[Any]:
    for child in element:
        if child.tag is etree.Entity:
            raise _entity(f"{path}, line {element.sourceline}", child.name)
        yield child


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2]
