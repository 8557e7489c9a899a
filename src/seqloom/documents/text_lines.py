"""A whole file of plain lines, as one of a folder's documents."""

import logging
import re
from collections.abc import Sequence

from seqloom.common.errors import Option
from seqloom.modeling.text.results import Translation

from .base import Document, EditableLines, Options, Place, Text
from .wrapped_lines import looks_wrapped

logger = logging.getLogger(__name__)


class TextLines(Document):
    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self._file = EditableLines(content)
        self.texts = [Text(line, Place(n)) for n, line in enumerate(self._file.texts, 1)]
        hint_if_wrapped(self._file.texts, name)

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        lines = (re.sub(r"\r?\n", " ", translation.text) for translation in translations)
        return self._file.edited({range(n, n + 1): [line] for n, line in enumerate(lines)}).encode()


def hint_if_wrapped(lines: Sequence[str], name: str) -> None:
    if looks_wrapped(lines):
        logger.warning(
            "%s looks wrapped, and each line is translated alone. To join them, give %s.",
            *(name, Option("join_lines", True)),
        )
