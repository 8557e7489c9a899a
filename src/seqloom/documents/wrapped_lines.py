"""Plain text whose sentences run over several lines."""

from collections.abc import Sequence
from itertools import islice

from seqloom.modeling.text.results import Translation

from .base import Document, Edit, Options, Place, Text, spliced
from .line_breaks import ends_sentence
from .paragraphs import find_paragraphs

_LINES_SAMPLED, _LEAST_BREAKS, _WIDEST = 200, 2, 120


class WrappedText(Document):
    """A text file with one text for each paragraph. Translations are wrapped to the same width."""

    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self._content = content
        self._paragraphs = list(find_paragraphs(content, is_prose=True))
        self.texts = [Text(each.text, Place(each.line)) for each in self._paragraphs]

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        edits = (
            Edit(paragraph.start, paragraph.end, paragraph.laid_out(new.text))
            for paragraph, new in zip(self._paragraphs, translations, strict=True)
            if new.text != paragraph.text
        )
        return spliced(self._content, edits).encode()


def looks_wrapped(lines: Sequence[str]) -> bool:
    """Whether a fifth of a file's first lines break off in a sentence that a later line ends."""
    sample = [line[: 2 * _WIDEST] for line in islice(lines, _LINES_SAMPLED)]
    breaks = sum(
        not ends_sentence(line, "The")
        for paragraph in find_paragraphs("\n".join(sample))
        if paragraph.width <= _WIDEST and ends_sentence(paragraph.lines[-1], "The")
        for line in paragraph.lines[:-1]
    )
    return breaks >= max(_LEAST_BREAKS, sum(map(bool, sample)) / 5)
