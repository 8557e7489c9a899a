import pytest

from seqloom import TranslationMetric


@pytest.mark.parametrize(
    ("reference", "tokenizer"),
    [
        ("Der Hund läuft durch den Park in 北京.", "13a"),
        ("我的 iPhone 在书包里面。", "zh"),
        ("私は毎日学校へ行きます。", "char"),
        ("ฉันไปโรงเรียนทุกวัน", "char"),
        ("나는 매일 아침 학교에 간다 .", "13a"),
    ],
)
def test_the_right_answer_scores_100_in_any_script(reference, tokenizer):
    scores = TranslationMetric().compute(predictions=[reference], references=[reference])
    assert (scores["bleu"], scores["chrf"]) == pytest.approx((100, 100))
    assert f"tok:{tokenizer}|" in scores["bleu_signature"]
