"""Trains a lossless subword tokenizer, or prepares the user's own."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from tokenizers.trainers import BpeTrainer
from transformers import AutoTokenizer, PreTrainedTokenizerBase, PreTrainedTokenizerFast

from seqloom.common.damaged_files import TOKENIZER_FILES, find_damage
from seqloom.common.errors import InputError
from seqloom.common.files import StrPath, first_line
from seqloom.corpus.arrow_ops import (
    as_dataset,
    as_table,
    batches,
    release_freed_memory,
    repeated,
    take,
)
from seqloom.corpus.digests import digests, iter_texts
from seqloom.modeling.text.placeholder_tokens import PLACEHOLDER_TOKENS

START, PAD, END = "<s>", "<pad>", "</s>"  # ids 0, 1 and 2, which SeqloomConfig expects
MIN_VOCAB_SIZE = 3 + len(PLACEHOLDER_TOKENS) + 256
MAX_DEFAULT_VOCAB_SIZE = 32_000
MAX_VOCAB_SIZE = 1_000_000
_MONOLINGUAL_WEIGHT = 1 / 3  # only the pairs show what its words mean
_MAX_TRAINING_BYTES = 50e6  # BPE training holds every distinct word in memory
_MIN_FREQUENCY = 10  # the model learns a rarer subword better from its parts

# No token spans two matches of this pattern. Combining marks stay with their letters, as Indic
# scripts need. Each digit is separate, so that unseen numbers can be copied. The length limits keep
# BPE fast on text without spaces.
_PRE_TOKENS = r" ?[\p{L}\p{M}]{1,32}| ?\p{N}| ?[^\s\p{L}\p{M}\p{N}]{1,32}|\s{1,32}(?!\S)|\s"


def corpus_bytes(pairs: Dataset) -> int:
    table = as_table(pairs)
    return sum(pc.sum(pc.binary_length(table[side])).as_py() or 0 for side in _sides(pairs))


def _sides(corpus: Dataset) -> list[str]:
    return [side for side in ("source", "target") if side in corpus.column_names]


def distinct_texts(corpora: Sequence[Dataset]) -> Dataset:
    """Join corpora to train a tokenizer on. A text that several of them have counts once.

    The result has the form of pairs, with every text as a source.
    """
    columns, seen = [], np.empty(0, np.uint64)
    for corpus in corpora:
        sides = _sides(corpus)
        hashes = [digests(iter_texts(corpus[side])) for side in sides]
        for side, own in zip(sides, hashes, strict=True):
            new = take(as_table(corpus).select([side]), np.flatnonzero(~np.isin(own, seen)))
            columns += new[side].chunks
        seen = np.unique(np.concatenate([seen, *hashes]))
    texts = pa.chunked_array(columns, pa.string())
    return as_dataset(pa.table({"source": texts, "target": repeated("", len(texts))}))


def vocabulary_size(pairs: Dataset, monolingual: Dataset | None = None) -> int:
    """Choose the vocabulary size for a corpus, of which `monolingual` is a part.

    The number of distinct words grows roughly with the square root of the corpus size. A script
    with thousands of characters also needs a token for each of them.
    """
    characters: Counter[str] = Counter()
    for text in _texts(pairs):
        if not text.isascii():
            characters.update(text)
    frequent = sum(count >= _MIN_FREQUENCY for count in characters.values())
    discount = (1 - _MONOLINGUAL_WEIGHT) * corpus_bytes(monolingual) if monolingual else 0
    size = 2.5 * math.sqrt(corpus_bytes(pairs) - discount) + frequent
    return min(MAX_DEFAULT_VOCAB_SIZE, max(512, 64 * round(size / 64)))


def train_tokenizer(
    pairs: Dataset, vocab_size: int, max_length: int, splits_hangul: bool = False
) -> PreTrainedTokenizerBase:
    """Train byte-level BPE on both sides. Any text can be encoded, and targets decode exactly."""
    tokenizer = Tokenizer(models.BPE())
    # With a space before it, a text's first word gets the same tokens as anywhere else.
    tokenizer.normalizer = normalizers.Prepend(" ")
    if splits_hangul:
        tokenizer.normalizer = normalizers.Sequence([normalizers.NFD(), normalizers.Prepend(" ")])
    tokenizer.decoder = decoders.Sequence(
        [decoders.ByteLevel(), decoders.Replace(Regex(r"\A "), "")]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_PRE_TOKENS), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    trainer = BpeTrainer(
        vocab_size=vocab_size,
        min_frequency=_MIN_FREQUENCY,
        special_tokens=[START, PAD, END, *PLACEHOLDER_TOKENS],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    release_freed_memory()
    tokenizer.train_from_iterator(_texts(pairs), trainer)
    del trainer  # frees its word counts
    release_freed_memory()
    _end_every_text(tokenizer, END)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token=START,
        pad_token=PAD,
        eos_token=END,
        extra_special_tokens=PLACEHOLDER_TOKENS,
        split_special_tokens=True,  # a literal "</s>" in a text stays text
        clean_up_tokenization_spaces=False,
        model_max_length=max_length,
        model_input_names=["input_ids", "attention_mask"],
    )


def adopt_tokenizer(
    given: StrPath | PreTrainedTokenizerBase, max_length: int
) -> PreTrainedTokenizerBase:
    """Return a copy of the user's tokenizer that has an end token and a separate pad token."""
    tokenizer = deepcopy(given) if isinstance(given, PreTrainedTokenizerBase) else _load(given)
    if tokenizer.eos_token is None:
        tokenizer.add_special_tokens({"eos_token": tokenizer.sep_token or END})
    if tokenizer.pad_token in (None, tokenizer.eos_token):
        tokenizer.add_special_tokens({"pad_token": PAD})
    if tokenizer.is_fast and tokenizer("a")["input_ids"][-1:] != [tokenizer.eos_token_id]:
        # Use the generic class, since a model's own class would undo the change when it loads.
        backend = tokenizer.backend_tokenizer
        _end_every_text(backend, str(tokenizer.eos_token))
        tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=backend, **tokenizer.special_tokens_map
        )
    settings = {
        "model_max_length": max_length,
        "model_input_names": ["input_ids", "attention_mask"],
    }
    for name, value in settings.items():
        setattr(tokenizer, name, value)
        tokenizer.init_kwargs[name] = value  # `save_pretrained` writes these
    return tokenizer


