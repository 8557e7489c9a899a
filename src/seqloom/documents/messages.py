"""What catalogues and other files of a program's messages share: a message may have parts."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from seqloom.common.errors import InputError
from seqloom.modeling.text.results import Translation, merge_warnings

from .base import MAX_DEPTH, Document, Edit, Place, Text, spliced
from .icu import BadMessage, by_branches, count_names, singular_branches
from .paragraphs import find_paragraphs

logger = logging.getLogger(__name__)

_LONGEST_KEY = 200
# Other messages and values, as i18next, Vue I18n, browser extensions and Laravel refer to them.
_REFERENCE = re.compile(
    r"\$t\([^()\n]{1,200}+\)|@(?:\.\w++)?:[\w.-]*\w|\$\w++\$|\$\d(?![.,]?\d)"
    r"|(?<![^\s(\"']):[a-z]\w++(?!:)"
)
# Such as "MMM d, yyyy". It needs a doubled letter, since "a" and "y" are words too.
_DATE_PATTERN = re.compile(
    r"(?=.*?(?:yy|YY|MM|dd|DD|HH|mm))(?:(?:Do|([yYMLdDEHhmsSaAzZ])\1*+)(?:[ ,./:-]++|\Z)){2,}+"
)


class Messages(Document):
    """A file with one text for each message. The model gets a message's branches and columns."""

    name: str

    def translated(
        self,
        translate: Callable[[Sequence[Text]], list[Translation]],
        is_approved: Callable[[Text], bool] = lambda text: False,
    ) -> list[Translation]:
        """Return a result for each text. The workflow calls this in place of `translate(texts)`.

        `is_approved` says whether the memory has a whole message, which is then not taken apart.
        """
        parts = [None if is_approved(text) else self._parts(text) for text in self.texts]
        asked = [
            part
            for text, its_parts in zip(self.texts, parts, strict=True)
            for part in ([text] if its_parts is None else _as_texts(its_parts, text))
        ]
        found = iter(translate(asked))
        return [
            next(found)
            if its_parts is None
            else self._joined(text.source, {part: next(found) for part in its_parts})
            for text, its_parts in zip(self.texts, parts, strict=True)
        ]

    def by_parts(self, message: str, translate: Callable[[str], str]) -> str:
        """Call `translate` for each part of a message, and put the results together."""
        if _DATE_PATTERN.fullmatch(message):
            return message
        by_lines = partial(_by_paragraphs, translate=partial(_keeping_references, translate))
        return by_branches(message, by_lines)

    def _parts(self, text: Text) -> list[str]:
        parts: dict[str, str] = {}
        try:
            self.by_parts(text.source, lambda part: parts.setdefault(part, part))
        except BadMessage as error:
            logger.warning(
                "%s, line %s: the message %s, and is not translated. Correct its ICU syntax.",
                *(self.name, text.place, error),
            )
        return list(parts)

    def _joined(self, message: str, results: dict[str, Translation]) -> Translation:
        is_copy = all(result.text == part for part, result in results.items())
        text = message if is_copy else self.by_parts(message, lambda part: results[part].text)
        found = list(results.values())
        if len(found) <= 1:
            return replace(found[0], text=text) if found else Translation(text)
        return Translation(
            text,
            merge_warnings(warning for each in found for warning in each.warnings),
            origin="memory" if all(each.origin == "memory" for each in found) else "model",
            confidence=min((e.confidence for e in found if e.confidence is not None), default=None),
            doubtful=any(each.doubtful for each in found),
            untranslated=tuple(word for each in found for word in each.untranslated),
        )


def _as_texts(parts: list[str], message: Text) -> Iterator[Text]:
    singular, counts = singular_branches(message.source), count_names(message.source)
    for part in parts:
        is_singular = message.is_singular or part in singular
        yield replace(message, source=part, is_singular=is_singular, counts=counts)


def keyed_text(source: str, line: int, path: Sequence[str]) -> Text:
    """A message's key names it in warnings, and is its context for the memory."""
    key = ".".join(step[:_LONGEST_KEY] for step in path)
    shown = " ".join(key[-_LONGEST_KEY:].encode(errors="replace").decode().split())
    is_singular = key.endswith((".one", "_one"))  # in Android and Rails, and in i18next
    return Text(source, Place(line, shown and f"key {shown}"), key, is_singular)


def check_depth(depth: int, name: str, line: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"{name}, line {line} is nested more than {MAX_DEPTH} deep. Flatten it.")


def is_changed(text: Text, translation: Translation) -> bool:
    """Whether to write a translation. An empty one would leave a program without the message."""
    return translation.text != text.source and all(map(str.strip, (text.source, translation.text)))


def _by_paragraphs(message: str, translate: Callable[[str], str]) -> str:
    paragraphs = list(find_paragraphs(message))
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    if [paragraph.text for paragraph in paragraphs] == lines:  # nothing is wrapped or aligned
        return translate(message)
    edits = (
        Edit(paragraph.start, paragraph.end, paragraph.laid_out(new))
        for paragraph in paragraphs
        if (new := translate(paragraph.text)) != paragraph.text
    )
    return spliced(message, edits)


def _keeping_references(translate: Callable[[str], str], text: str) -> str:
    """In braces, a reference is a placeholder to the model."""
    hidden = {f"{{{reference}}}": reference for reference in _REFERENCE.findall(text)}
    if not hidden or any(placeholder in text for placeholder in hidden):
        return translate(text)
    translation = translate(_REFERENCE.sub(r"{\g<0>}", text))
    return re.sub(r"\{[^{}]*+\}", lambda found: hidden.get(found[0], found[0]), translation)
