"""Translates the branches of ICU's plurals and selects: {n, plural, one {# file} other {...}}."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from .escaping import escaped_except

MAX_NESTING = 10
_LONGEST_COPIED = 200  # characters around a selector that are copied into its branches

_SELECTOR = re.compile(r"\{\s*+([\w.]++)\s*+,\s*+(plural|selectordinal|select)\s*+,")
_BRANCH = re.compile(r"\s*+(?:offset:\s*+\d++\s*+)?[^\s{}]++\s*+\{")
_SINGULAR = re.compile(r"(?<!\S)(?:one|=1)\s*+\{")
_SELECTOR_END = re.compile(r"\s*+\}")
_ARGUMENT = re.compile(r"\{(?:[^{}]|\{[^{}]*+\})*+\}")
_QUOTED = {
    False: re.compile(r"'[{}<](?:[^']|'')*+'"),
    True: re.compile(r"'[{}<#](?:[^']|'')*+'"),  # in a plural
}
_TEXT = re.compile(r"''|[^{}'#]++|['#]")


class BadMessage(ValueError):
    """A message has a plural or a select that can't be read."""


@dataclass(frozen=True)
class _Fixed:
    """An argument, a plural's # or quoted text. The model sees `placeholder` in its place."""

    source: str
    placeholder: str


@dataclass(frozen=True)
class _Selector:
    name: str
    is_plural: bool
    start: str
    branches: list[tuple[str, "_Nodes"]]  # such as " one {", and what follows it
    end: str


_Nodes = list[str | _Fixed | _Selector]


def has_branches(message: str) -> bool:
    return _SELECTOR.search(message) is not None


def by_branches(message: str, translate: Callable[[str], str]) -> str:
    """Translate a message, branch by branch if it has any."""
    if not has_branches(message):
        return _without_new_syntax(translate(message), message)
    nodes, end = _parse(message, 0, None, 0)
    if end < len(message):
        raise BadMessage("has a } too many")
    return _translated(nodes, False, translate, translate)


def count_names(message: str) -> tuple[str, ...]:
    """The arguments that the message's plurals count."""
    return tuple({name for name, kind in _SELECTOR.findall(message) if kind == "plural"})


def singular_branches(message: str) -> set[str]:
    """The texts of the branches for a count of one, as `by_branches` gives them to translate."""
    found: dict[str, str] = {}
    with suppress(BadMessage):
        if has_branches(message):
            nodes, _ = _parse(message, 0, None, 0)
            _translated(nodes, False, str, lambda text: found.setdefault(text, text))
    return set(found)


def _parse(message: str, at: int, count: str | None, depth: int) -> tuple[_Nodes, int]:
    """Read up to a closing brace. `count` is the argument that # stands for, if there is one."""
    nodes: _Nodes = []
    while at < len(message) and message[at] != "}":
        if found := _SELECTOR.match(message, at):
            selector, at = _parse_selector(found, count, depth + 1)
            nodes.append(selector)
            continue
        if found := _ARGUMENT.match(message, at):
            nodes.append(_Fixed(found[0], found[0]))
        elif found := _QUOTED[count is not None].match(message, at):
            nodes.append(_Fixed(found[0], "{quoted}"))
        elif not (found := _TEXT.match(message, at)):
            raise BadMessage("has a { that isn't closed")
        elif found[0] == "#" and count:
            nodes.append(_Fixed("#", f"{{{count}}}"))
        else:
            nodes.append(found[0].replace("''", "'"))
        at = found.end()
    return nodes, at


def _parse_selector(start: re.Match[str], count: str | None, depth: int) -> tuple[_Selector, int]:
    if depth > MAX_NESTING:
        raise BadMessage(f"nests plurals and selects more than {MAX_NESTING} deep")
    message, at, name, is_plural = start.string, start.end(), start[1], start[2] != "select"
    branches = []
    while branch := _BRANCH.match(message, at):
        nodes, at = _parse(message, branch.end(), name if is_plural else count, depth)
        branches.append((branch[0], nodes))
        at += 1
    if not (branches and (end := _SELECTOR_END.match(message, at))):
        raise BadMessage(f"has a {start[2]} whose braces don't match")
    return _Selector(name, is_plural, start[0], branches, end[0]), end.end()


def _translated(
    nodes: _Nodes,
    in_plural: bool,
    translate: Callable[[str], str],
    translate_singular: Callable[[str], str],
) -> str:
    nodes = _as_whole_sentences(nodes)
    shown: list[str] = []
    written: dict[str, str] = {}  # by placeholder
    for node in nodes:
        if isinstance(node, _Selector):
            branches, is_plural = "", in_plural or node.is_plural
            for label, branch in node.branches:
                own = translate_singular if _SINGULAR.search(label) else translate
                branches += label + _translated(branch, is_plural, own, translate_singular) + "}"
            node = _Fixed(node.start + branches + node.end, f"{{{node.name}}}")
        if isinstance(node, _Fixed):
            placeholder = node.placeholder
            while written.setdefault(placeholder, node.source) != node.source:
                placeholder = f"{placeholder[:-1]}_{len(shown)}}}"
            node = placeholder
        shown.append(node)
    text = translate("".join(shown)) if _has_words(nodes) else "".join(shown)
    parts, done = [], 0
    for found in _ARGUMENT.finditer(text):
        if found[0] in written:
            parts += [_quoted(text[done : found.start()], in_plural), written[found[0]]]
            done = found.end()
    return "".join([*parts, _quoted(text[done:], in_plural)])


def _as_whole_sentences(nodes: _Nodes) -> _Nodes:
    """Move the words around a single selector into its branches, since they may have to agree."""
    places = [index for index, node in enumerate(nodes) if isinstance(node, _Selector)]
    if len(places) != 1 or not _has_words(nodes):
        return nodes
    before, selector, after = nodes[: places[0]], nodes[places[0]], nodes[places[0] + 1 :]
    assert isinstance(selector, _Selector)
    around = "".join(n.source if isinstance(n, _Fixed) else str(n) for n in (*before, *after))
    if len(around) > _LONGEST_COPIED or "#" in around:  # in a branch, # has another meaning
        return nodes
    branches = [(label, [*before, *branch, *after]) for label, branch in selector.branches]
    return [_Selector(selector.name, selector.is_plural, selector.start, branches, selector.end)]


def _has_words(nodes: _Nodes) -> bool:
    return any(isinstance(node, str) and any(map(str.isalpha, node)) for node in nodes)


def _quoted(text: str, in_plural: bool) -> str:
    """Write text so that ICU reads no syntax in it. An apostrophe can start a quotation."""
    syntax = "{}#" if in_plural else "{}"

    def quote(found: re.Match[str]) -> str:
        return "''" if found[0] == "'" else "'" + found[0].replace("'", "''") + "'"

    return re.sub(rf"'(?![\w\s])|[{syntax}][{syntax}']*+", quote, text)


def _without_new_syntax(translation: str, source: str) -> str:
    """For a message that may or may not be ICU's, so that quoting is no remedy."""
    if "'{" not in source:
        translation = re.sub(r"(?<=\w)'(?=\{)", "’", translation)  # as in l'{name}
    if all(translation.count(brace) <= source.count(brace) for brace in "{}"):
        return translation
    return escaped_except(translation, _ARGUMENT, _ARGUMENT.findall(source), _as_parentheses)


def _as_parentheses(text: str) -> str:
    return text.replace("{", "(").replace("}", ")")
