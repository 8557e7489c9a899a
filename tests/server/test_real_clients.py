"""A trained model behind the server, called by the protocols' own clients."""

import base64
import json
import re
import shutil
from urllib.error import HTTPError

import numpy as np
import pytest
from deep_translator import LibreTranslator
from huggingface_hub import InferenceClient, constants
from libretranslatepy import LibreTranslateAPI

import seqloom
from seqloom.server.models import Model
from tests.support.serving import Client, serving
from tests.support.stand_in_hub import Repo

KEY = "sesame"


@pytest.fixture(scope="module")
def model(trained, tmp_path_factory):
    folder = shutil.copytree(trained.output, tmp_path_factory.mktemp("served") / "toy")
    config = json.loads((folder / "config.json").read_text())
    changes = {"source_language": "en", "target_language": "de", "split_sentences": True}
    (folder / "config.json").write_text(json.dumps(config | changes))
    return folder


@pytest.fixture(scope="module")
def client(model):
    with serving(model, api_key=KEY) as client:
        client.headers["Authorization"] = f"Bearer {KEY}"
        yield client


@pytest.fixture(scope="module")
def translator(model):
    return seqloom.Translator(model)


def test_libretranslatepy(client):
    libre = LibreTranslateAPI(client.url, KEY)
    assert libre.translate("big dog", "en", "de") == "Hund groß"
    assert libre.translate("big dog", "auto", "de") == "Hund groß"
    assert libre.detect("big dog")[0]["language"] == "en"
    assert libre.languages() == [
        {"code": "en", "name": "English", "targets": ["de"]},
        {"code": "de", "name": "German", "targets": []},
    ]
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(client.url, "wrong").translate("big dog", "en", "de")


def test_deep_translator(client):
    deep = LibreTranslator("en", "de", api_key=KEY, custom_url=f"{client.url}/")
    assert deep.translate_batch(["big dog", "cat dog"]) == ["Hund groß", "Hund Katze"]


def test_the_inference_client(client, translator, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)  # which would refuse loopback too
    for url in (client.url, f"{client.url}/models/toy"):
        inference = InferenceClient(model=url, token=KEY)
        reply = inference.translation("big dog")
        assert reply.translation_text == "Hund groß"
        (expected,) = translator.translate("big dog")
        assert reply["confidence"] == pytest.approx(expected.confidence, abs=1e-3)
    given = {"src_lang": "eng_Latn", "tgt_lang": "de_DE", "generate_parameters": {"num_beams": 1}}
    assert inference.translation("cat dog", **given).translation_text == "Hund Katze"


def test_concurrent_requests_get_what_each_would_get_alone(client, translator, unseen, background):
    texts = [source for source, _ in unseen[:16]] + ["", "big <b>dog</b> %s", "red cat\nbig dog"]
    replies = [background(Client(client.url).translate, text, api_key=KEY) for text in texts]
    for text, reply in zip(texts, replies, strict=True):
        (alone,), reply = translator.translate(text), reply.result().json()
        assert reply["translatedText"] == alone.text
        assert reply["confidence"] == pytest.approx(alone.confidence, abs=1e-3)
        assert reply["warnings"] == alone.assessment()["warnings"]


def test_a_long_text_is_the_same_though_it_is_cut(client, translator, unseen):
    forms = ["{}\n", "  {}\r\n\n", "- {}! ", "- {}! ", "<b>{}</b>\t", "{}? 12\n"]
    text = "".join(forms[n % 6].format(source) for n, (source, _) in enumerate(unseen))
    assert 1000 < len(text) < 5000
    reply, (whole,) = client.translate(text).json(), translator.translate(text)
    assert (reply["translatedText"], reply["doubtful"]) == (whole.text, whole.doubtful)
    assert reply["confidence"] == pytest.approx(whole.confidence, abs=1e-3)
    text *= 5000 // len(text) + 1
    assert client.text(text) == translator.translate(text)[0].text


def test_no_request_changes_the_result_of_another(model):
    served = Model(model, "toy", engine="ctranslate2", precision="int8").translator
    texts = [" ".join(["big dog", "red cat"][n % 2] for n in range(size)) for size in range(1, 13)]
    alone = [served.translate(text, n_best=1)[0] for text in texts]
    assert served.translate(texts, n_best=1) == alone


def test_the_attention_view_has_the_commands_weights(client, model):
    def cross(page):
        data = json.loads(re.search(r'"application/json">(.*?)</script>', page, re.DOTALL)[1])
        weights = np.frombuffer(base64.b64decode(data["cross"].pop("weights")), "<u2")
        return data["cross"], weights.astype(int)

    reply = client.post("/attention", json={"q": "big dog", "translation": "Hund groß"})
    (pieces, weights), expected = cross(reply.text), cross(seqloom.attention(model, "big dog").html)
    assert pieces == expected[0]
    assert weights == pytest.approx(expected[1], abs=2)
    reply = client.post("/attention", json={"q": "dog " * 300, "translation": "Hund"})
    assert "over the limit" in reply.json()["error"]


def test_a_t5_is_served_with_its_three_languages(stock_model, tmp_path):
    seqloom.convert(stock_model("t5"), tmp_path / "t5", target_language="fr")
    with serving(tmp_path / "t5") as client:
        assert client.get("/languages").json()[0]["targets"] == ["fr", "de", "ro"]
        assert client.translate("dog", source="en", target="ja").status_code == 400


def test_a_model_of_many_languages_takes_pairs_that_are_not_listed(stock_model, tmp_path):
    seqloom.convert(stock_model("nllb"), tmp_path / "m", source_language="en", target_language="de")
    (expected,) = seqloom.translate(tmp_path / "m", "dog", target_language="fr", beams=1)
    with serving(tmp_path / "m", beams=1) as client:
        assert client.text("dog", source="auto", target="fr") == expected != client.text("dog")
        assert client.translate("dog", source="en", target="qqq").status_code == 400


def test_a_model_from_the_hub_is_served_under_its_id(model, hub):
    hub.repos["user/toy"] = repo = Repo(private=False)
    repo.add_commit({file.name: file.read_bytes() for file in model.iterdir() if file.is_file()})
    with serving("user/toy") as client:
        assert client.get("/languages").json()[0]["code"] == "en"
        reply = client.post("/models/user/toy", json={"inputs": "big dog"})
        assert reply.json()[0]["translation_text"] == "Hund groß"
