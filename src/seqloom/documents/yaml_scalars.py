"""Writes a text as a YAML scalar, in the style of the one that it replaces."""

import re
import sys
from typing import Any

import yaml

from .line_breaks import display_width, wrapped

STRING = "tag:yaml.org,2002:str"

_RESOLVER = yaml.resolver.Resolver()
_BLOCK = re.compile(
    r"(?P<header>[|>][-+\d]*+)(?P<comment>[^\r\n]*+)(?P<newline>\r\n?|\n)"
    r"(?: *+[\r\n])*+(?P<indent> *+)"
)
_LEAST_WIDTH = 60  # of a folded block
_LINE_BREAK = re.compile("[\r\n\x85\u2028\u2029]")


def tag_of(scalar: Any) -> str:
    """The type of a scalar's event, such as `STRING`."""
    return scalar.tag or _RESOLVER.resolve(yaml.ScalarNode, scalar.value, scalar.implicit)


def rewritten_scalar(old: str, text: str, in_flow: bool) -> str:
    """Keep the style of `old` if YAML then reads `text`. Double quotes can hold any text."""
    quoted = yaml.dump(text, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")
    if block := _BLOCK.match(old):
        ending = old[len(old.rstrip()) :]
        new = _as_block(block, text) + ending
        # An indentation indicator counts from the parent's indentation, which isn't known here.
        is_usable = not any(map(str.isdigit, block["header"])) and _reads_as(new, text, in_flow)
        return new if is_usable else quoted + block["comment"] + ending
    if old[0] == '"' or _LINE_BREAK.search(text):
        return quoted
    # Parsers differ on whether such words as 1e3 and y are strings.
    may_be_plain = old[0] != "'" and text[0].isalpha() and len(text) > 1
    if may_be_plain and _reads_as(text, text, in_flow):
        return text
    new = "'" + text.replace("'", "''") + "'"
    return new if old[0] == "'" and _reads_as(new, text, in_flow) else quoted


def _as_block(old: re.Match[str], text: str) -> str:
    lines = text.rstrip().split("\n")
    if old["header"][0] == ">":
        width = max(_LEAST_WIDTH, *map(display_width, old.string.splitlines()[1:]))
        lines = _folded(lines, width - len(old["indent"]))
    indented = [line and old["indent"] + line for line in lines]
    return old["newline"].join([old["header"] + old["comment"], *indented])


def _folded(lines: list[str], width: int) -> list[str]:
    """A folded block reads a single line break as a space, so a real one takes an empty line."""
    folded: list[str] = []
    for line in lines:
        folded += [""] * bool(folded and line) + wrapped(line, width)
    return folded


def _reads_as(scalar: str, text: str, in_flow: bool) -> bool:
    try:
        events = yaml.parse(f"[{scalar}]" if in_flow else f"- {scalar}", yaml.SafeLoader)
        _, _, _, first, following = (next(events) for _ in range(5))
    except yaml.YAMLError:
        return False
    is_text = isinstance(first, yaml.ScalarEvent) and (first.value, tag_of(first)) == (text, STRING)
    return is_text and isinstance(following, yaml.SequenceEndEvent)
