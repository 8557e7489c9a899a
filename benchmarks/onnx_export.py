"""Exports a model to ONNX, runs it in ONNX Runtime and in Chromium, and prints its column of the
table in docs/onnx.md. It needs npm, Chromium and playwright.

    python benchmarks/onnx_export.py DATA MODEL [--sentences 200] [--timed 20]
"""

import argparse
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import sacrebleu
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import seqloom
import seqloom.modeling.registration

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
BATCH, MOST_TOKENS = 25, 100

# transformers.js as its users call it, with nothing from the page but the libraries.
PIPELINE = """async ([texts, max_new_tokens]) => {
  const { env, pipeline } = await import("./lib/transformers.js");
  const packed = await fetch("lib/onnxruntime.wasm.gzip");
  const runtime = new Response(packed.body.pipeThrough(new DecompressionStream("gzip")));
  env.backends.onnx.wasm.wasmBinary = await runtime.arrayBuffer();
  env.backends.onnx.wasm.wasmPaths = { mjs: new URL("lib/onnxruntime.js", location).href };
  Object.assign(env, { allowLocalModels: true, allowRemoteModels: false, useBrowserCache: false });
  const folder = location.pathname.replace(/[/][^/]*$/, "");
  const translate = await pipeline("text2text-generation", folder, { dtype: "fp32" });
  const found = [];
  for (const text of texts) found.push(...(await translate(text, { max_new_tokens })));
  return found.map((each) => each.generated_text);
}"""
# Milliseconds from the page's request to its worker until the translation is shown.
TIME_A_SENTENCE = """(text) => new Promise((resolve) => {
  const [source, status] = ["source", "status"].map((id) => document.getElementById(id));
  let start;
  new MutationObserver((_, observer) => {
    start ??= performance.now();
    if (status.textContent !== "Ready.") return;
    observer.disconnect();
    resolve(performance.now() - start);
  }).observe(status, { childList: true });
  source.value = text;
  source.dispatchEvent(new Event("input"));
})"""


@contextmanager
def browser_on(root: Path) -> Iterator[tuple[Any, str, list[str]]]:
    """A Chromium tab that can reach only a server of `root`, its URL, and the paths it serves."""
    from playwright.sync_api import sync_playwright

    paths: list[str] = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_: Any) -> None:
            paths.append(self.path)

        def log_error(self, *_: Any) -> None:
            pass

    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    flags = [offline, "--no-proxy-server", "--disable-background-networking"]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
                yield browser.new_page(), f"http://127.0.0.1:{server.server_port}", paths
        finally:
            server.shutdown()


def in_onnx_runtime(folder: Path, suffix: str, batches: list[Any], config: Any) -> list[list[int]]:
    """Greedy search, which applies none of the generation settings."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    encoder, decoder = (
        onnxruntime.InferenceSession(folder / "onnx" / f"{name}{suffix}.onnx", options)
        for name in ("encoder_model", "decoder_model_merged")
    )
    names, rows = [each.name for each in decoder.get_inputs()], []
    for batch in batches:
        ids, mask = batch.input_ids.numpy(), batch.attention_mask.numpy()
        (memory,) = encoder.run(None, {"input_ids": ids, "attention_mask": mask})
        empty = np.zeros((len(ids), config.num_attention_heads, 0, config.head_width), np.float32)
        cache = [empty] * (4 * config.decoder_layers)
        steps = [np.full((len(ids), 1), config.decoder_start_token_id)]
        ended = np.zeros((len(ids), 1), bool)
        while not ended.all() and len(steps) <= MOST_TOKENS:
            feed = dict(zip(names, [steps[-1], memory, mask, *cache], strict=True))
            logits, *cache = decoder.run(None, feed)
            steps.append(np.where(ended, config.pad_token_id, logits.argmax(-1)))
            ended |= steps[-1] == config.eos_token_id
        rows += np.hstack(steps).tolist()
    return rows


def megabytes(files: Any) -> str:
    return f"{sum(file.stat().st_size for file in files) / 1e6:.1f} MB"


def measure(name: str, root: Path, pairs: list[tuple[str, str]], timed: int) -> dict[str, str]:
    folder = seqloom.convert(name, root / "site", to="onnx", web=True).output
    model, tokenizer = (c.from_pretrained(name) for c in (AutoModelForSeq2SeqLM, AutoTokenizer))
    sources, references = map(list, zip(*pairs, strict=True))
    texts = [model.config.source_prefix + source for source in sources]
    padded: Any = {"padding": True, "return_tensors": "pt"}
    batches = [tokenizer(texts[at : at + BATCH], **padded) for at in range(0, len(texts), BATCH)]
    decode = partial(tokenizer.batch_decode, skip_special_tokens=True)
    greedy = {"num_beams": 1, "max_length": 1 + MOST_TOKENS}
    ours = [text for batch in batches for text in decode(model.generate(**batch, **greedy))]
    fp32, int8 = (
        decode(in_onnx_runtime(folder, suffix, batches, model.config))
        for suffix in ("", "_quantized")
    )

    with browser_on(root) as (tab, url, paths):
        tab.goto(f"{url}/site/lib/")
        tab.evaluate("history.replaceState(null, '', '../')")  # the folder, but not the page
        in_javascript = tab.evaluate(PIPELINE, [sources, MOST_TOKENS])
        paths.clear()
        start = time.perf_counter()
        tab.goto(f"{url}/site/index.html")
        tab.get_by_text("Ready.").wait_for(timeout=300_000)
        loading = time.perf_counter() - start
        sample = sources[:: max(1, len(sources) // timed)]
        times = [tab.evaluate(TIME_A_SENTENCE, source) for source in sample]

    def same(found: list[str]) -> str:
        return f"{sum(a == b for a, b in zip(found, ours, strict=True))} of {len(ours)}"

    scores = (sacrebleu.corpus_bleu(found, [references]).score for found in (fp32, int8))
    quantized = set(folder.glob("onnx/*_quantized.onnx"))
    sizes = map(megabytes, (set(folder.glob("onnx/*")) - quantized, quantized))
    return {
        "fp32 in ONNX Runtime equals ours": same(fp32),
        "fp32 in transformers.js equals ours": same(in_javascript),
        "int8 in ONNX Runtime equals ours": same(int8),
        "BLEU, fp32 and int8": ", ".join(f"{score:.1f}" for score in scores),
        "graphs, fp32 and int8": ", ".join(sizes),
        "the page's download": megabytes(root / path[1:] for path in paths),
        "its start, from loopback": f"{loading:.1f} s",
        "a sentence on the page, median": f"{statistics.median(times):.0f} ms",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("model", help="a seqloom model for English to German")
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--timed", type=int, default=20, help="about how many to time on the page")
    options = parser.parse_args()
    files = (options.data / "multi30k" / f"test2016.{language}" for language in ("en", "de"))
    lines = (file.read_text("utf-8").splitlines()[: options.sentences] for file in files)
    pairs = sorted(zip(*lines, strict=True), key=lambda pair: len(pair[0]))
    with tempfile.TemporaryDirectory() as root:
        for row in measure(options.model, Path(root), pairs, options.timed).items():
            print("| {} | {} |".format(*row))


if __name__ == "__main__":
    main()
