"""Judges from a corpus how text must be given to its model, and records that in the config."""

import logging
from collections.abc import Sequence
from typing import Any

from datasets import Dataset

from seqloom.configuration import TEXT_RULES
from seqloom.modeling.text.segments import TRANSLATABLE
from seqloom.modeling.text.sentences import sentence_gaps
from seqloom.modeling.text.settings import TextSettings
from seqloom.modeling.text.spans import parse, spans_of

from ..little_data import trains_on_phrases
from ..tokenizer import has_reserved_tokens
from .sampling import Pairs, bounded_sample
from .text_rules import choose_text_rules
from .word_alignment import Lexicon

logger = logging.getLogger(__name__)

_PAIRS_JUDGED = 3000


def infer_text_settings(
    config: Any,
    tokenizer: Any,
    pairs: Dataset,
    fresh: bool,
    split_sentences: bool | None,
    normalize: bool | None = None,
    other_directions: Sequence[Dataset] = (),
) -> None:
    """The settings hold for every direction, so a rule is applied only if it suits them all."""
    samples = [list(bounded_sample(each, _PAIRS_JUDGED)) for each in (pairs, *other_directions)]
    sample = [pair for each in samples for pair in each]
    several = sum(_sentences(source) > 1 for source, _ in sample)
    config.split_sentences = (
        3 * several < len(sample) if split_sentences is None else split_sentences
    )
    config.translatable = _translatable(sample)
    # Fine-tuning is too short to learn placeholders, but it can keep what a model has learnt.
    can_learn = has_reserved_tokens(tokenizer) if fresh else config.placeholders == "taught"
    keeps_spans = all(map(_keeps_spans, samples))
    has_links = 2 * sum(map(_has_links, samples)) >= len(samples)
    if not keeps_spans:
        config.placeholders = "off"
    else:
        config.placeholders = "taught" if can_learn and has_links else "checked"
    if normalize is None:
        # A few pairs show no links, but a base model that translates still does after them.
        base_rules = () if fresh else TextSettings.of(config, None, None).rules
        translates = has_links or "completeness" in base_rules
        first, *others = (choose_text_rules(each, translates, keeps_spans) for each in samples)
        config.text_rules = [rule for rule in first if all(rule in other for other in others)]
    else:
        config.text_rules = list(TEXT_RULES) if normalize else []
    if fresh and split_sentences is None and trains_on_phrases(pairs, config):
        config.split_sentences = True
    config.calibration = None


def report_text_settings(config: Any) -> None:
    how = "sentence by sentence" if config.split_sentences else "whole"
    logger.info(f"The model will be given texts {how}. Placeholders: {config.placeholders}.")
    logger.info(f"Text rules: {', '.join(config.text_rules or ()) or 'none'}.")


def override_text_settings(
    config: Any, split_sentences: bool | None, normalize: bool | None
) -> None:
    """Change only what the user chose."""
    if split_sentences is not None:
        config.placeholders = TextSettings.of(config, None, None).placeholders
        config.split_sentences = split_sentences
    if normalize is not None:
        config.text_rules = list(TEXT_RULES) if normalize else []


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
    return 3 * sum(lexicon.has_links(*pair) for pair in tried) > len(tried)
