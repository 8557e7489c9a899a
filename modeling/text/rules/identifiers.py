"""Finds options, paths, keys, code and versions in ordinary text."""

import re
from collections.abc import Iterator

from ..spans import MASK

_EXTENSIONS = (
    "bak bat bin c cfg conf cpp css csv db dll doc docx exe gif go gz h html ini jar java jpg js "
    "json lock log md mod out pdf php png po py rb rs sh sql svg tmp toml ts txt xml yaml yml zip"
).split()
_MODIFIER = "(?i:Ctrl|Control|Alt|Shift|Cmd|Command|Option|Meta|Super|Win|Fn|Strg)"
_IN_PATH = r"[\w\xc0-\u024f.*~@%+=$-]"
# An example of each kind, and its pattern. The first pattern that matches counts.
_KINDS = {
    "--color=auto": r"--[A-Za-z][\w-]*(?:=[\w./:+-]+)?",
    "-rf": r"-(?:[A-Za-z]{1,3}|[A-Za-z]+\d\w*)(?![\w'’-])",
    "~/.config/app": rf"(?:~|\.\.?)?/{_IN_PATH}+(?:/{_IN_PATH}*)*",
    r"C:\Temp\log.txt": rf"(?:[A-Za-z]:|\\|[A-Z_]{{3,}}|\.\.?)(?:\\{_IN_PATH}+)+\\?",
    "src/main.py": r"(?:[\w.-]+/)+(?:[\w-]*\.\w+|(?=\s|\Z))",
    "Ctrl+Shift+S": rf"{_MODIFIER}(?:(?:[+-]| \+ )(?:[A-Z]\w*|\w\b|[-+,;/\[\]]))+",
    "Tab+Q": r"[A-Z]\w*(?:\+[A-Z0-9]\w*)+",
    "⌘S": r"[⌘⌥⇧⌃]+\+?[A-Z0-9]\d?",
    "C++": r"[A-Za-z]\+\+|[A-Z]#",
    "getUser()": r"[A-Za-z_][\w.]*\(\)",
    "std::vector": r"[A-Za-z_]\w*(?:(?:::|->)\w+)+(?:\(\))?",
    "$(name)": r"\$\([\w.-]+\)",
    "&brand.name;": r"&[A-Za-z][\w.-]{8,};",
    "key=value": r"[A-Za-z_][\w.-]*=[\w./-]+",
    "config.parquet": r"(?:(?=[\w-]*[A-Za-z])[\w-]{3,}+|\*)(?:\.[a-z0-9][\w-]*)+",
    "EN.JSON": rf"[\w-]++\.(?:{'|'.join(_EXTENSIONS)}|{'|'.join(_EXTENSIONS).upper()})(?!\.\w)",
    ".bashrc": r"(?<![.\0])\.[a-z]\w+",
    "os.path.join": r"[a-z]{2}(?:\.[a-z]\w+){2,}",
    "@alice": r"(?<![:\0])[:@#][A-Za-z_]\w+",
    "about:config": r"[a-z]+:[a-z][\w-]+",
    "550e8400-e29b-41d4-a716": r"[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4,12}){3,}",
    "search_path": r"\w*[A-Za-z0-9]_+[A-Za-z0-9]\w*|__\w+__",
    "CloudSync": r"[A-Za-z]*[a-z][A-Z]\w*|[A-Z]{2,}[a-z]{2,}\w*",
    "COVID-19": r"(?:[A-Za-z]+|[A-Z]{2,}-)\d\w*(?:[.-]\d\w*)*",
    "0xFF": r"0x[0-9A-Fa-f]+|\d+[A-Za-z]+\d\w*",
    # But not 1.000.000, nor 12.03.2020.
    "1.2.3": r"(?!\d{1,3}(?:\.\d{3})+(?!\.?\d)|\d\d?\.\d\d?\.\d{4}\b)\d+(?:\.\d+){2,}",
}
_IDENTIFIER = re.compile(
    rf"(?<![\w\xc0-\u024f/\\-])(?:{'|'.join(_KINDS.values())})(?<![.=])(?![\w\xc0-\u024f])",
    re.ASCII,
)
_MAYBE_IDENTIFIER = re.compile(r"[_/\\+#=@$&⌘⌥⇧⌃\d]|(?<!\w)-|[.:][\w:]|\w[A-Z]|\(\)|->", re.ASCII)
_OVERLONG = re.compile(r"[!-~]{300,}")  # the patterns' time grows with the square of such a run


def find_identifiers(text: str) -> Iterator[tuple[int, int]]:
    if _MAYBE_IDENTIFIER.search(text):
        searched = _OVERLONG.sub(lambda found: MASK * len(found[0]), text)
        yield from (found.span() for found in _IDENTIFIER.finditer(searched))
