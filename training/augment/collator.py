"""Puts the augmentations that a model's config asks for before its collator."""

from collections.abc import Callable
from functools import partial
from typing import Any

from datasets import Dataset

from .corrections import IS_CORRECTION
from .matches import Augment, MatchCollator
from .placeholders import PlaceholderCollator
from .real_text import RealTextCollator
from .sampling import sample_pairs
from .text_rules import is_word_for_word
from .word_alignment import Lexicon

_PAIRS_FOR_LEXICON = 30_000


def with_augmentation(
    collator: Callable[[Any], Any],
    config: Any,
    tokenizer: Any,
    pairs: Dataset,
) -> Callable[[Any], Any]:
    # Corrections must be learnt in the form that translating gives them. And a model would learn
    # to copy spans from its match, and ignore the placeholders.
    hides_all = IS_CORRECTION in pairs.column_names or config.match_threshold is not None
    placeholders, everything = _augmentations(config, tokenizer, pairs, hides_all)
    if config.match_threshold is None:
        return partial(_collate, collator, everything)
    end, limit = tokenizer.eos_token_id, config.max_position_embeddings
    return MatchCollator(placeholders, everything, end, limit, collator)


def _collate(collator: Callable[[Any], Any], augment: Augment, examples: Any) -> Any:
    return collator(augment(examples))


def _augmentations(
    config: Any, tokenizer: Any, pairs: Dataset, hides_all: bool
) -> tuple[Augment, Augment]:
    """Placeholder augmentation alone, and together with that for real text."""
    # A pretrained model has seen real text, and a prefix must not be augmented.
    is_plain = not (config.converted_from or config.source_prefix)
    real_text = is_plain and "completeness" in (config.text_rules or ())
    if config.placeholders != "taught" and not real_text:
        return list, list
    sample = partial(sample_pairs, pairs, _PAIRS_FOR_LEXICON)  # as a list, it could be very large
    lexicon, limit = Lexicon(sample()), config.max_position_embeddings
    placeholders: Augment = list
    if config.placeholders == "taught":
        # A run from before format 5 has no rules, and continues as it began.
        prefers_nouns = config.text_rules is not None
        placeholders = PlaceholderCollator(
            lexicon, tokenizer, limit, list, prefers_nouns, hides_all
        )
    if not real_text:
        return placeholders, placeholders
    typos = not is_word_for_word(sample())
    rules = config.text_rules
    return placeholders, RealTextCollator(rules, typos, lexicon, tokenizer, limit, placeholders)
