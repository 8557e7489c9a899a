import pytest
import sacrebleu

from seqloom import TranslationMetric


@pytest.mark.parametrize(
    ("reference", "tokenizer"),
    [
        ("Der Hund läuft durch den Park in 北京.", "13a"),
        ("我的 iPhone 在书包里面。", "zh"),
        ("私は毎日学校へ行きます。", "char"),
        ("コーヒーとケーキ", "char"),
        ("བོད་སྐད་ཡིག", "char"),
        ("ฉันไปโรงเรียนทุกวัน", "char"),
        ("나는 매일 아침 학교에 간다 .", "13a"),
    ],
)
def test_the_right_answer_scores_100_in_any_script(reference, tokenizer):
    scores = TranslationMetric().compute(predictions=[reference], references=[reference])
    assert (scores["bleu"], scores["chrf"]) == pytest.approx((100, 100))
    assert f"tok:{tokenizer}|" in scores["bleu_signature"]


def test_each_prediction_may_have_its_own_number_of_references():
    predictions = ["a dog runs in the park", "the cat sleeps on a mat"]
    references = [
        ["a dog is running in the park", "a dog runs in a park"],
        ["the cat sleeps on it"],
    ]
    streams = [[references[0][0], references[1][0]], [references[0][1], None]]
    scores = TranslationMetric().compute(predictions=predictions, references=references)
    assert scores["bleu"] == sacrebleu.corpus_bleu(predictions, streams).score
    assert scores["chrf"] == sacrebleu.corpus_chrf(predictions, streams).score
