"""Runs a model on a few texts. As a script, it loads the model without seqloom."""

import json
import sys
import warnings
from pathlib import Path
from typing import Any


def probe(model: Any, pipeline: Any) -> list[Any]:
    """Return the outputs of the tokenizer, `generate()`, a forward pass and the pipeline."""
    tokenizer = pipeline.tokenizer
    size, limit = min(len(tokenizer), model.config.vocab_size), model.config.max_position_embeddings
    # Tokens from across the vocabulary make texts in the model's own languages.
    texts = [tokenizer.decode(range(size - 1 - start, size // 2, -size // 16)) for start in (0, 1)]
    texts.append("Hello, 世界 123!")
    batch = tokenizer(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt")
    greedy = {"do_sample": False, "num_beams": 1, "num_return_sequences": 1}
    greedy["max_length"] = min(limit, 32)
    ids = model.generate(**batch, **greedy, return_dict_in_generate=False)
    # generate() uses the fast layers, so the ordinary ones need their own check.
    forced = model(**batch, decoder_input_ids=ids).logits.argmax(-1)
    with warnings.catch_warnings(action="ignore"):  # that translations reach the length cap
        translations = pipeline(texts, truncation=True, **greedy)
    return [batch["input_ids"].tolist(), ids.tolist(), forced.tolist(), translations]


def _main(folder: str, report: str) -> None:
    sys.modules["seqloom"] = None  # type: ignore[assignment]  # importing it now fails
    from transformers import AutoModel, pipeline

    model = AutoModel.from_pretrained(folder, trust_remote_code=True)
    task: Any = "translation"  # which transformers' annotations no longer know
    translate = pipeline(task, folder, trust_remote_code=True, device="cpu")
    Path(report).write_text(json.dumps(probe(model, translate)), "utf-8")


if __name__ == "__main__":
    _main(*sys.argv[1:])
