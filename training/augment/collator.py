"""Puts the augmentations that a model's config and its recipe ask for before its collator."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from datasets import Dataset

from seqloom.modeling.text.memory_lookup import EXACT_MARK
from seqloom.modeling.text.tokens import Tokens

from ..directions import tag_ids
from ..little_data import LittleData
from .corpora import DirectionExamples, corpora_by_tag
from .corrections import IS_CORRECTION
from .matches import Augment, MatchCollator
from .placeholders import Example, PlaceholderCollator
from .real_text import RealTextCollator
from .recombination import Recombination
from .sampling import sample_pairs
from .text_rules import is_word_for_word
from .word_alignment import Lexicon

_PAIRS_FOR_LEXICON = 30_000


def with_augmentation(
    collator: Callable[[Any], Any],
    config: Any,
    tokenizer: Any,
    examples: Dataset,
    little_data: LittleData,
    epoch: Callable[[], int],
) -> Callable[[Any], Any]:
    """Each direction has its own augmentations, which see a source without its tag."""
    # Corrections must be learnt in the form that translating gives them. And a model would learn
    # to copy spans from its match, and ignore the placeholders.
    hides_all = IS_CORRECTION in examples.column_names or config.match_threshold is not None
    corpora = corpora_by_tag(examples, tag_ids(config, tokenizer))
    by_tag = {
        tag: _Builder(config, tokenizer, corpus, hides_all, epoch).augmentation(little_data)
        for tag, corpus in corpora.items()
    }
    return partial(_collate, collator, by_tag)


def _collate(
    collator: Callable[[Any], Any], by_tag: dict[tuple[int, ...], Augment], examples: list[Example]
) -> Any:
    groups = defaultdict(list)
    for example in examples:
        ids = example["input_ids"]
        tag = (ids[0],) if (ids[0],) in by_tag else ()
        groups[tag].append(example | {"input_ids": ids[len(tag) :]})
    return collator(
        [
            row | {"input_ids": [*tag, *row["input_ids"]]}
            for tag, rows in groups.items()
            for row in by_tag[tag](rows)
        ]
    )


@dataclass(frozen=True)
class _Builder:
    """Builds the augmentations of one direction."""

    config: Any
    tokenizer: Any
    corpus: DirectionExamples
    hides_all_spans: bool
    epoch: Callable[[], int]

    @property
    def limit(self) -> int:
        return int(self.config.max_position_embeddings) - self.corpus.tag_length

    def augmentation(self, little_data: LittleData) -> Augment:
        placeholders, for_text = self._for_text()
        recombination = self._recombination(little_data)

        def everything(examples: list[Example]) -> list[Example]:
            return for_text(recombination(examples))

        if self.config.match_threshold is None:
            return everything
        end, (exact_mark,) = (
            self.tokenizer.eos_token_id,
            Tokens(self.tokenizer).encode([EXACT_MARK]),
        )
        return MatchCollator(placeholders, everything, end, exact_mark, self.limit)

    def _recombination(self, little_data: LittleData) -> Augment:
        shares = little_data.substitution, little_data.cropping
        if not any(shares):
            return list
        pairs, words = self.corpus.alignable_examples(), self.corpus.word_examples()
        return Recombination(pairs, words, self.tokenizer, self.limit, *shares, self.epoch)

    def _for_text(self) -> tuple[Augment, Augment]:
        """Placeholder augmentation alone, and together with that for real text."""
        config, tokenizer, limit = self.config, self.tokenizer, self.limit
        # A pretrained model has seen real text, and a prefix must not be augmented.
        is_plain = not (config.converted_from or config.source_prefix)
        real_text = is_plain and "completeness" in (config.text_rules or ())
        if config.placeholders != "taught" and not real_text:
            return list, list
        # As a list, the sample could be very large.
        sample = partial(sample_pairs, self.corpus.pairs, _PAIRS_FOR_LEXICON)
        lexicon = Lexicon(sample())
        placeholders: Augment = list
        if config.placeholders == "taught":
            # A run from before format 5 has no rules, and continues as it began.
            prefers_nouns = config.text_rules is not None
            placeholders = PlaceholderCollator(
                lexicon, tokenizer, limit, list, prefers_nouns, self.hides_all_spans
            )
        if not real_text:
            return placeholders, placeholders
        typos, rules = not is_word_for_word(sample()), config.text_rules
        return placeholders, RealTextCollator(rules, typos, lexicon, tokenizer, limit, placeholders)
