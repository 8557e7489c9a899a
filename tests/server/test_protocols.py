"""The forms of requests and replies, and the choice of a model."""

import re

import pytest

from tests.support.serving import Shouting, fake_model

TEXT = "Grüße & 你好 + 100%"


def test_parameters_come_in_any_of_the_forms(client):
    fields = {"q": TEXT, "source": "en", "target": "de"}
    multipart = {name: (None, value) for name, value in fields.items()}
    for form in ({"json": fields}, {"data": fields}, {"params": fields}, {"files": multipart}):
        assert client.post("/translate", **form).json()["translatedText"] == TEXT.upper()
    as_form = {"Content-Type": "application/x-www-form-urlencoded"}
    for as_curl_sends_it in ("q=Grüße", "q=Grüße&", '{"q": "Grüße"}', '\ufeff{"q": "Grüße"}'):
        reply = client.post("/translate", data=as_curl_sends_it.encode(), headers=as_form)
        assert reply.json()["translatedText"] == "GRÜSSE"


@pytest.mark.parametrize("unset", [None, ""])
def test_an_option_that_is_null_or_empty_counts_as_left_out(client, unset):
    options = dict.fromkeys(("source", "target", "model", "format", "alternatives"), unset)
    assert [client.text(q, **options) for q in ("a", "")] == ["A", ""]
    assert client.upload("a.txt", "a", format="", encoding="", join_lines="").ok


def test_languages_may_be_in_any_case(client):
    assert client.text("a", source="EN-us", target="DE") == "A"
    assert client.translate("a", source="AUTO").json()["detectedLanguage"]["language"] == "en"


def test_a_reply_adds_confidence_and_warnings(client):
    warning = {
        "kind": "omission",
        "message": "The translation may leave something out: 'odd'.",
        "items": ["odd"],
    }
    added = {"confidence": 0.9, "doubtful": True, "warnings": [warning]}
    added |= {"origin": "model", "match": None}
    assert client.translate("odd").json() == {"translatedText": "ODD"} | added
    assert client.post("/", json={"inputs": "odd"}).json() == [{"translation_text": "ODD"} | added]


def test_a_list_gets_lists(client):
    reply = client.translate(["a", "odd"], source="auto", target="de", alternatives=2).json()
    assert reply["translatedText"] == ["A", "ODD"]
    assert reply["alternatives"] == [["A2", "A3"], ["ODD2", "ODD3"]]
    assert reply["detectedLanguage"] == [{"confidence": 90, "language": "en"}] * 2
    assert reply["doubtful"] == [False, True]
    assert client.text([]) == []


def test_html_keeps_its_markup(client):
    texts = ['<p class="x">Tom &amp; cat</p><script>let a</script><img alt="a dog">', "<hr>"]
    expected = ['<p class="x">TOM &amp; CAT</p><script>let a</script><img alt="A DOG">', "<hr>"]
    assert client.text(texts, format="html") == expected


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"", "`q` is missing"),
        (b'{"q": 3}', "`q` is invalid"),
        (b'{"q": ["a", null]}', "`q` is invalid"),
        (b'{"q": "a", "format": "pdf"}', "'text' or 'html'"),
        (b'{"q": "a", "alternatives": 99}', "`alternatives` is invalid"),
        (b'{"q": "a", "target": "fr"}', "No model here translates to 'fr'. Choose among en to de."),
        (b'{"q": "a", "source": "%s \\u0000", "target": "-"}', "No model here"),
        (b'{"q": "\\ud800"}', "not valid JSON"),
        (b'{"q": ', "not valid JSON"),
        pytest.param(b"[" * 100_000, "not valid JSON", id="nested"),
        (b'["a"]', "must be a JSON object"),
        (b"q=Gr%FC%DFe", "UTF-8"),
        (b"q=a&q=b", "given twice"),
        (b"q=a cat & a dog", "written as %26"),
        (b"a bare text", "Send JSON, or a form"),
        (b'{"q": null}', "`q` is invalid"),
    ],
)
def test_a_bad_request_is_told_why(client, body, words):
    reply = client.post("/translate", data=body)
    assert reply.status_code == 400
    assert words in reply.json()["error"]


