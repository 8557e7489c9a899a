"""The exported site in Chromium, under a sub-path of a plain file server."""

import re
import shutil
import socket
from contextlib import contextmanager
from importlib.util import find_spec

import pytest
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import seqloom
from benchmarks.onnx_export import CHROMIUM, browser_on
from seqloom.hub.convert.onnx.libraries import add_libraries

MARKUP = "<img src=x> </s> " + "dog " * 40
# Not among them are E404 and ETARGET, which a wrong name or version of ours would give.
NO_REGISTRY = re.compile(
    r"code (ENOTCACHED|ENOTFOUND|EAI_AGAIN|EAI_FAIL|ECONNREFUSED|ECONNRESET|ENETUNREACH"
    r"|EHOSTUNREACH|ETIMEDOUT|ECONNECTIONTIMEOUT)\b"
)


@contextmanager
def skipped_without_a_registry():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("npm_config_fetch_retries", "0")  # they would take 70 s
        try:
            yield
        except seqloom.InputError as error:
            if found := NO_REGISTRY.search(str(error)):
                pytest.skip(f"npm reaches no registry, and its cache lacks a package ({found[1]})")
            raise


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_only_a_registry_that_is_out_of_reach_skips_the_test(tmp_path, monkeypatch):
    def outcome(name):
        (tmp_path / name).mkdir()
        errors = pytest.skip.Exception, seqloom.InputError
        with pytest.raises(errors) as caught, skipped_without_a_registry():
            add_libraries(tmp_path / name)
        return caught.type

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("npm_config_registry", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("npm_config_noproxy", "127.0.0.1")
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "cache"))
        assert outcome("unreachable") is pytest.skip.Exception
        monkeypatch.setattr("seqloom.hub.convert.onnx.libraries.PACKAGES", {("a", "no such"): {}})
        assert outcome("misspelt") is seqloom.InputError


@pytest.mark.skipif(
    not (CHROMIUM and shutil.which("npm") and find_spec("playwright")),
    reason="needs Chromium, npm and playwright",
)
def test_the_page_translates_and_contacts_no_other_host(trained, tmp_path):
    model = AutoModelForSeq2SeqLM.from_pretrained(trained.output)
    tokenizer = AutoTokenizer.from_pretrained(trained.output)
    # The toy model translates a prefix too, which shows the direction that was chosen.
    model.config.directions = [
        {"source": "en", "target": "de", "prefix": ""},
        {"source": "en", "target": "ar", "prefix": "big "},
        {"source": "en", "target": "fr", "target_token": tokenizer("Vogel").input_ids[0]},
    ]
    model.config.split_sentences, model.config.max_position_embeddings = True, 32
    model.generation_config.max_length = 1 + len(tokenizer("Hund rot groß").input_ids)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "model")
    folder = tmp_path / "a b/site"
    with skipped_without_a_registry():
        seqloom.convert(tmp_path / "model", folder, to="onnx", web=True)
    assert "Apache License" in (folder / "lib/transformers.LICENSE.txt").read_text("utf-8")

    with browser_on(tmp_path) as (tab, url, paths):
        requested = []
        tab.context.on("request", lambda request: requested.append(request.url))
        tab.goto(f"{url}/a b/site/")

        def shown():
            tab.wait_for_selector("#translation[aria-busy=false]", timeout=120_000)
            return tab.text_content("#translation"), tab.locator("#warnings li").all_inner_texts()

        def translate(text):
            tab.get_by_label("Text").fill(text)
            return shown()

        assert shown() == ("", [])
        downloads = len(paths)
        assert translate("red dog\n\n  small cat\n---") == ("Hund rot\n\n  Katze klein\n---", [])

        first, second = (translate(each)[0] for each in ("Dog!", "Cat!"))
        assert translate("Dog!  Cat!")[0] == f"{first}  {second}"

        text, (warning,) = translate(MARKUP)
        assert text == MARKUP
        assert f"has {len(tokenizer(MARKUP.strip()).input_ids)} tokens, over the limit" in warning
        assert tab.locator("img").count() == 0
        assert "cut off" in translate("one big red dog")[1][0]
        assert "20,000 characters" in translate("dog " * 5001)[1][0]

        assert translate("red dog") == ("Hund rot", [])
        tab.get_by_label("Languages").select_option(label="English to Arabic")
        tab.get_by_text("Hund rot groß").wait_for()
        tab.get_by_label("Languages").select_option(label="English to French")
        tab.get_by_text("Vogel").wait_for()
        assert len(paths) == downloads

        sentences = [
            *("Dr. J. Smith is at No. 5 of a.org/b?c=1.", "It's mine!", "Er kam am 3. Mai."),
            *("هل أنت هنا؟", "你好。", "再见。"),
        ]
        split = """async (text) => {
            const { splitText } = await import("./sentences.js");
            const parts = splitText(text, await (await fetch("site.json")).json());
            return parts.filter((part) => part.isSentence).map((part) => part.text);
        }"""
        assert tab.evaluate(split, " ".join(sentences[:-1]) + sentences[-1]) == sentences

        (folder / "tokenizer.json").unlink()
        tab.reload()
        tab.get_by_text("tokenizer.json gave status 404").wait_for()

    assert any(each.endswith("_quantized.onnx") for each in requested)  # the worker's are seen too
    assert all(each.startswith(f"{url}/a%20b/site/") for each in requested)
