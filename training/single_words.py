"""Recognises a task on single words, such as pronunciation, which is learnt best from letters."""

import unicodedata
from collections.abc import Iterable

from datasets import Dataset

from seqloom.corpus.digests import iter_texts
from seqloom.modeling.text.unicode_scripts import scripts_in, split_words, text_length

from .augment.sampling import sample_pairs

WORD_VOCAB_SIZE = 384  # the bytes, and about a hundred letters and pairs of letters
_LONGEST_WORD = 40


def sources_are_words(pairs: Dataset) -> bool:
    """Whether nearly every source is one word, with a target that is not much longer."""
    are_words = [
        len(source) <= _LONGEST_WORD
        and len(split_words(source)) == 1
        and 0 < len(target) <= 5 * text_length(source)
        for source, target in sample_pairs(pairs, 1000)
    ]
    return sum(are_words) > 0.95 * len(are_words)


def needs_hangul_letters(pairs: Dataset, corpora: Iterable[Dataset]) -> bool:
    """Whether to split Korean words' syllables into letters. That must change no target."""
    sample = [source for source, _ in sample_pairs(pairs, 1000)]
    is_korean = 2 * sum("HANGUL" in scripts_in(source) for source in sample) > len(sample)
    targets = (text for corpus in corpora for text in iter_texts(corpus["target"]))
    return (
        is_korean
        and sources_are_words(pairs)
        and all(unicodedata.is_normalized("NFD", text) for text in targets)
    )
