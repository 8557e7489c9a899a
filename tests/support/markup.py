"""Faulty stand-ins for a model, to test formats with inline tags, and the public samples."""

import re

import pytest

from seqloom.modeling.text.spans import Span, parse
from tests.support.helpers import ROOT

SAMPLES = ROOT.parent / "shared" / "samples"
SYNTAX = [*"<>&\"'*_`[]()!#|\\~${}-+=:\n\t\x01", "<i>", "</p>", "&amp;", "]]>", "**", "1. ", "\n\n"]


def samples(pattern):
    if not SAMPLES.is_dir():
        pytest.skip("the public samples in ../shared/samples are absent")
    files = sorted(SAMPLES.glob(pattern))
    assert files
    return files


def _between_spans(text, change):
    return "".join(part.source if isinstance(part, Span) else change(part) for part in parse(text))


def adding_syntax(random):
    """A model that writes the special characters of many formats around words."""

    def noisy(word):
        before, after = ("".join(random.choices(SYNTAX, k=random.randrange(3))) for _ in "12")
        return before + word[0] + after

    return lambda text: _between_spans(text, lambda part: re.sub(r"[^\W\d_]+", noisy, part))


def mangling_tags(random):
    """A model that loses, repeats and shuffles words and tags."""

    def mangled(text):
        pieces = re.findall(r"<[^<>]*>|`[^`]*`|[^\s<`]+\s*", text)
        pieces += random.choices(pieces, k=random.randrange(2))
        return "".join(random.sample(pieces, len(pieces) - random.randrange(2)))

    return mangled
