"""Gathers the passages of HTML: the runs of text and inline tags between blocks, and attributes."""

import html
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from .html_tokens import Attribute, Malformed, Token, read_attributes
from .passages import Markup, Passage
from .tags import Parts, Tag, TagKind, has_letters

MAX_HTML_DEPTH = 512  # as in browsers; old pages leave many tags open

# A template's statements keep their order, and its variables are words.
TEMPLATE = re.compile(
    r"(?P<word>\{\{[^{}#/<%][^{}]*+\}\}|\{\{\{[^{}]*+\}\}\}|\$\{[^{}]*+\}|<%=(?:[^<%]|%(?!>))*+%>)"
    r"|\{\{[^{}]*+\}\}|\{[%#][^{}]*+(?<=[%#])\}|<%(?:[^<%]|%(?!>))*+%>"
)
_SPACE = re.compile(r"[ \t\n\r\f]+")

_CODE = frozenset("code kbd samp tt var math".split())
_OBJECTS = frozenset("img input svg select textarea picture audio video canvas iframe".split())
_INLINE = frozenset(
    "a abbr acronym b bdi bdo big br cite data del dfn em font i ins mark nobr output q ruby s "
    "small span strike strong sub sup time u wbr".split()
).union(_CODE, _OBJECTS)
_UNTRANSLATED = _CODE | {"script", "style", "pre", "xmp", "textarea", "svg"}
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
# A start tag ends the innermost element if that has one of these names.
_ENDS = {
    "body": {"head"},
    "li": {"li"},
    "option": {"option"},
    "optgroup": {"option", "optgroup"},
    "a": {"a"},
    **dict.fromkeys(("dt", "dd"), frozenset({"dt", "dd"})),
    **dict.fromkeys(("td", "th"), frozenset({"td", "th"})),
    "tr": {"td", "th", "tr"},
    **dict.fromkeys(("tbody", "tfoot"), frozenset({"td", "th", "tr", "thead", "tbody"})),
}
_ENDS_PARAGRAPH = frozenset(
    "address article aside blockquote dd details div dl dt fieldset figure footer form h1 h2 h3 "
    "h4 h5 h6 header hr li main nav ol p pre section table td th tr ul".split()
)
_TEXT_ATTRIBUTES = ("alt", "title", "placeholder", "aria-label")
# These fonts draw an element's text, such as "delete", as an icon.
_ICON_FONT = re.compile(r"(?<!\S)material-(?:icons|symbols)")
_TEXT_METADATA = re.compile("description|(og|twitter):(title|description)", re.IGNORECASE)


class HtmlPassage(Passage):
    def written(self, parts: Parts, markup: Markup) -> str:
        return "".join(self.escaped(p) if isinstance(p, str) else markup(p) for p in parts)

    def escaped(self, text: str) -> str:
        # In Markdown, an empty line would end the HTML.
        return html.escape(_SPACE.sub(" ", text), quote=False).replace("\xa0", "&nbsp;")


class _AttributePassage(HtmlPassage):
    def __init__(self, parts: Parts, name: str, attribute: Attribute) -> None:
        super().__init__(parts, attribute.extent)
        self.label, self._quote = name, attribute.quote or '"'

    def written(self, parts: Parts, markup: Markup) -> str:
        return self._quote + super().written(parts, markup) + self._quote

    def escaped(self, text: str) -> str:
        return super().escaped(text).replace(self._quote, html.escape(self._quote))


@dataclass
class _Run:
    """The parts of a passage that is being read."""

    parts: Parts = field(default_factory=list)
    extent: range = range(0)

    def add(self, parts: Parts, extent: range) -> None:
        self.extent = range((self.extent if self.parts else extent).start, extent.stop)
        self.parts += parts


@dataclass
class _Element:
    name: str
    translates: bool
    run: _Run = field(default_factory=_Run)  # an inline element shares its parent's
    start: int = 0
    opener: Tag | None = None


