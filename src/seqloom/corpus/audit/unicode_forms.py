"""Finds text that looks the same but differs: mixed Unicode forms, and invisible characters."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from seqloom.modeling.text.unicode_scripts import INVISIBLE

Mask = NDArray[np.bool_]

_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_EITHER, _COMPOSED, _DECOMPOSED, _MIXED = range(4)


def _form(text: str) -> int:
    if text.isascii():
        return _EITHER
    composed, decomposed = (unicodedata.is_normalized(form, text) for form in ("NFC", "NFD"))
    if composed == decomposed:
        return _EITHER if composed else _MIXED
    return _COMPOSED if composed else _DECOMPOSED


def in_unusual_form(texts: Iterable[str]) -> Mask:
    """The texts whose accents are written in another way than most."""
    forms = np.fromiter(map(_form, texts), np.int8)
    usual = 1 + np.bincount(forms, minlength=4)[1:].argmax()
    return (forms != _EITHER) & (forms != usual)


def with_invisible_characters(texts: Iterable[str]) -> Mask:
    return np.fromiter((not t.isascii() and bool(_INVISIBLE.search(t)) for t in texts), np.bool_)
