"""Accelerator keys in the labels of menus and buttons: GTK's Re_name and Qt's Pre&ferences."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from seqloom.modeling.text.spans import Span, parse
from seqloom.modeling.text.unicode_scripts import CJK

_LONGEST_LABEL = 80
# A doubled mark is the character itself.
_MARK = re.compile(r"__|&&|(?P<before>[^\W_]*+)(?P<mark>[_&])(?P<after>[^\W_]++)|[^\W_]++")
_NOT_TYPED = re.compile(f"[{CJK}\uac00-\ud7af]")  # no single key writes these


def marks_in_use(messages: Iterable[str]) -> str:
    """The marks that a catalogue uses more often for keys than in words such as user_id."""
    votes: Counter[str] = Counter()
    for found in filter(None, map(_find, messages)):
        votes[found["mark"]] += 1 if _is_surely_a_key(found) else -1
    return "".join(mark for mark in votes if votes[mark] > 0)


def without_accelerator(message: str, translate: Callable[[str], str], marks: str = "") -> str:
    """Translate a label without its mark, and mark a letter of the translation."""
    found = _find(message)
    if found is None or not (_is_surely_a_key(found) or found["mark"] in marks):
        return translate(message)
    mark, at = found["mark"], found.start("mark")
    translation = translate((message[:at] + message[at + 1 :]).replace(2 * mark, mark))
    return _marked(_replaced_outside_spans(translation, mark, 2 * mark), mark, found["after"][0])


def _find(message: str) -> re.Match[str] | None:
    """The only mark of a message that reads like a label."""
    if len(message) > _LONGEST_LABEL or "\n" in message or not {"_", "&"} & set(message):
        return None
    text = _masked(message)
    found = [each for each in _MARK.finditer(text) if each["mark"]]
    if len(found) != 1 or text.count(found[0]["mark"]) % 2 == 0:
        return None
    (only,) = found
    word = only["before"] + only["after"]
    is_code = re.match(r"[=(/]|\.\w", text[only.end() :]) or text[: only.start()].endswith(
        ("--", "/", ".", '"', "'", "“", "‘")
    )
    is_abbreviation = only["before"] and word.isupper() and word != "OK"  # R&D, LC_ALL
    is_sentence = text.endswith(".") and not text.endswith("...")
    starts_in_lower_case = text.replace(only["mark"], "").lstrip()[:1].islower()
    return None if is_code or is_abbreviation or is_sentence or starts_in_lower_case else only


def _is_surely_a_key(found: re.Match[str]) -> bool:
    if found["mark"] == "&" or not found["before"]:
        return True
    return (found["before"] + found["after"]).istitle()


def _marked(translation: str, mark: str, key: str) -> str:
    """Mark the same letter, best at a word's start, or else the translation's first."""
    text = _masked(translation)
    if _NOT_TYPED.search(text):
        end = len(translation.rstrip(" .…:："))
        return f"{translation[:end]}({mark}{key.upper()}){translation[end:]}"
    for pattern in (rf"\b{re.escape(key)}", re.escape(key), r"[^\W\d_]", r"[^\W_]"):
        if found := re.search(pattern, text, re.IGNORECASE):
            return translation[: found.start()] + mark + translation[found.start() :]
    return translation


def _masked(text: str) -> str:
    return "".join("\0" * len(p.source) if isinstance(p, Span) else p for p in parse(text))


def _replaced_outside_spans(text: str, old: str, new: str) -> str:
    return "".join(p.source if isinstance(p, Span) else p.replace(old, new) for p in parse(text))