def has_reserved_tokens(tokenizer: PreTrainedTokenizerBase) -> bool:
    return set(PLACEHOLDER_TOKENS) <= set(tokenizer.all_special_tokens)


def unknown_id(tokenizer: PreTrainedTokenizerBase) -> int | None:
    """Return the id of the unknown token, or `None` if the tokenizer has none."""
    if not tokenizer.is_fast:
        return tokenizer.unk_token_id
    model = json.loads(tokenizer.backend_tokenizer.to_str())["model"]
    return model.get("unk_id", tokenizer.get_vocab().get(model.get("unk_token")))


def _end_every_text(tokenizer: Tokenizer, end: str) -> None:
    """Append the end token to every text. Without it, a model never learns to stop."""
    tokenizer.post_processor = processors.TemplateProcessing(
        single=["$A", end], special_tokens=[(end, tokenizer.token_to_id(end))]
    )


def _load(name: StrPath) -> PreTrainedTokenizerBase:
    if Path(name).suffix == ".json" and not Path(name).exists():
        raise InputError(
            f"Can't load a tokenizer from {name}, which doesn't exist. Check the path."
        )
    try:
        if Path(name).is_file():
            return PreTrainedTokenizerFast(tokenizer_file=str(name))
        tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(
            name, trust_remote_code=False
        )
    except Exception as error:  # the tokenizers library raises plain `Exception`
        cause = find_damage(Path(name), TOKENIZER_FILES) or first_line(error)
        raise InputError(
            f"Can't load a tokenizer from {name} ({cause}). "
            "Give a folder, a tokenizer.json or a Hub id."
        ) from error
    return tokenizer


def _texts(pairs: Dataset) -> Iterator[str]:
    """Yield the texts of both sides. Of a large corpus, yield an evenly spaced sample."""
    step = max(1, math.ceil(corpus_bytes(pairs) / _MAX_TRAINING_BYTES))
    for batch in batches(pairs, 10_000):
        yield from batch["source"][::step]
        yield from batch["target"][::step]
