"""Judges from a corpus how text must be given to its model, and records that in the config."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
from datasets import Dataset

from seqloom.modeling.text.placeholder_tokens import has_reserved_tokens
from seqloom.modeling.text.segments import TRANSLATABLE
from seqloom.modeling.text.sentences import sentence_gaps
from seqloom.modeling.text.spans import parse, spans_of

from .word_alignment import Lexicon

logger = logging.getLogger(__name__)

_JUDGED, _COUNTED = 3000, 30_000  # pairs that the settings and the lexicon are taken from
Pairs = list[tuple[str, str]]


def infer_text_settings(
    config: Any, tokenizer: Any, pairs: Dataset, fresh: bool, split_sentences: bool | None
) -> None:
    sample = list(_sample(pairs, _JUDGED))
    several = sum(_sentences(source) > 1 for source, _ in sample)
    config.split_sentences = (
        3 * several < len(sample) if split_sentences is None else split_sentences
    )
    config.translatable = _translatable(sample)
    # Fine-tuning is too short to learn placeholders, but it can keep what a model has learnt.
    can_learn = has_reserved_tokens(tokenizer) if fresh else config.placeholders == "taught"
    if not _keeps_spans(sample):
        config.placeholders = "off"
    else:
        config.placeholders = "taught" if can_learn and _has_links(sample) else "checked"
    how = "sentence by sentence" if config.split_sentences else "whole"
    logger.info(f"The model will be given texts {how}. Placeholders: {config.placeholders}.")


def learn_lexicon(pairs: Dataset) -> Lexicon:
    return Lexicon(_sample(pairs, _COUNTED))


def _sample(pairs: Dataset, count: int) -> Iterator[tuple[str, str]]:
    """Some pairs in a fixed random order, because a corpus is often sorted."""
    rows = np.random.RandomState(0).permutation(len(pairs))[:count].tolist()
    for start in range(0, len(rows), 500):
        batch = pairs[rows[start : start + 500]]
        yield from zip(batch["source"], batch["target"], strict=True)


def _sentences(text: str) -> int:
    return sum(1 + len(list(sentence_gaps(line))) for line in text.splitlines() if line.strip())


def _translatable(sample: Pairs) -> str:
    """`config.translatable`. A model that spells out numbers needs "42"; a translator doesn't."""
    changed = [source for source, target in sample if source.strip() != target.strip()]
    return next(
        name
        for name, has_enough in TRANSLATABLE.items()
        if 20 * sum(not any(map(has_enough, source)) for source in changed) <= len(sample)
    )


def _keeps_spans(sample: Pairs) -> bool:
    """Whether targets keep their sources' spans. Summaries don't, nor tasks that rewrite tags."""
    sources, targets = (sum(map(_sentences, side)) for side in zip(*sample, strict=True))
    kept = [
        all(span.source in target for span in spans)
        for source, target in sample
        if (spans := spans_of(parse(source)))
    ]
    return sources < 2 * targets and (20 * len(kept) < len(sample) or 2 * sum(kept) > len(kept))


def _has_links(sample: Pairs) -> bool:
    lexicon, tried = Lexicon(sample), sample[:300]
    return 3 * sum(bool(lexicon.links(*pair)) for pair in tried) > len(tried)
