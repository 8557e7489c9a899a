"""Puts the augmentations that a model's config asks for before its collator."""

from collections.abc import Callable
from functools import partial
from typing import Any

from datasets import Dataset

from .placeholders import PlaceholderCollator
from .real_text import RealTextCollator
from .sampling import sample_pairs
from .text_rules import is_word_for_word
from .word_alignment import Lexicon

_PAIRS_FOR_LEXICON = 30_000


def with_augmentation(
    collator: Callable[[Any], Any], config: Any, tokenizer: Any, pairs: Dataset
) -> Callable[[Any], Any]:
    # A pretrained model has seen real text, and a prefix must not be augmented.
    is_plain = not (config.converted_from or config.source_prefix)
    real_text = is_plain and "completeness" in (config.text_rules or ())
    if config.placeholders != "taught" and not real_text:
        return collator
    sample = partial(sample_pairs, pairs, _PAIRS_FOR_LEXICON)  # as a list, it could be very large
    lexicon, limit = Lexicon(sample()), config.max_position_embeddings
    if config.placeholders == "taught":
        # A run from before format 5 has no rules, and continues as it began.
        prefers_nouns = config.text_rules is not None
        collator = PlaceholderCollator(lexicon, tokenizer, limit, collator, prefers_nouns)
    if real_text:
        typos = not is_word_for_word(sample())
        collator = RealTextCollator(config.text_rules, typos, lexicon, tokenizer, limit, collator)
    return collator
