"""Each quick test that spares a text a slow pattern lets through all that the pattern finds."""

import random
import re

import pytest

from seqloom.modeling.text import sentences, spans, unicode_scripts
from seqloom.modeling.text.rules import characters, punctuation

PIECES = [
    *"aZé×ßɏ5 .!?:/@%$`&;#<>[](){}'\"*“”„«»「」\n\u200b\u0301\ufe0f\u20e3\ufdd0⌚😀书。",
    *("www.", "WWW.", "ftp://", "ab", "Cd", "a@b.c", "&amp;", "<b>", "](x)", ". "),
]


def found_in(text):
    return (
        [part if isinstance(part, str) else [part.source] for part in spans.parse(text)],
        list(sentences.sentence_gaps(text)),
        unicode_scripts.split_words(text),
        punctuation.paired_marks(text),
        characters.with_missing_spaces(text, AllCommon),
    )


class AllCommon:
    is_common = bool


@pytest.mark.parametrize("seed", range(3))
def test_a_shortcut_changes_no_result(seed, monkeypatch):
    draw = random.Random(seed)
    texts = ["".join(draw.choices(PIECES, k=draw.randint(1, 5))) for _ in range(3000)]
    texts += ["ab.Cd ef", *map(chr, range(0x300))]
    quick, always = list(map(found_in, texts)), re.compile("")
    monkeypatch.setattr(spans, "_MAYBE_SPAN", always)
    monkeypatch.setattr(sentences, "_STOP_AND_MORE", always)
    monkeypatch.setattr(characters, "_NO_SPACE", always)
    monkeypatch.setattr(unicode_scripts, "_LATIN_WORD", unicode_scripts.WORD)
    monkeypatch.setattr(punctuation, "_OPENING_MARKS", frozenset("".join(texts)))
    assert list(map(found_in, texts)) == quick
