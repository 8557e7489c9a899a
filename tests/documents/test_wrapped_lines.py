import random
import textwrap

import pytest

from seqloom.documents.line_breaks import shared_out
from seqloom.documents.wrapped_lines import WrappedText, looks_wrapped
from tests.support.corpora import DATA, needs_data
from tests.support.fake_translations import (
    SAVED,
    copied,
    places,
    random_words,
    rewritten,
    shouted,
    sources,
    translated_by,
)

LETTER = """Our trip
========

   We left on a cold morning and went to
New York, where it rained for a well-
known reason. The next day was better.
Then we came home.

- The first item is long enough to be
  wrapped once.
- second item

> You wrote that you would come along
> with us.

Best regards
Jo Miller
"""


def test_wrapped_lines_are_joined_and_other_lines_stand_alone():
    text = WrappedText(LETTER, "a.txt")
    assert sources(text) == [
        *("Our trip", "========"),
        "We left on a cold morning and went to New York, where it rained for a well-known reason. "
        "The next day was better. Then we came home.",
        *("The first item is long enough to be wrapped once.", "second item"),
        *("You wrote that you would come along with us.", "Best regards", "Jo Miller"),
    ]
    assert places(text) == ["1", "2", "4", "9", "11", "13", "16", "17"]


@pytest.mark.parametrize("saved", SAVED)
def test_a_translation_is_wrapped_to_the_same_width_and_indentation(saved):
    text = WrappedText(saved(LETTER).decode(), "a.txt")
    expected = LETTER.upper().replace("A WELL-\nKNOWN", "A\nWELL-KNOWN")
    expected = expected.replace("WAS BETTER.\nTHEN", "WAS\nBETTER. THEN")
    assert translated_by(text, shouted).encode() == saved(expected)
    assert translated_by(text, copied).encode() == saved(LETTER)


def test_lines_are_filled_as_textwrap_fills_them():
    draw = random.Random(0)
    text = WrappedText(f"{'word ' * 7}words\nand more", "a.txt")
    for _ in range(100):
        words = " ".join("x" * draw.randint(1, 12) for _ in range(draw.randint(1, 30)))
        assert rewritten(text, words) == textwrap.fill(words, 40)


def test_chinese_is_joined_without_spaces_and_counts_double():
    text = WrappedText("我们在一个寒冷的早晨出发去了纽约市\n那里下着雨。", "a.txt")
    assert sources(text) == ["我们在一个寒冷的早晨出发去了纽约市那里下着雨。"]
    assert rewritten(text, "书" * 20) == "书" * 17 + "\n" + "书" * 3


def test_sharing_out_loses_no_word_and_leaves_no_piece_empty():
    draw = random.Random(0)
    for _ in range(300):
        text, weights = random_words(draw), [draw.randint(1, 40) for _ in range(draw.randint(1, 6))]
        pieces = shared_out(text, weights)
        assert " ".join(pieces) == text
        assert all(pieces)
        assert len(pieces) == min(len(weights), len(text.split()))


def test_only_wrapped_text_looks_wrapped():
    sentence = "A man in a blue shirt is riding a bike down the street of a small town."
    assert looks_wrapped(textwrap.wrap(f"{sentence} " * 3, 40))
    assert not looks_wrapped([sentence] * 9)
    assert not looks_wrapped([sentence.lower().replace(".", " .")] * 9)
    assert not looks_wrapped(["open the recent file", "save it as a copy", "close all windows"] * 9)
    assert not looks_wrapped([])


@needs_data
@pytest.mark.parametrize(
    "name", ["multi30k/val.en", "multi30k/val.tok.de", "ntrex/newstest2019.en"]
)
def test_real_sentences_look_wrapped_only_when_they_are(name):
    lines = (DATA / name).read_text("utf-8").splitlines()[:200]
    assert not looks_wrapped(lines)
    assert looks_wrapped([part for line in lines for part in textwrap.wrap(line, 40)])
