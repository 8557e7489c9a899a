import pytest

from seqloom.documents.base import Place, Text
from seqloom.documents.srt import Subtitles
from tests.support.fake_translations import SAVED, rewritten, sources, translated

SUBTITLES = """1
00:00:01,000 --> 00:00:02,500 X1:40 X2:600
<i>cat sees
one dog</i>

2
00:00:03,000 --> 00:00:04,000
- big dog
- cat dog

3
00:00:05,000 --> 00:00:06,000

4
00:00:07,000 --> 00:00:08,000
♪ ♪
1984

5
00:00:09,000 --> 00:00:10,000
{\\an8}cat dog
"""


@pytest.mark.parametrize("saved", SAVED)
def test_subtitles_change_in_their_text_alone(trained, tmp_path, saved):
    expected = SUBTITLES.replace("cat sees\none dog", "Hund eins\nsieht Katze")
    expected = expected.replace("big dog", "Hund groß").replace("cat dog", "Hund Katze")
    assert translated(trained, tmp_path / "film.SRT", saved(SUBTITLES)) == saved(expected)


@pytest.mark.parametrize("arrow", ["—>", "–>", "-", "→"])
def test_a_cue_with_another_arrow_is_still_a_cue(arrow):
    texts = sources(Subtitles(SUBTITLES, ""))
    changed = SUBTITLES.replace("-->", arrow) + "At 5:30 --> the end\n"
    assert sources(Subtitles(changed, "")) == [*texts[:-1], f"{texts[-1]} At 5:30 --> the end"]


def test_a_cue_is_wrapped_between_words_and_never_left_empty():
    cue = "1\n0:00:01.0 --> 0:00:02.0\n{}\n"
    subtitles = Subtitles(cue.format("<i>你好，</i>\n<i>世界</i>"), "")
    assert subtitles.texts == [Text("<i>你好，世界</i>", Place(3, "cue 1"))]
    for text, wrapped in (
        ("你好，世界。", "你好，\n世界。"),
        ("word", "word"),
        ("", "<i>你好，</i>\n<i>世界</i>"),
    ):
        assert rewritten(subtitles, text) == cue.format(wrapped)
    red = '<font color="red">b</font>'
    subtitles = Subtitles(cue.format(f"x y\n{red}"), "")
    assert rewritten(subtitles, f"a {red}") == cue.format(f"a\n{red}")


def test_the_format_can_be_named_for_a_pipe(trained, cli):
    status, output, _ = cli("translate", trained.output, "--format", "srt", stdin=SUBTITLES)
    assert (status, output.splitlines()[:3:2]) == (0, ["1", "<i>Hund eins"])
