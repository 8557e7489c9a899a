"""Android's string resources (strings.xml): strings, string arrays and plurals."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from seqloom.common.errors import InputError, Option
from seqloom.modeling.text.results import Translation

from .android_strings import AndroidString
from .base import Edit, Options, spliced, with_lost_spans
from .markup.xml_tree import Element, declaration_edits, parse_xml
from .messages import Messages, is_changed, keyed_text

_REFERENCE = re.compile(r"[@?][\w:./+-]+")  # to another resource
_SPACES = " \t\r\n"


class AndroidStrings(Messages):
    """A resource file. What has translatable="false" stays, and so does what <xliff:g> encloses."""

    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self.name, self._content = name, content
        # Files often use this prefix without declaring it. The replacement keeps all positions.
        root = parse_xml(content.replace("xliff:g", "xliff-g"), name)
        if root.name != "resources":
            raise InputError(
                "%s is XML, but has no Android <resources>. For plain lines, give %s.",
                *(name, Option("format", "text")),
            )
        self.texts = []
        self._strings: list[AndroidString] = []
        self._extents: list[tuple[int, int]] = []
        for path, element in _string_elements(root):
            inside = content[element.inside.start : element.inside.stop]
            xml, start = inside.strip(_SPACES), element.inside.stop - len(inside.lstrip(_SPACES))
            if xml and not _REFERENCE.fullmatch(xml):
                self._strings.append(string := AndroidString(xml))
                self._extents.append((start, start + len(xml)))
                self.texts.append(keyed_text(string.text, element.line, path))

    def checked(self, translations: Sequence[Translation]) -> list[Translation]:
        """A string whose tags no longer nest stays as it is, since the file must remain XML."""
        checked = []
        for string, new in zip(self._strings, translations, strict=True):
            is_broken = string.written(new.text) is None
            lost = string.markup if is_broken else string.lost_markup(new.text)
            named = {item for each in new.warnings for item in each.items}
            new = with_lost_spans(new, [each for each in lost if each not in named])
            checked.append(replace(new, text=string.text) if is_broken else new)
        return checked

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        found = zip(self._extents, self._strings, self.texts, translations, strict=True)
        edits = [
            Edit(*extent, xml)
            for extent, string, text, new in found
            if is_changed(text, new) and (xml := string.written(new.text))
        ]
        return spliced(self._content, [*declaration_edits(self._content), *edits]).encode()


def _string_elements(root: Element) -> Iterator[tuple[list[str], Element]]:
    """Yield each element that holds a string to translate, with the parts of its key."""
    for element in filter(_is_translatable, root.children if _is_translatable(root) else ()):
        key = element.attributes.get("name", "")
        if "string" in (element.name, element.attributes.get("type")):
            yield [key], element
        elif element.name in ("string-array", "plurals"):
            for index, item in enumerate(element.children):
                if _is_translatable(item):
                    yield [key, item.attributes.get("quantity", str(index))], item


def _is_translatable(element: Element) -> bool:
    return element.attributes.get("translatable") != "false"
