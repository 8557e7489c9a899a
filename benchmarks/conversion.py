"""Converts each family in and out, compares with the stock class, and prints the table in
docs/converting.md.

    python benchmarks/conversion.py DATA [--only MODEL ...] [--sentences 200] [--tokens 16]
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from quality import SEQLOOM, peak_gigabytes
from support.random_models import save_random_model
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig

import seqloom
import seqloom.modeling.registration

PUBLISHED = (
    *("google-t5/t5-small", "google/flan-t5-small"),
    *("facebook/bart-base", "facebook/bart-large-cnn"),
)
RANDOM = ("marian", "m2m100", "nllb")
BATCH = 25


def logit_error(ours: Any, stock: Any, batch: Any, labels: torch.Tensor) -> float:
    """The largest difference, as a share of the largest logit."""
    mine, theirs = (model(**batch, labels=labels).logits[labels >= 0] for model in (ours, stock))
    return float((mine - theirs).abs().max() / theirs.abs().max())


def generated(model: Any, batches: list[Any], **settings: Any) -> list[list[int]]:
    """The generated tokens between the start token and the end token."""
    end = model.generation_config.eos_token_id
    rows = [row[1:] for b in batches for row in model.generate(**b, **settings).tolist()]
    return [row[: row.index(end)] if end in row else row for row in rows]


def ctranslate2_greedy(
    folder: Path, texts: list[str], first: int | None, length: int
) -> list[list[int]]:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    sources = [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer(texts).input_ids]
    prefix = None if first is None else [tokenizer.convert_ids_to_tokens([first])] * len(texts)
    translator = ctranslate2.Translator(str(folder), intra_threads=torch.get_num_threads())
    found = translator.translate_batch(
        sources, prefix, beam_size=1, max_decoding_length=length, min_decoding_length=0
    )
    return [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in found]


@torch.inference_mode()
def compare(source: str, scratch: Path, pairs: list[tuple[str, str]], length: int) -> list[str]:
    """`scratch / "ours"` holds the converted model."""
    seqloom.convert(scratch / "ours", scratch / "ct2", to="ctranslate2")
    ours, stock = map(AutoModelForSeq2SeqLM.from_pretrained, (scratch / "ours", source))
    tokenizer = AutoTokenizer.from_pretrained(scratch / "ours")
    texts = [ours.config.source_prefix + text for text, _ in pairs]
    padded: Any = {"padding": True, "return_tensors": "pt"}
    batches = [tokenizer(texts[i : i + BATCH], **padded) for i in range(0, len(texts), BATCH)]
    targets = tokenizer(text_target=[target for _, target in pairs[:BATCH]], **padded)
    labels = targets.input_ids.masked_fill(targets.attention_mask == 0, -100)
    cells = [f"{logit_error(ours, stock, batches[0], labels):.0e}"]

    def same(these: list[list[int]], those: list[list[int]]) -> str:
        return str(sum(a == b for a, b in zip(these, those, strict=True)))

    saved = ours.generation_config
    first = saved.forced_bos_token_id
    short = {"max_length": 1 + length, "min_length": 0, "forced_bos_token_id": first}
    for beams in (1, 4):
        cells.append(
            same(*(generated(m, batches, num_beams=beams, **short) for m in (ours, stock)))
        )
    # CTranslate2 has its own versions of the other settings.
    kept = ("decoder_start_token_id", "eos_token_id", "pad_token_id", "bad_words_ids")
    ours.generation_config = GenerationConfig(**{name: getattr(saved, name) for name in kept})
    theirs = ctranslate2_greedy(scratch / "ct2", texts, first, length)
    return [*cells, same(generated(ours, batches, **short), theirs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=[*PUBLISHED, *RANDOM])
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--tokens", type=int, default=16, help="the most to generate")
    options = parser.parse_args()
    files = (options.data / "multi30k" / f"val.{language}" for language in ("en", "de"))
    english, german = (file.read_text("utf-8").splitlines() for file in files)
    pairs = list(zip(english, german, strict=True))[: options.sentences]
    pairs.sort(key=lambda pair: len(pair[0]))

    print("| model | weights | peak memory | logits | greedy | 4 beams | CTranslate2 |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as root:
        # All conversions come first, because a child would inherit the comparisons' peak memory.
        jobs = []
        for number, name in enumerate(options.only):
            scratch, source = Path(root, str(number)), name
            scratch.mkdir()
            if name in RANDOM:
                folder = save_random_model(name, scratch / "stock", english + german, 2000, 128)
                name, source = f"{name}, random", str(folder)
            languages = ["--source-language=en", "--target-language=de"]
            command = [*SEQLOOM, "convert", source, scratch / "ours", *languages]
            jobs.append((name, source, scratch, peak_gigabytes(command)))
        for name, source, scratch, peak in jobs:
            size = (scratch / "ours" / "model.safetensors").stat().st_size / 1e9
            cells = " | ".join(compare(source, scratch, pairs, options.tokens))
            print(f"| {name} | {size:.2f} GB | {peak:.2f} GB | {cells} |", flush=True)


if __name__ == "__main__":
    main()
