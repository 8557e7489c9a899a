"""Feeds a JSON file to the standard library's decoder, one value at a time.

`json.load` would hold all the text and all the records of a long array at once, which takes
several times the memory of the pairs.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from seqloom.common.errors import InputError
from seqloom.common.text_files import BAD_BYTES, MAX_CHARACTERS, decode_chunks, undecodable

MAX_DEPTH = 32
MAX_VALUE_CHARACTERS = 100_000_000

_FIRST_CHARACTERS = 100_000  # enough to see how the text begins
_SPACE = re.compile(r"[\s\ufeff]*")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*[\[{\]]")
_OVERLONG_STRING = re.compile(rf'"(?:[^"\\]|\\.){{{MAX_CHARACTERS}}}+')
# A number keeps its spelling. pandas writes NaN for a missing text.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


class JsonValues:
    def __init__(self, stream: io.BufferedIOBase, name: str, encoding: str | None) -> None:
        self._name, self._encoding = name, encoding
        self._chunks = decode_chunks(stream, name, encoding)
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._text, self._at, self._line = "", 0, 1

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        """Yield an array's items with their numbers, or a series of values with their lines."""
        self._read_more(_FIRST_CHARACTERS)
        if self._peek() and _ARRAY_OF_RECORDS.match(self._text, self._at):
            yield from enumerate(self._items(), 1)
        while self._peek():
            yield self._line, self._value()

    def _items(self) -> Iterator[Any]:
        self._expect("[")
        while self._peek() != "]":
            yield self._value()
            if self._peek() != "]":
                self._expect(",")
        self._expect("]")
        if self._peek():
            raise self._invalid("More follows the array", self._at)

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise too_deep(f"{self._name}, line {self._line}") from None
            except json.JSONDecodeError as error:
                # Near the end of what has been read, the value may only be unfinished.
                near_end = len(self._text) - error.pos <= MAX_CHARACTERS
                if not (near_end and self._read_more(len(self._text) - self._at)):
                    raise self._invalid(error.msg, error.pos) from error
            else:
                self._move(end)
                return value

    def _peek(self) -> str:
        """Skip white space, and return the next character, or "" at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._move(space.end())
            if self._at < len(self._text) or not self._read_more(1):
                return self._text[self._at : self._at + 1]

    def _expect(self, character: str) -> None:
        if self._peek() != character:
            raise self._invalid(f"Expecting {character!r}", self._at)
        self._move(self._at + 1)

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self, least: int) -> bool:
        parts, added = [self._text[self._at :]], 0
        if len(parts[0]) > MAX_VALUE_CHARACTERS:
            raise InputError(
                f"{self._name}, line {self._line}: one object is over the limit of "
                f"{MAX_VALUE_CHARACTERS:,} characters. Save the pairs as JSON Lines."
            )
        for chunk in self._chunks:
            parts.append(self._newlines.decode(chunk))
            if (added := added + len(parts[-1])) > least:
                break
        if not added:
            return False
        self._text, self._at = "".join(parts), 0
        if (bad := self._text.find(BAD_BYTES)) >= 0:
            raise undecodable(self._place(bad), self._encoding)
        return True

    def _place(self, position: int) -> str:
        line = self._line + self._text.count("\n", self._at, position)
        return f"{self._name}, line {line}"

    def _invalid(self, problem: str, position: int) -> InputError:
        if _OVERLONG_STRING.match(self._text, position):
            problem = f"A text is over the limit of {MAX_CHARACTERS:,} characters"
        problem = re.sub("( starting)? at$", "", problem)
        excerpt = self._text[position : position + 30].partition("\n")[0]
        where = f"at {excerpt!r}" if excerpt else "at its end"
        place = self._place(position)
        if self._text.count("\n", self._at, position):
            place += f" (in the value that starts on line {self._line})"
        return InputError(f"{place}: {problem} {where}. Correct the JSON there.")


def too_deep(place: str) -> InputError:
    return InputError(f"{place} is nested past the limit of {MAX_DEPTH} levels. Flatten it.")
