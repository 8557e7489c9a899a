import html
import re

import pytest
import webvtt

from seqloom import InputError
from seqloom.documents.vtt import WebVtt
from tests.support.fake_translations import (
    SAMPLES,
    SAVED,
    copied,
    needs_samples,
    places,
    random_syntax,
    rewritten,
    shouted,
    sources,
    translated_by,
)

# What stands in «» is text to translate.
MARKED = """WEBVTT - a film
Kind: captions

STYLE
::cue { color: red }

NOTE a note
in two lines --> kept

intro
00:01.000 --> 00:02.500 align:start
<v Jo Miller>«salt» &amp; «pepper»?</v>
<v.loud Ann>«one» &lt; <c.red>«two»</c>!

00:00:03.000 --> 00:00:05.000
\x20
«the moon»<00:04.000><c> «rises»</c> <00:04.500>«now».
"""
SUBTITLES = re.sub("[«»]", "", MARKED)
CUE = "WEBVTT\n\n00:01.000 --> 00:02.000\n{}\n".format


@pytest.mark.parametrize("saved", SAVED)
def test_only_the_texts_of_the_cues_change(saved):
    subtitles = WebVtt(saved(SUBTITLES).decode(), "a.vtt")
    assert sources(subtitles) == [
        *("salt & pepper?", "one &lt; <c.red>two</c>!", "the moon rises now.")
    ]
    assert places(subtitles) == ["12 (cue intro)", "13 (cue intro)", "17 (cue 2)"]
    expected = re.sub("«(.*?)»", lambda found: found[1].upper(), MARKED)
    assert translated_by(subtitles, shouted).encode() == saved(expected)
    assert translated_by(subtitles, copied).encode() == saved(SUBTITLES)


def test_any_translation_stays_the_text_of_its_cue():
    subtitles = WebVtt(CUE("a\nb"), "a.vtt")
    for seed in range(200):
        (caption,) = webvtt.from_string(rewritten(subtitles, text := random_syntax(seed)))
        assert "".join(html.unescape(caption.text).split()) == "".join(text.split())


@pytest.mark.parametrize(("voice", "count"), [("", 1), ("<v Jo>", 1), ("<v Ann>", 2)])
def test_another_voice_starts_another_sentence(voice, count):
    content = CUE("<v Jo>A dog") + f"\n00:02.000 --> 00:03.000\n{voice}runs.\n"
    assert len(WebVtt(content, "a.vtt").texts) == count


def test_text_outside_a_cue_is_named(caplog):
    assert sources(WebVtt(CUE("One.\n\nTwo."), "a.vtt")) == ["One."]
    assert "a.vtt, line 6 belongs to no cue" in caplog.text


@needs_samples
def test_the_samples_keep_their_bytes_and_their_times():
    def times(content):
        return re.findall(r"\d+:\d+\.\d+", content)

    files = sorted((SAMPLES / "vtt").glob("*.vtt"))
    assert files
    for file in files:
        subtitles = WebVtt(content := file.read_bytes().decode(), file.name)
        assert translated_by(subtitles, copied) == content
        assert times(new := translated_by(subtitles, shouted)) == times(content)
        assert all(cue.text.isupper() for cue in webvtt.from_string(new.lstrip("\ufeff")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CUE("a").removeprefix("WEBVTT"), "a.vtt doesn't start with WEBVTT"),
        (CUE("a").replace("02.", "O2."), "a.vtt, line 3 has times that can't be read"),
    ],
)
def test_a_malformed_file_is_refused_with_its_place(content, message):
    with pytest.raises(InputError, match=message):
        WebVtt(content, "a.vtt")