class HtmlReader:
    """Takes tokens in order. Markdown adds its own parts between them, and its kind of passage."""

    def __init__(
        self, content: str, passage: Callable[[Parts, range], Passage] = HtmlPassage
    ) -> None:
        self.passages: list[Passage] = []
        self._content, self._passage = content, passage
        self._open = [_Element("", translates=True)]
        self._open_names: Counter[str] = Counter()
        self._language = ""  # the page's

    @property
    def translates(self) -> bool:
        return self._open[-1].translates

    def add(self, parts: Parts, extent: range) -> None:
        if self.translates:
            self._open[-1].run.add(parts, extent)

    def read(self, token: Token) -> None:
        if token.kind == "text":
            self.add(text_parts(self._content, token.extent), token.extent)
        elif token.kind == "comment":
            is_code = self._content.startswith("<?", token.extent.start)
            self._add_tag(TagKind.BREAK if is_code else TagKind.HIDDEN_END, token.extent)
        elif token.kind != "end":
            self._start(token)
        elif self._open_names[token.name]:
            while self._open[-1].name != token.name:
                self._close(token.extent[:0])
            self._close(token.extent)
        else:
            self._add_tag(TagKind.BREAK, token.extent)

    def end_passage(self) -> None:
        run = self._open[-1].run
        if has_letters(run.parts):
            self.passages.append(self._passage(run.parts, run.extent))
        run.parts = []

    def finish(self, end: int) -> list[Passage]:
        while self._open[1:]:
            self._close(range(end, end))
        self.end_passage()
        return self.passages

    def _add_tag(self, kind: TagKind, extent: range, opener: Tag | None = None) -> Tag:
        source = self._content[extent.start : extent.stop] if len(extent) < 200 else ""
        tag = Tag(
            kind, (extent,), _SPACE.sub(" ", source), opener, bool(re.match(r"<[aA]\b", source))
        )
        self.add([tag], extent)
        return tag

    def _start(self, token: Token) -> None:
        name, extent = token.name, token.extent
        ended = {*_ENDS.get(name, ()), *["p"] * (name in _ENDS_PARAGRAPH)}
        while self._open[-1].name in ended:
            self._close(extent[:0])
        attributes = read_attributes(self._content, extent)
        values = {key: attribute.value.strip().lower() for key, attribute in attributes.items()}
        translates = _translates(values, self.translates)
        if translates:
            self._read_attributes(name, attributes, values)
        if name == "html":
            self._language = _language(values)
        is_icon = _ICON_FONT.search(values.get("class", "")) is not None
        stays = name in _UNTRANSLATED or is_icon or self._is_foreign(name, values)
        translates = translates and (not stays or values.get("translate") == "yes")
        if name not in _INLINE:
            self.end_passage()
        if name in _VOID or token.kind == "empty":
            if name in _INLINE:
                kinds = {"br": TagKind.BREAK, "wbr": TagKind.HIDDEN_END}
                self._add_tag(kinds.get(name, TagKind.OBJECT), extent)
            return
        if len(self._open) > MAX_HTML_DEPTH:
            raise Malformed(extent.start, f"nests over the limit of {MAX_HTML_DEPTH} elements")
        element = _Element(name, translates, start=extent.start)
        if name in _INLINE and name not in _OBJECTS and translates and self.translates:
            element.run, element.opener = self._open[-1].run, self._add_tag(TagKind.OPEN, extent)
        self._open.append(element)
        self._open_names[name] += 1

    def _is_foreign(self, element: str, attributes: dict[str, str]) -> bool:
        """Whether it is a phrase in another language than the page's, as in a menu of languages."""
        languages = self._language, _language(attributes)
        return element in (*_INLINE, "option") and all(languages) and len({*languages}) > 1

    def _close(self, end_tag: range) -> None:
        element = self._open[-1]
        if element.opener is None:
            self.end_passage()
        self._open_names[self._open.pop().name] -= 1
        if element.opener and end_tag:
            self._add_tag(TagKind.CLOSE, end_tag, element.opener)
        elif element.opener is None and element.name in _INLINE:
            kind = TagKind.OBJECT if element.name in _OBJECTS else TagKind.WORD
            # Without its end tag, an element would enclose any words that moved behind it.
            self._add_tag(kind if end_tag else TagKind.BREAK, range(element.start, end_tag.stop))

    def _read_attributes(
        self, element: str, attributes: dict[str, Attribute], values: dict[str, str]
    ) -> None:
        for name in _text_attributes(element, values):
            if attribute := attributes.get(name):
                inner = attribute.extent[1:-1] if attribute.quote else attribute.extent
                if has_letters(parts := text_parts(self._content, inner)):
                    self.passages.append(_AttributePassage(parts, name, attribute))


def _language(attributes: dict[str, str]) -> str:
    found = re.match("[a-z]+", attributes.get("lang", ""))
    return found[0] if found else ""


def _translates(attributes: dict[str, str], inherited: bool) -> bool:
    if "notranslate" in attributes.get("class", "").split():
        return False
    return {"yes": True, "no": False}.get(attributes.get("translate", ""), inherited)


def _text_attributes(element: str, attributes: dict[str, str]) -> tuple[str, ...]:
    if element == "meta":
        subject = attributes.get("name") or attributes.get("property", "")
        return ("content",) if _TEXT_METADATA.fullmatch(subject) else ()
    if element in ("optgroup", "option", "track"):
        return (*_TEXT_ATTRIBUTES, "label")
    is_button = element == "input" and attributes.get("type") in ("submit", "reset", "button")
    if is_button and "name" not in attributes:  # with a name, the form sends the value
        return (*_TEXT_ATTRIBUTES, "value")
    return _TEXT_ATTRIBUTES


def template_tag(found: re.Match[str], offset: int = 0) -> Tag:
    extent = range(offset + found.start(), offset + found.end())
    return Tag(TagKind.WORD if found["word"] else TagKind.BREAK, (extent,), found[0])


def text_parts(content: str, extent: range) -> Parts:
    parts: Parts = []
    done = extent.start
    for found in TEMPLATE.finditer(content, extent.start, extent.stop):
        parts += [*_words(content, done, found.start()), template_tag(found)]
        done = found.end()
    return parts + _words(content, done, extent.stop)


def _words(content: str, start: int, end: int) -> Parts:
    """White space at the ends becomes tags, so that the file keeps its indentation."""
    source = content[start:end]
    first = end - len(source.lstrip(" \t\n\r\f\ufeff"))
    last = max(first, start + len(source.rstrip(" \t\n\r\f")))
    before, after = (
        [Tag(TagKind.SPACE, (gap,))] if gap else []
        for gap in (range(start, first), range(last, end))
    )
    return [*before, html.unescape(_SPACE.sub(" ", content[first:last])), *after]
