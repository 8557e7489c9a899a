"""Reads and writes the content of one Android string: XML, with Android's own escapes inside."""

import html
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from xml.parsers import expat

from seqloom.modeling.text.spans import parse, spans_of

_ATTRIBUTES = r"""(?:"[^"]*+"|'[^']*+'|[^"'>])*+"""
_TOKEN = re.compile(
    r"<!\[CDATA\[(?P<cdata>.*?)\]\]>"
    rf"|(?P<kept><xliff:g\b{_ATTRIBUTES}(?<!/)>(?P<inner>[^<]*+)</xliff:g>)"
    rf"|(?P<markup><!--.*?-->|<\?.*?\?>|<{_ATTRIBUTES}>)"
    r"|(?P<text>[^<]++)",
    re.DOTALL,
)
_CHARACTER = re.compile(r'\\u[0-9a-fA-F]{4}|\\.|"|[ \t\r\n]++|[^\\" \t\r\n]++', re.DOTALL)
_MARKUP = re.compile(r"<[^<>]*+>|\{[^{}]*+\}|%[-#+,(\d.$]*+[a-zA-Z]")
_FORMAT = re.compile(r"%(?:\d+\$)?[-#+0,(]*\d*(?:\.\d+)?[a-zA-Z]")
_PERCENT = re.compile(rf"%%|{_FORMAT.pattern}|(%)")
_NEEDS_ESCAPE = re.compile(r"""[\\'"\0-\x1f\x7f-\x9f\ufffe\uffff]|^[@? ]|(?<= ) | \Z""")
_CONTROLS = {"n": "\n", "t": "\t"}
_ESCAPES = {"\n": r"\n", "\t": r"\t"} | {character: f"\\{character}" for character in "\\'\"@?"}


class AndroidString:
    """`text` is what the app shows, with the string's tags in it."""

    def __init__(self, xml: str) -> None:
        self._markup: list[tuple[str, str]] = []  # as it is in `text`, and as in the file
        self._is_quoted = re.fullmatch(r'"(?:[^"\\<]|\\.)*+"', xml, re.DOTALL) is not None
        self._is_cdata = xml.startswith("<![CDATA[") and xml.find("]]>") == len(xml) - 3
        # Android drops the bare quotation marks of <a href="b"> in CDATA, but the file keeps them.
        tags = re.findall(r"<\w[^<>]*+>", xml) if self._is_cdata else []
        self._html = {_escaped("".join(self._read(f"<![CDATA[{tag}]]>"))): tag for tag in tags}
        # \uD83D\uDE00 is one character.
        units = "".join(self._read(xml)).encode("utf-16", "surrogatepass")
        self.text = units.decode("utf-16", "surrogatepass")

    def _read(self, xml: str) -> Iterator[str]:
        in_quotes = False
        for token in _TOKEN.finditer(xml):
            if token["kept"] or token["markup"]:
                self._markup.append((shown := _shown(token), token[0]))
                yield shown
                continue
            for found in _CHARACTER.findall(token["cdata"] or html.unescape(token["text"] or "")):
                if found == '"':
                    in_quotes = not in_quotes
                elif found[0] == "\\":
                    is_code = len(found) > 2
                    yield chr(int(found[2:], 16)) if is_code else _CONTROLS.get(found[1], found[1])
                else:
                    yield " " if found[0] in " \t\r\n" and not in_quotes else found

    @property
    def markup(self) -> list[str]:
        return [shown for shown, _ in self._markup]

    def lost_markup(self, translation: str) -> list[str]:
        return list(Counter(self.markup) - Counter(_MARKUP.findall(translation)))

    def written(self, translation: str) -> str | None:
        """The XML for a translation, or `None` if its tags don't nest."""
        if _FORMAT.search(self.text) and not any(_PERCENT.findall(self.text)):
            translation = _PERCENT.sub(lambda found: found[0] + (found[1] or ""), translation)
        if self._is_cdata and "]]>" not in translation:
            text = _MARKUP.sub(lambda tag: self._html.get(tag[0], tag[0]), _escaped(translation))
            return f"<![CDATA[{text}]]>"
        xml = "".join(self._write(translation))
        if self._is_quoted:  # quotation marks keep all spaces
            return '"' + re.sub(r"(\\\\)|\\u0020", lambda found: found[1] or " ", xml) + '"'
        return xml if _is_well_formed(xml) else None

    def _write(self, translation: str) -> Iterator[str]:
        unused: dict[str, deque[str]] = defaultdict(deque)
        for shown, xml in self._markup:
            unused[shown].append(xml)
        pieces, done = [], 0
        for found in _MARKUP.finditer(translation):
            if unused[found[0]]:
                pieces.append((translation[done : found.start()], unused[found[0]].popleft()))
                done = found.end()
        pieces.append((translation[done:], ""))
        for index, (text, markup) in enumerate(pieces):
            # Padded, so that a space next to markup isn't escaped as one at the string's end is.
            padded = "x" * (index > 0) + text + "x" * bool(markup)
            escaped = html.escape(_escaped(padded), quote=False)
            yield escaped[index > 0 : len(escaped) - bool(markup)] + markup


def _shown(token: re.Match[str]) -> str:
    """Markup in a form that the model keeps. <xliff:g> marks what must not be translated."""
    shown = token["inner"] if token["kept"] else token[0]
    is_kept = [span.source for span in spans_of(parse(shown))] == [shown]
    if is_kept and _MARKUP.fullmatch(shown):
        return shown
    if token["kept"]:
        return "{" + re.sub(r"\W+", "_", shown).strip("_")[:40] + "}"
    is_start = re.fullmatch(r"<([\w:.-]+).*[^/]>", shown, re.DOTALL)
    return f"<{is_start[1]}>" if is_start else "<x/>"


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda c: _ESCAPES.get(c[0]) or f"\\u{ord(c[0]):04X}", text)


def _is_well_formed(xml: str) -> bool:
    try:
        expat.ParserCreate().Parse(f"<string>{xml}</string>", True)
    except expat.ExpatError:
        return False
    return True
