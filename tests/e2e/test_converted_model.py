"""A converted model works without seqloom."""

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import seqloom
from tests.support.helpers import run_without_seqloom, word_pairs

SOURCES = [source for source, _ in word_pairs(6)]


def test_the_pipeline_adds_the_source_prefix(stock_model, tmp_path):
    stock = AutoModelForSeq2SeqLM.from_pretrained(stock_model("t5"))
    tokenizer = AutoTokenizer.from_pretrained(stock_model("t5"))

    def stock_translation(texts):
        output = stock.generate(**tokenizer(texts, padding=True, return_tensors="pt"))
        return tokenizer.batch_decode(output, skip_special_tokens=True)

    expected = stock_translation(["big dog " + text for text in SOURCES])
    assert expected != stock_translation(SOURCES)
    languages = {"source_language": "en", "target_language": "German"}
    seqloom.convert(stock_model("t5"), tmp_path / "m", source_prefix="big dog ", **languages)
    code = f"""
        from transformers import pipeline
        found = pipeline("translation", "m", trust_remote_code=True)({SOURCES}, num_beams=1)
        assert [one["translation_text"] for one in found] == {expected}
    """
    run_without_seqloom(code, tmp_path)
