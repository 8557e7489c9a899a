"""Tells wrapped lines from lines that stand alone, such as list items and a help text's rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from .line_breaks import display_width, ends_sentence, unwrapped, wrapped

_LINE = re.compile(r"(?P<indent>[^\S\r\n]*+)(?P<text>[^\r\n]*+)(?P<end>\r*\n|\r|\Z)")
_BULLET = re.compile(r"(?:[-*+•‣◦–—]|#{1,6}|\d{1,3}[.)]|[a-z]\)|\(\w{1,3}\))\s++")
_QUOTED = re.compile(r"(?:>\s*+)++")  # in an email
_COLUMN_GAP = re.compile(r"[ \t]{2,}+|\t| \| ")
_SENTENCE_END = re.compile(r"[.!?][\"')]?\Z")
_OPTION = re.compile(r"--?[^\s-]\S*+(?:(?: |(?<=,) ++)(?:[-<\[|]\S*+|[A-Z][A-Z_]++\S*+))*+")
_LABEL = re.compile(r"\S++(?:(?<=:)| [-=])\s")  # as in "Size: 3" and "q - quit"
_LEAST_WIDTH, _LEAST_WORDS = 30, 3  # of a wrapped line
_FULL, _HALF_FULL = 0.8, 0.5  # a line and the next word, as a share of the longest line


@dataclass
class Paragraph:
    """A line, a cell of a row, or several lines that were wrapped."""

    start: int
    end: int
    line: int  # from 1
    column: int
    width: int  # of the longest line around it
    lines: list[str] = field(default_factory=list)
    newline: str = "\n"
    indent: str = ""  # of the lines after the first
    padding: str = ""  # up to the next cell

    @property
    def text(self) -> str:
        return unwrapped(self.lines)

    def laid_out(self, translation: str) -> str:
        """Wrap a translation as the source is wrapped, or pad it to the next column."""
        text = unwrapped(translation.splitlines())
        if len(self.lines) > 1:
            lines = wrapped(text, self.width, self.column, display_width(self.indent))
            return (self.newline + self.indent).join(lines)
        if set(self.padding) == {" "}:
            room = display_width(self.text + self.padding) - display_width(text)
            return text + " " * max(2, room)
        return text + self.padding


def find_paragraphs(text: str, *, is_prose: bool = False) -> Iterator[Paragraph]:
    """Yield what there is to translate. In prose, any full line is taken to be wrapped."""
    lines = enumerate(_LINE.finditer(text, text.startswith("\ufeff")), 1)
    for has_text, group in groupby(lines, lambda line: bool(line[1]["text"])):
        if has_text:
            yield from _in_block(list(group), is_prose)


def _in_block(lines: list[tuple[int, re.Match[str]]], is_prose: bool) -> list[Paragraph]:
    # A line without a space, such as an address, couldn't be wrapped.
    widths = [(" " in line["text"], display_width(line[0].rstrip())) for _, line in lines]
    _, width = max(widths)
    is_punctuated = ends_sentence(lines[-1][1]["text"], "The")
    found: list[Paragraph] = []
    last, last_level = None, 0
    for number, line in lines:
        quoted = _QUOTED.match(line["text"])
        quotes = quoted[0] if quoted else ""
        indent, text = line["indent"] + quotes, line["text"][len(quotes) :].rstrip()
        cells = list(_cells(text, bool(indent)))
        start = line.start() + len(indent)
        if (
            last is not None
            and (cells, quotes.count(">")) == ([(0, text, "")], last_level)
            and _continues(last, indent, text, is_prose, is_punctuated)
        ):
            last.lines.append(text)
            last.end, last.indent = start + len(text), indent
            continue
        last, last_level = None, quotes.count(">")
        for offset, cell, padding in cells:
            first, end = start + offset, start + offset + len(cell) + len(padding)
            # Only a row's last cell can go on in the next line.
            column = 0 if padding else display_width(indent + text[:offset])
            last = Paragraph(first, end, number, column, width, [cell], line["end"], "", padding)
            found.append(last)
    return found


def _cells(line: str, is_indented: bool) -> Iterator[tuple[int, str, str]]:
    """Yield each cell's offset, text and padding. Bullets, options and commands are left out."""
    start = bullet.end() if (bullet := _BULLET.match(line)) else 0
    option = None if bullet else _OPTION.match(line)
    gaps = list(_column_gaps(line, option.end() if option else start, is_indented or bool(option)))
    if gaps and not bullet and (option or (is_indented and _is_command(line[: gaps[0].start()]))):
        start = gaps.pop(0).end()
    elif option and is_indented:
        start = len(line) - len(line[option.end() :].lstrip())
    for gap in gaps:
        yield start, line[start : gap.start()], gap[0]
        start = gap.end()
    if start < len(line):
        yield start, line[start:], ""


def _column_gaps(line: str, start: int, is_row: bool) -> Iterator[re.Match[str]]:
    """In running text, two spaces are a typist's habit. A bar separates Vue I18n's plural forms."""
    is_usage = "[" in line  # as in [-n | --dry-run]
    for gap in _COLUMN_GAP.finditer(line, start):
        before = line[max(0, gap.start() - 2) : gap.start()]
        if gap[0] == "  " and (
            _SENTENCE_END.search(before) or not (is_row or before.endswith(":"))
        ):
            continue
        if not (gap[0] == " | " and is_usage):
            yield gap


def _is_command(cell: str) -> bool:
    return not cell.endswith(":") and (cell[0] == "\\" or (" " not in cell and not cell.istitle()))


def _continues(
    last: Paragraph, indent: str, text: str, is_prose: bool, is_punctuated: bool
) -> bool:
    """Whether `text` is the next line of the paragraph `last`."""
    line, is_wrapped = last.lines[-1], len(last.lines) > 1
    if is_wrapped and indent != last.indent:
        return False
    if not (any(map(str.isalpha, line)) and any(map(str.isalnum, text))):  # such as an underline
        return False
    is_item = _LABEL.match(text) or line.split()[0] == text.split()[0]
    if is_item and (_LABEL.match(line) or not (is_prose or is_wrapped)):
        return False
    column = display_width(last.indent) if is_wrapped else last.column
    filled = (column + display_width(f"{line} {text.split()[0]}")) / last.width
    is_full = filled > _FULL and last.width >= _LEAST_WIDTH
    if line.endswith(":") or ends_sentence(line, text):
        return is_full and (is_prose or is_wrapped)
    if is_full and (is_prose or is_wrapped or (is_punctuated and line[-1].islower())):
        return True
    goes_on = text.lstrip("(\"'“‘")[:1].islower() or line[-1] in ",，、"
    has_words = len(line.split()) >= _LEAST_WORDS and filled > _HALF_FULL
    return goes_on and (is_full or (has_words and display_width(indent) >= column))
