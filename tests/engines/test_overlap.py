"""A large call on several workers, which plans and searches at once."""

import threading

import pytest

from seqloom import Translator
from seqloom.translator import TextError
from seqloom.translator.overlap import overlapped
from tests.support.helpers import word_pairs

TEXTS = [source for source, _ in word_pairs(300)]


@pytest.fixture
def translator(trained, monkeypatch):
    monkeypatch.setattr("seqloom.engines.portable.processor.usable_cores", lambda: 2)
    return Translator(trained.output, engine="ctranslate2", precision="int8", padding=False)


def test_the_longest_texts_are_searched_while_the_others_are_planned():
    texts, searching = ["x" * length for length in range(16)], threading.Event()

    def plan(rows):
        assert rows == [14, 15] or searching.wait(10)
        return rows

    def search(rows):
        searching.set()
        yield from rows

    assert list(overlapped(texts, plan, search)) == list(range(16))


def test_it_gives_the_results_of_small_calls_and_reports_in_the_callers_thread(translator):
    threads = []
    found = translator.translate(TEXTS, on_done=lambda: threads.append(threading.get_ident()))
    assert found == translator.translate(TEXTS[:150]) + translator.translate(TEXTS[150:])
    assert threads == [threading.get_ident()] * len(TEXTS)


@pytest.mark.parametrize("bad", [("\ud800", "dog " * 5000), ("dog " * 5000, "\ud800"), ("\ud800",)])
def test_the_first_bad_text_is_named_and_no_thread_stays(translator, bad):
    before = threading.active_count()
    with pytest.raises(TextError) as raised:
        translator.translate([*TEXTS, *bad])
    assert (raised.value.index, threading.active_count()) == (len(TEXTS), before)
