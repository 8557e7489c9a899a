"""Parses a gettext catalogue (.po) into entries that know their lines in the file."""

import gettext
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from seqloom.common.errors import InputError, Message

_FIELD = re.compile(
    r'\s*(msgctxt|msgid|msgid_plural|msgstr(?:\[\d+\])?)?\s*"((?:[^"\\]|\\.)*+)"(\s*#.*)?\s*'
)
_ESCAPE = re.compile(rb"\\(?:([0-3]?[0-7]{1,2})|x([0-9a-fA-F]{1,2})|(.))")
_ESCAPES = re.compile(f"(?:{_ESCAPE.pattern.decode()})+")  # a character may take several
_CONTROLS = bytes.maketrans(b"ntrabfv", b"\n\t\r\a\b\f\v")
_PLURAL_RULE = re.compile(r"\bplural\s*=([^;\n]+)")


@dataclass
class Field:
    place: range
    strings: list[str] = field(default_factory=list)
    comment: str = ""  # after the closing quotation mark

    @property
    def text(self) -> str:
        return "".join(self.strings)


@dataclass
class Entry:
    flags: int | None  # the line of its flags
    start: int  # the line before which flags would go
    is_fuzzy: bool
    fields: dict[str, Field] = field(default_factory=dict)

    @property
    def forms(self) -> list[str]:
        return [keyword for keyword in self.fields if keyword.startswith("msgstr")]

    @property
    def is_header(self) -> bool:
        return not self.fields["msgid"].text and "msgctxt" not in self.fields

    @property
    def context(self) -> str:
        return self.fields["msgctxt"].text if "msgctxt" in self.fields else ""

    def form_context(self, form: str, header: str) -> str:
        """The context for a memory. It names a plural form whose source another form has too."""
        singular = singular_form(header)
        sources = [self.source(each, singular).text for each in self.forms]
        if sources.count(self.source(form, singular).text) == 1:
            return self.context
        return f"{self.context} {_form_names(header).get(form, form)}".lstrip()

    def source(self, form: str, singular: int) -> Field:
        """Return the field that `form` translates. A language with one form gets the plural."""
        is_singular = form == "msgstr" or (form == f"msgstr[{singular}]" and len(self.forms) > 1)
        return self.fields[
            "msgid" if is_singular or "msgid_plural" not in self.fields else "msgid_plural"
        ]


@lru_cache
def _form_names(header: str) -> dict[str, str]:
    """Name each form by its first count, as in "n=5". Its number varies between catalogues."""
    rule = _PLURAL_RULE.search(header)
    try:
        form = gettext.c2py(rule[1].strip() if rule else "n != 1")
        return {f"msgstr[{form(count)}]": f"n={count}" for count in (0, *range(200, 0, -1))}
    except (ValueError, ArithmeticError):
        return {}


@lru_cache
def singular_form(header: str) -> int:
    """Return the number of the plural form for a count of one. In Arabic it isn't the first."""
    rule = _PLURAL_RULE.search(header)
    try:
        return gettext.c2py(rule[1].strip())(1) if rule else 0
    except (ValueError, ArithmeticError):  # such as a template's "plural=EXPRESSION"
        return 0


def parse_entries(
    lines: Iterable[str], name: str, remedy: str | Message, charset: str = "utf-8"
) -> Iterator[Entry]:
    """Yield the entries that aren't obsolete. `remedy` is for a file that is empty or cut off."""
    entry: Entry | None = None
    flags = previous = last = None
    is_fuzzy = False
    for index, line in enumerate(lines):
        comment = line.lstrip()
        if comment.startswith("#~"):  # an obsolete entry, to which the flags above belong
            flags, previous, is_fuzzy = None, None, False
        elif comment.startswith("#,"):
            flags, is_fuzzy = index, is_fuzzy or "fuzzy" in re.split(r"[,\s]+", comment)
        elif comment.startswith("#|"):
            previous = index if previous is None else previous
        if not comment or comment.startswith("#"):
            continue
        found = _FIELD.fullmatch(line)
        if found and found[1] in ("msgctxt", "msgid") and (entry is None or entry.forms):
            if entry is not None:
                yield entry
            entry = Entry(flags, index if previous is None else previous, is_fuzzy)
            flags, previous, is_fuzzy = None, None, False
        if not found or entry is None or not _may_follow(found[1], entry):
            raise InputError(
                f"{name}, line {index + 1} doesn't follow gettext's format: {line[:40]!r}. Check "
                "its keyword and quotation marks."
            )
        if found[1]:
            last = entry.fields[found[1]] = Field(range(index, index))
        assert last is not None
        last.place, last.comment = range(last.place.start, index + 1), found[3] or last.comment
        last.strings.append(_unescaped(found[2], charset))
    if entry is None or not entry.forms:
        where = (
            "has no messages" if entry is None else f"ends without line {entry.start + 1}'s msgstr"
        )
        raise InputError("%s %s. %s", name, where, remedy)
    yield entry


def _may_follow(keyword: str | None, entry: Entry) -> bool:
    needs_id = keyword not in (None, "msgctxt", "msgid")
    return keyword not in entry.fields and (not needs_id or "msgid" in entry.fields)


def _unescaped(text: str, charset: str) -> str:
    """Resolve escapes. Numeric ones are bytes in the file's `charset`."""

    def byte(found: re.Match[bytes]) -> bytes:
        octal, hexadecimal, letter = found.groups()
        if letter:
            return letter.translate(_CONTROLS)
        return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])

    def characters(run: re.Match[str]) -> str:
        return _ESCAPE.sub(byte, run[0].encode()).decode(charset, errors="replace")

    return _ESCAPES.sub(characters, text)
