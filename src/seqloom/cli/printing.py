"""Keeps users' text from acting on a terminal, or from passing for the end of a line."""

import json
import re
from typing import Any

# Control characters but the tab, Unicode's line ends, what reverses the direction of the text
# after it, and the surrogates that stand for a file name's undecodable bytes.
_UNSAFE = re.compile(r"[\x00-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(line: str) -> str:
    """The escapes are JSON's, so a line of JSON still means the same."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
