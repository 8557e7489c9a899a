import random
import re

import pytest

from seqloom.documents.srt import Subtitles
from tests.support.fake_translations import (
    copied,
    places,
    random_syntax,
    random_words,
    rewritten,
    shouted,
    sources,
    translated_by,
)


def content_of(*cues, pause=0):
    def time(second):
        return f"00:{second // 60:02}:{second % 60:02},000"

    return "\n".join(
        f"{n}\n{time(n * (5 + pause))} --> {time(n * (5 + pause) + 5)}\n{cue}\n"
        for n, cue in enumerate(cues, 1)
    )


def subtitles_of(*cues, pause=0):
    return Subtitles(content_of(*cues, pause=pause), "a.srt")


@pytest.mark.parametrize(
    ("cues", "translations", "expected"),
    [
        (
            ["A man in a blue shirt is", "riding a bike."],
            {"A man in a blue shirt is riding a bike.": "Ein Mann im blauen Hemd fährt Rad."},
            ["Ein Mann im blauen Hemd", "fährt Rad."],
        ),
        (
            ["Hello. We go to", "Paris. Come!"],
            {"Hello.": "Guten Tag.", "We go to Paris.": "Auf nach Paris.", "Come!": "Komm!"},
            ["Guten Tag. Auf nach", "Paris. Komm!"],
        ),
        (
            ["- Why?\n- <i>I think that...</i>", "<i>...it is late.</i>"],
            {"- Why?": "- Warum?", "I think that it is late.": "Ich glaube, es ist spät."},
            ["- Warum?\n- <i>Ich glaube,...</i>", "<i>...es ist spät.</i>"],
        ),
        (
            ["A <b>big dog</b> runs", "over the lawn."],
            {"A <b>big dog</b> runs over the lawn.": "Da läuft <b>ein sehr großer Hund</b> herum."},
            ["Da läuft <b>ein sehr großer</b>", "<b>Hund</b> herum."],
        ),
        (["Thank", "you."], {"Thank you.": "Danke."}, ["Danke.", "Danke."]),
        (["Ask Mr.", "Li."], {"Ask Mr. Li.": "问问李先生。"}, ["问问李先", "生。"]),
    ],
)
def test_a_sentence_is_translated_whole_and_shared_out(cues, translations, expected):
    subtitles = subtitles_of(*cues)
    assert sources(subtitles) == list(translations)
    assert translated_by(subtitles, translations.get) == content_of(*expected)


@pytest.mark.parametrize(
    "cues",
    [
        ("A dog runs.", "A cat sleeps."),
        ("I was going to", "- Stop."),
        ("I was going to", "JOHN: Stop."),
        ("[door slams]", "who is it?"),
        ("♪ all night long ♪", "♪ and all day ♪"),
        ("I was going to--", "stop it."),
        ("Well...", "It is late."),
        ("PARIS, 1920", "We are here."),
        ("{\\an8}Bakery", "We are here."),
        ("A dog on the lawn", "The cat sleeps."),
        ("First title", "Second title"),
    ],
)
def test_cues_that_stand_alone_are_not_joined(cues):
    assert sources(subtitles_of(*cues)) == list(cues)


def test_a_pause_ends_a_sentence():
    assert places(subtitles_of("A dog", "runs.", pause=2)) == ["3 (cues 1 to 2)"]
    assert places(subtitles_of("A dog", "runs.", pause=3)) == ["3 (cue 1)", "7 (cue 2)"]


def test_subtitles_without_punctuation_make_texts_of_a_limited_length():
    texts = sources(subtitles_of(*["and then we went on"] * 100))
    assert " ".join(texts) == " ".join(["and then we went on"] * 100)
    assert 200 < max(map(len, texts)) <= 250


def test_a_copy_gives_the_same_bytes_and_a_translation_keeps_its_words_in_order():
    draw = random.Random(0)
    for _ in range(60):
        styles = draw.choices(["{}", "{}", "<i>{}</i>", "{}\nmore", "- {} ", "{}..."], k=5)
        content = content_of(*(style.format(f"w {random_words(draw)}") for style in styles))
        subtitles = Subtitles(content, "a.srt")
        assert translated_by(subtitles, copied) == content
        before, after = (
            re.findall(r"[^\W\d]", re.sub("</?i>", "", text))
            for text in (shouted(content), translated_by(subtitles, shouted))
        )
        assert before == after


def test_any_translation_stays_the_text_of_its_cues():
    subtitles = subtitles_of("A dog\nruns", "home.")
    for seed in range(200):
        blocks = rewritten(subtitles, random_syntax(seed)).split("\n\n")
        assert [block.count("-->") for block in blocks] == [1, 1]
        assert all(block.splitlines()[2].strip() and "<b>" not in block for block in blocks)
