"""Escapes users' text, so that it is never read as Markdown."""

import re

# Control characters, line separators, and the surrogates of a file name that isn't UTF-8.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# Markup anywhere in a line, and what makes a bare address a link.
_MARKUP = re.compile(r"[\\`*_{}\[\]<>#|~&$@:]|(?<=www)\.", re.IGNORECASE)


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()


def plain(text: str) -> str:
    """Escape `text`. The result is not safe at the start of a line."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def code(text: str) -> str:
    """A code span, for use outside tables."""
    text = one_line(text)
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, space = "`" * (longest + 1), " " if longest or not text else ""
    return f"{fence}{space}{text}{space}{fence}"
