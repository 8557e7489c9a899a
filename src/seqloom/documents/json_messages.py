"""Messages in JSON: nested keys, Flutter's ARB, and those of browser extensions and FormatJS."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from seqloom.common.errors import InputError, Option
from seqloom.modeling.text.results import Translation

from .base import Edit, Options, spliced
from .messages import Messages, check_depth, is_changed, keyed_text

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}},:]|\r\n?|\n")
_COMMENT_OR_STRING = re.compile(rf"({_STRING})|{_COMMENT}|\A\ufeff")
_ESCAPE = re.compile(r"\\u(?i:d[89ab]..\\u)?....|\\.")
_MESSAGE_FIELDS = {"message", "defaultMessage"}
_DESCRIBING_FIELDS = {"description", "placeholders", "id", "meaning", "file", "start", "end"}


class _Value(NamedTuple):
    path: tuple[str, ...]
    line: int
    literal: re.Match[str]


class JsonMessages(Messages):
    """A JSON file whose string values are messages. It may have comments."""

    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self.name, self._content = name, content
        plain = _COMMENT_OR_STRING.sub(lambda found: found[1] or _blanked(found[0]), content)
        _check_nesting(plain, name)
        is_described = _is_described(_loaded(plain, name))
        self._values = [v for v in _string_values(plain) if _is_message(v.path, is_described)]
        self.texts = [keyed_text(json.loads(v.literal[0]), v.line, v.path) for v in self._values]
        self._is_ascii = content.isascii() and not all(t.source.isascii() for t in self.texts)

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        edits = (
            Edit(*value.literal.span(), self._literal(new.text, value.literal[0]))
            for value, text, new in zip(self._values, self.texts, translations, strict=True)
            if is_changed(text, new)
        )
        return spliced(self._content, edits).encode()

    def _literal(self, text: str, source: str) -> str:
        """Write a string, and escape each character that its source escapes."""
        escapes = {json.loads(f'"{escape}"'): escape for escape in _ESCAPE.findall(source)}
        written = {c: json.dumps(c, ensure_ascii=self._is_ascii)[1:-1] for c in set(text)}
        return f'"{text.translate(str.maketrans(written | escapes))}"'


def _blanked(comment: str) -> str:
    return re.sub(r"[^\r\n]", " ", comment)


def _loaded(content: str, name: str) -> Any:
    try:
        return json.loads(content, parse_int=float)  # int() refuses very long numbers
    except json.JSONDecodeError as error:
        raise InputError(
            "%s, line %d, column %d is not JSON: %s. Correct it, or give %s for plain lines.",
            *(name, error.lineno, error.colno, error.msg.removesuffix(" at")),
            Option("format", "text"),
        ) from None


def _tokens(content: str) -> Iterator[tuple[int, re.Match[str]]]:
    line = 1
    for token in _TOKEN.finditer(content):
        if token[0].isspace():
            line += 1
        else:
            yield line, token


def _check_nesting(content: str, name: str) -> None:
    depth = 0
    for line, token in _tokens(content):
        depth += (token[0] in "{[") - (token[0] in "}]")
        check_depth(depth, name, line)


def _string_values(content: str) -> Iterator[_Value]:
    """Find the strings of valid JSON that aren't keys. `json` itself gives no positions."""
    path: list[str | int] = []  # an object's key, or an array's index
    previous = ""
    for line, token in _tokens(content):
        kind = token[0][0]
        if kind in "{[":
            path.append("" if kind == "{" else 0)
        elif kind in "}]":
            path.pop()
        elif kind == "," and isinstance(path[-1], int):
            path[-1] += 1
        elif kind == '"' and path and isinstance(path[-1], str) and previous != ":":
            path[-1] = json.loads(token[0])
        elif kind == '"':
            yield _Value(tuple(map(str, path)), line, token)
        previous = kind


def _is_described(data: Any) -> bool:
    """Whether each entry is an object of a message and notes on it."""
    entries = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return all(
        isinstance(entry, dict)
        and entry.keys() & _MESSAGE_FIELDS
        and entry.keys() <= _MESSAGE_FIELDS | _DESCRIBING_FIELDS
        for entry in entries
    )


def _is_message(path: Sequence[str], is_described: bool) -> bool:
    if not path:
        return True
    if is_described:
        return len(path) == 2 and path[1] in _MESSAGE_FIELDS
    is_about_message = path[0].startswith("@") and len(path) > 1  # in ARB
    return not (is_about_message or path[0].startswith("@@") or path[0] == "$schema")