def test_a_setting_that_would_be_ignored_is_refused(client):
    asked = {"inputs": "a", "parameters": {"generate_parameters": {"do_sample": True}}}
    assert "do_sample` is not supported" in client.post("/", json=asked).json()["error"]
    asked["parameters"] = {"max_length": 5}
    assert "max_length` is not supported" in client.post("/", json=asked).json()["error"]
    asked["parameters"] = {"truncation": "longest_first", "clean_up_tokenization_spaces": True}
    assert client.post("/", json=asked).ok


def test_requests_go_to_the_model_with_their_languages(start, tmp_path):
    client = start(
        fake_model(tmp_path / "a", "en", "de", "a:", knows="dog"),
        fake_model(tmp_path / "b", "fr", "de", "b:", knows="chien"),
        fake_model(tmp_path / "c", "en", "de", "c:"),
        fake_model(tmp_path / "d", mark="d:", listed=[("de", "pt-BR"), ("de", "en")]),
        fake_model(tmp_path / "it-Spelling", None, None, "e:", knows="?"),
    )
    assert client.text("x", source="en", target="de") == "a:X"
    assert client.text("x", source="French", target="de-AT") == "b:X"
    assert client.text("x", source="en", target="de", model="c") == "c:X"
    assert client.text("x", source="de", target="pt-br") == "d:X (pt-BR)"
    assert client.text("x", target="en") == "d:X (en)"
    assert client.text("x", source="it-spelling", target="it-spelling") == "e:X"
    assert client.post("/models/it-Spelling", json={"inputs": "x"}).json()[0]["confidence"] == 0.2
    for unclear in ({}, {"target": "de"}, {"source": "de", "target": "fr"}, {"target": "it"}):
        assert "Choose among en to de, fr to de" in client.translate("x", **unclear).json()["error"]
    assert client.post("/models/z", json={"inputs": "x"}).status_code == 404

    reply = client.translate("un chien", source="auto", target="de").json()
    assert reply["translatedText"] == "b:UN CHIEN"
    assert reply["detectedLanguage"] == {"confidence": 90, "language": "fr"}
    assert [tuple(each.values()) for each in client.get("/languages").json()] == [
        ("en", "English", ["de"]),
        ("de", "German", ["pt-br", "en"]),
        ("fr", "French", ["de"]),
        ("pt-br", "Portuguese (BR)", []),
        ("it-spelling", "it-Spelling", ["it-spelling"]),
    ]


def test_the_only_model_takes_any_languages_if_it_names_none(start, tmp_path):
    client = start(fake_model(tmp_path / "m", None, None))
    assert client.text("x", source="en", target="es") == "X"


def test_the_glossary_is_for_the_first_pair_alone(start, tmp_path):
    both = fake_model(tmp_path / "a", listed=[("en", "de"), ("en", "fr")])
    client = start(both, fake_model(tmp_path / "b", "en", "es"), glossary={"dog": "Dackel"})
    found = [client.text("dog", target=code) for code in ("de", "fr", "es")]
    assert found == ["Dackel (de)", "DOG (fr)", "DOG"]


def test_split_gives_the_sentences_and_all_between_them(client):
    pieces = client.post("/split", json={"q": "Dr. Lee runs.  Why?\n\n<b>Go</b>"}).json()
    assert [tuple(piece.values()) for piece in pieces] == [
        *(("sentence", "Dr. Lee runs."), ("gap", "  "), ("sentence", "Why?"), ("kept", "\n\n")),
        *(("kept", "<b>"), ("sentence", "Go"), ("kept", "</b>")),
    ]


def test_a_model_that_reads_whole_texts_gets_them_whole(start, tmp_path):
    client, text = start(fake_model(tmp_path / "m", split_sentences=False)), "A cat. A dog.\n" * 400
    assert client.text(text) == text.upper()
    assert Shouting.calls == [[text]]


def test_the_description_is_whole_and_the_pages_fetch_nothing_from_elsewhere(client):
    assert client.get("/health").json() == {"status": "ok"}
    reply = client.get("/openapi.json")
    body = reply.json()["paths"]["/translate"]["post"]["requestBody"]["content"]["application/json"]
    assert body["schema"]["required"] == ["q"]
    known = {f"#/components/schemas/{name}" for name in reply.json()["components"]["schemas"]}
    assert set(re.findall(r'"\$ref":"(.*?)"', reply.text)) <= known
    for page in (client.get("/"), client.get("/docs")):
        assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
        for link in re.findall(r'(?:href|src)="(.*?)"', page.text):
            assert client.get(f"/{link}").status_code == 200
    assert client.get("/page/..%2Fapp.py").status_code == 404
