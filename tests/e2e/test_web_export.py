"""The exported site in Chromium, under a sub-path of a plain file server."""

import shutil
from importlib.util import find_spec

import pytest
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import seqloom
from benchmarks.onnx_export import CHROMIUM, browser_on

MARKUP = "<img src=x> </s> " + "dog " * 40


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
    folder = seqloom.convert(tmp_path / "model", tmp_path / "a b/site", to="onnx", web=True).output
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
