"""The server's page in Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from seqloom import Translator
from tests.support.serving import Shouting, fake_model, serving

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = "odd <img src=x onerror=document.body.remove()> &amp; <b>cat</b> here."
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


@pytest.fixture
def client(trained, tmp_path):
    """A stand-in between English and Arabic, and a trained model for the attention view."""

    def translator(path, **options):
        return (Translator if path == trained.output else Shouting)(path, **options)

    (memory := tmp_path / "m.jsonl").write_text('{"en": "A big cat runs.", "ar": "قطة تجري."}\n')
    models = fake_model(tmp_path / "ar", "en", "ar"), fake_model(tmp_path / "en", "ar", "en")
    options = {"memory": memory, "allow_corrections": True, "api_key": "sesame"}
    with serving(*models, trained.output, translator=translator, **options) as client:
        yield client


@pytest.fixture
def page():
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    flags = ["--disable-gpu", "--disable-background-networking", "--no-proxy-server", offline]
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser.new_page(viewport={"width": 360, "height": 740})


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_a_visit_on_a_phone(client, page, trained, tmp_path):
    errors, urls, keys = [], [], page.keyboard
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: urls.append(request.url))
    page.goto(client.url)
    page.fill("#key", "wrong")
    keys.press("Enter")
    expect(page.locator("#wrong-key")).to_be_visible()
    page.fill("#key", "sesame")
    keys.press("Enter")

    # The translation follows, with its doubts, and markup stays text.
    target = page.locator("#target")
    expect(target).to_have_attribute("dir", "rtl")
    page.fill("#source", "A cat. An overlong one. A bird.")
    expect(target).to_have_text("A CAT. An overlong one. A BIRD.")
    expect(page.locator("#doubts")).to_contain_text("not translated. It has 999 tokens")
    page.fill("#source", f"A big dog runs.\n{MARKUP}")
    expect(target).to_have_text(f"A BIG DOG RUNS.\n{MARKUP.upper()}")
    expect(target.locator(".doubtful")).to_have_text(MARKUP.upper())
    expect(page.locator("#doubts")).to_contain_text(f"may leave something out: '{MARKUP}'")
    assert page.locator("main img").count() == 0

    # By keyboard: the match, an alternative and a correction.
    target.locator(".sentence").first.press("Enter")
    expect(page.locator("#use-match")).to_contain_text("قطة تجري.")
    page.get_by_role("button", name="A BIG DOG RUNS.2").press("Enter")
    expect(target).to_contain_text("A BIG DOG RUNS.2")
    page.fill("#corrected", "كلب يجري.")
    keys.press("Enter")
    expect(target.locator(".approved")).to_have_text("كلب يجري.")
    saved = json.loads((tmp_path / "m.jsonl").read_text().splitlines()[-1])
    assert saved == {"en": "A big dog runs.", "ar": "كلب يجري."}
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    keys.press("Escape")
    expect(target.locator(".sentence").first).to_be_focused()

    page.evaluate(DROP, ["<i>notes.md", "# a cat\n"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_text() == "# A CAT\n"
    expect(page.locator("#documents")).to_contain_text("<i>notes.ar.md")

    page.click("#swap")
    expect(page.locator("#source")).to_have_value(f"كلب يجري.\n{MARKUP.upper()}")
    expect(target).to_have_attribute("dir", "ltr")

    page.select_option("#source-language", trained.output.name)
    page.fill("#source", "big dog")
    page.get_by_role("button", name="Hund groß").click()
    page.click("#show-attention")
    piece = page.frame_locator("iframe").locator("#queries button").first
    expect(piece).to_have_text("Hund")
    piece.press("Escape")
    expect(page.locator("#attention")).to_be_hidden()

    page.goto(f"{client.url}/docs")
    expect(page.locator("article").first).to_contain_text("translatedText")
    assert errors == []
    assert all(url.removeprefix("blob:").startswith(client.url) for url in urls)
