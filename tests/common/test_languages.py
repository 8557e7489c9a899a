import pytest

from seqloom import InputError
from seqloom.common.languages import language_code, language_tag, standard_subtags


@pytest.mark.parametrize(
    ("text", "code", "tag"),
    [
        ("German", "de", "de"),
        (" deutsch ", "de", "de"),
        ("德语", "de", "de"),
        ("deu", "de", "deu"),
        ("GER", "de", "ger"),
        ("zho_Hans", "zh", "zho-Hans"),
        ("zh-Hant-TW", "zh", "zh-Hant-TW"),
        ("es-419", "es", "es-419"),
        ("cmn", "zh", "cmn"),
        ("Brazilian Portuguese", "pt_BR", "pt-BR"),
        ("id", "id", "id"),  # a code comes before a name
        ("ga", "ga", "ga"),
        ("no", "no", "no"),
        ("src", None, "src"),  # as an option, any well-formed code passes
        ("de-luxe", None, "de-luxe"),
    ],
)
def test_titles_and_options_take_codes_and_names(text, code, tag):
    assert language_code(text) == code
    assert language_tag(text, "source_language") == tag


@pytest.mark.parametrize("text", ["label", "male", "German please", "Malayalm", "100%", ""])
def test_other_words_are_no_languages(text):
    assert language_code(text) is None
    with pytest.raises(InputError, match=f"`source_language` must be .* {text!r}"):
        language_tag(text, "source_language")


def test_a_models_codes_are_compared_in_their_standard_form():
    codes = ["deu_Latn", "arb_Arab", "pt_BR", "iw", "prs_Arab"]
    assert list(map(standard_subtags, codes)) == [
        *(["de", "latn"], ["ar", "arab"], ["pt", "br"], ["he"], ["fa", "arab"])
    ]


def test_a_name_chooses_the_language_of_a_model(stock_model, cli, tmp_path):
    names = ["--source-language", "Englisch", "--target-language", "Deutsch"]
    status, _, errors = cli("convert", stock_model("t5"), tmp_path / "model", *names)
    assert status == 0, errors
    assert "'translate English to German: '" in errors
