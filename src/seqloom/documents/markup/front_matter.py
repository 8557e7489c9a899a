"""The metadata at the top of a Markdown file. Only its title and description are translated."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import yaml

from ..base import MAX_DEPTH
from ..yaml_scalars import STRING, rewritten_scalar, tag_of
from .html_tokens import Malformed
from .passages import Markup, Passage
from .tags import Parts, has_letters, plain_text

_FRONT_MATTER = re.compile(
    r"\ufeff?(?:---[ \t]*(?P<yaml>[\r\n]"
    r"(?=\s*+(?:#[^\r\n]*+\s++)*+[\w\"'-][^\r\n:]*+:)(?s:.*?))"  # without a key, --- is a rule
    r"(?<=[\r\n])(?:---|\.\.\.)|\+\+\+[ \t]*(?P<toml>[\r\n](?s:.*?))(?<=[\r\n])\+\+\+)"
    r"[ \t]*(?![^\r\n])"
)
_KEYS = ("title", "subtitle", "description", "summary")
_TOML_VALUE = re.compile(rf'(?<=[\r\n])({"|".join(_KEYS)}) *= *"([^"\\\r\n]+)"|(?<=[\r\n])\[')


class _Value(Passage):
    def __init__(self, key: str, text: str, extent: range, write: Callable[[str], str]) -> None:
        super().__init__([text], extent)
        self.label, self._write = f"key {key}", write

    def written(self, parts: Parts, markup: Markup) -> str:
        return self._write(plain_text(parts))


def read_front_matter(content: str) -> tuple[int, list[Passage]]:
    """Return where the Markdown starts, and the passages before that."""
    found = _FRONT_MATTER.match(content)
    if found is None:
        return int(content.startswith("\ufeff")), []
    if found["yaml"]:
        return found.end(), [*_yaml_values(found["yaml"], found.start("yaml"))]
    return found.end(), [*_toml_values(found["toml"], found.start("toml"))]


def _yaml_values(text: str, offset: int) -> Iterator[Passage]:
    nodes = _top_level_nodes(text, offset)
    for key, value in zip(nodes[::2], nodes[1::2], strict=False):
        if not all(isinstance(node, yaml.ScalarEvent) for node in (key, value)):
            continue
        is_text = tag_of(value) == STRING and has_letters([value.value])
        if key.value in _KEYS and is_text and not (value.anchor or value.tag):
            start = offset + value.start_mark.index
            old = text[value.start_mark.index : value.end_mark.index].rstrip()
            write = partial(rewritten_scalar, old, in_flow=False)
            yield _Value(key.value, value.value.strip(), range(start, start + len(old)), write)


def _top_level_nodes(text: str, offset: int) -> list[Any]:
    nodes: list[Any] = []
    depth = 0
    try:
        for event in yaml.parse(text, yaml.SafeLoader):
            if depth == 1 and isinstance(event, yaml.NodeEvent):
                nodes.append(event)
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise Malformed(offset, f"starts YAML that nests over the limit of {MAX_DEPTH}")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        position = offset + (mark.index if mark else 0)
        raise Malformed(position, "has front matter that is not YAML") from None
    return nodes


def _toml_values(text: str, offset: int) -> Iterator[Passage]:
    for found in _TOML_VALUE.finditer(text):
        if not found[1]:  # a table starts
            return
        extent = range(offset + found.start(2) - 1, offset + found.end())
        yield _Value(found[1], found[2], extent, _toml_string)


def _toml_string(text: str) -> str:
    """TOML's escapes are JSON's, but DEL needs one too."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
