"""The alt texts of a Word document's pictures and shapes."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import quoteattr

from .passages import Markup, Passage
from .tags import Parts, has_letters, plain_text
from .xml_tree import Element, attribute_extent

_ATTRIBUTES = {"docPr": ("title", "descr"), "shape": ("alt",)}  # in DrawingML, and in the older VML
_FILE_NAME = re.compile(r"\.[a-z]{3,4}\Z", re.IGNORECASE)  # which Word fills in by default


class AltText(Passage):
    def __init__(self, text: str, extent: range) -> None:
        super().__init__([text], extent)

    def written(self, parts: Parts, markup: Markup) -> str:
        return quoteattr(plain_text(parts))


def alt_texts(element: Element, content: str) -> Iterator[AltText]:
    for name in _ATTRIBUTES.get(element.name, ()):
        text = element.attributes.get(name, "")
        if has_letters([text]) and not _FILE_NAME.search(text):
            yield AltText(text, attribute_extent(content, element, name))
