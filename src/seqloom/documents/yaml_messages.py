"""Messages in YAML, as Rails and Symfony keep them."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import language_code
from seqloom.modeling.text.results import Translation

from .base import Edit, Options, spliced
from .messages import Messages, check_depth, is_changed, keyed_text
from .yaml_scalars import STRING, rewritten_scalar, tag_of

logger = logging.getLogger(__name__)

_PROPERTIES = re.compile(r"(?:(?:&[\w-]++|!\S*+)\s*+(?:#[^\r\n]*+\s*+)*+)*+")  # an anchor and a tag
_RUBY_SYMBOL = re.compile(r":\w+")
_WORDS_READ_AS_BOOLEANS = {"Yes", "No", "On", "Off"}


class _Parser(yaml.SafeLoader):
    """Also reads Ruby's symbols in a list, as in [:day, :month]."""

    def check_value(self) -> bool:
        return not self._is_at_symbol() and super().check_value()

    def check_plain(self) -> bool:
        return self._is_at_symbol() or super().check_plain()

    def _is_at_symbol(self) -> bool:
        return self.allow_simple_key and self.peek() == ":" and self.peek(1).isalpha()


@dataclass
class _Collection:
    """A mapping or a sequence that is being read."""

    is_mapping: bool
    is_flow: bool
    is_key: bool  # it is a key, or lies in one
    count: int = 0  # of the keys and values so far
    key: str = ""

    @property
    def expects_key(self) -> bool:
        return self.is_key or (self.is_mapping and self.count % 2 == 0)


@dataclass(frozen=True)
class _Value:
    path: list[str]
    event: Any
    in_flow: bool

    @property
    def line(self) -> int:
        return _line_of(self.event)


class YamlMessages(Messages):
    """A YAML file whose string values are messages."""

    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self.name, self._content = name, content
        values = list(_scalar_values(content, name))
        self._values = list(filter(_is_message, values))
        self.texts = [keyed_text(v.event.value, v.line, v.path) for v in self._values]
        _warn_of_booleans(values, name)
        _warn_of_language_key(values, name, options.target_language)

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        edits = (
            self._edit(value, new.text)
            for value, text, new in zip(self._values, self.texts, translations, strict=True)
            if is_changed(text, new)
        )
        return spliced(self._content, edits).encode()

    def _edit(self, value: _Value, text: str) -> Edit:
        properties = _PROPERTIES.match(self._content, value.event.start_mark.index)
        assert properties is not None
        start, end = properties.end(), value.event.end_mark.index
        return Edit(start, end, rewritten_scalar(self._content[start:end], text, value.in_flow))


def _scalar_values(content: str, name: str) -> Iterator[_Value]:
    """Yield the scalars that aren't keys. Aliases aren't followed, and no object is built."""
    around: list[_Collection] = []
    for event in _events(content, name):
        if isinstance(event, yaml.CollectionEndEvent):
            around.pop()
        if not isinstance(event, yaml.NodeEvent):
            continue
        is_key = bool(around) and around[-1].expects_key
        if around:
            if not around[-1].is_mapping:
                around[-1].key = str(around[-1].count)
            elif is_key:
                around[-1].key = getattr(event, "value", "?")
            around[-1].count += 1
        if isinstance(event, yaml.CollectionStartEvent):
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            around.append(_Collection(is_mapping, bool(event.flow_style), is_key))
            check_depth(len(around), name, _line_of(event))
        elif isinstance(event, yaml.ScalarEvent) and not is_key:
            yield _Value([each.key for each in around], event, any(c.is_flow for c in around))


def _events(content: str, name: str) -> Iterator[Any]:
    try:
        yield from yaml.parse(content, _Parser)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise _malformed(name, line, str(error.problem)) from None
    except yaml.reader.ReaderError as error:
        line = content.count("\n", 0, error.position) + 1
        raise _malformed(name, line, "it has a control character") from None


def _line_of(event: Any) -> int:
    return event.start_mark.line + 1


def _malformed(name: str, line: int, problem: str) -> InputError:
    return InputError(
        "%s, line %d is not YAML: %s. Correct it, or give %s for plain lines.",
        *(name, line, problem, Option("format", "text")),
    )


def _is_message(value: _Value) -> bool:
    # Rails reads these words as code.
    is_setting = value.path[-3:-1] == ["date", "order"] or value.path[-1:] == ["round_mode"]
    is_code = is_setting or _RUBY_SYMBOL.fullmatch(value.event.value)
    return tag_of(value.event) == STRING and not is_code


def _warn_of_booleans(values: list[_Value], name: str) -> None:
    for value in values:
        if value.event.value in _WORDS_READ_AS_BOOLEANS and tag_of(value.event) != STRING:
            logger.warning(
                "%s, line %d: YAML reads %s as true or false. Quote it to have it translated.",
                *(name, value.line, value.event.value),
            )


def _warn_of_language_key(values: list[_Value], name: str, target: str | None) -> None:
    roots = {value.path[0] for value in values if len(value.path) > 1}
    language = language_code(root := roots.pop()) if len(roots) == 1 else None
    if language and root.startswith(language) and root != target:
        logger.warning(
            "%s: the top key %r stays, like every key. Rails needs it changed to %s.",
            *(name, root, repr(target) if target else "the new language"),
        )
