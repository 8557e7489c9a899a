"""Counts the `CorpusStatistics` that the text rules and the warnings use."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from datasets import Dataset

from seqloom.modeling.text.rules.case import casing_by_length
from seqloom.modeling.text.rules.characters import PLAIN_FORMS, TYPED_FORMS
from seqloom.modeling.text.rules.identifiers import find_identifiers
from seqloom.modeling.text.rules.literals import is_symbol
from seqloom.modeling.text.spans import masked_source, parse, without_masks
from seqloom.modeling.text.statistics import STATISTICS_KEY, CorpusStatistics, word_hash
from seqloom.modeling.text.tokens import Tokens
from seqloom.modeling.text.unicode_scripts import scripts_in, split_words, text_length

from ..progress import with_progress
from .sampling import Pairs, bounded_sample
from .token_lexicon import learn_token_lexicons

_PAIRS_FOR_WORDS, _PAIRS_FOR_TOKENS, _PAIRS_FOR_FORMS = 300_000, 30_000, 10_000
_MAX_WORDS, _MIN_SYMBOL_COUNT = 200_000, 10
# The share of the sources from which something is usual.
_USUAL_PUNCTUATION, _USUAL_CHARACTER, _USUAL_CASE, _USUAL_SCRIPT = 0.001, 0.01, 0.05, 0.01
_LONG_PERCENTILE = 99.9
_SHORTEST_LONG_SOURCE = 60  # so that a model of single words or labels gets no halves of phrases


def statistics_key(target: str) -> str:
    """A model of several directions has statistics for each target language."""
    return f"{STATISTICS_KEY}:{target}" if target else STATISTICS_KEY


def record_statistics(
    tokenizer: Any, pairs: Dataset, config: Any, fresh: bool, target: str = ""
) -> None:
    """Store the statistics of `pairs` with the tokenizer, joined with a base model's.

    `target` is their language, in a model of several directions.
    """
    tokens = Tokens(tokenizer).with_statistics(target)
    sample = list(bounded_sample(pairs, _PAIRS_FOR_TOKENS))
    found = _forms_and_lengths(list(bounded_sample(pairs, _PAIRS_FOR_FORMS)))
    sources, targets = (_encoded(tokens, side) for side in zip(*sample, strict=True))
    translations, origins = learn_token_lexicons(zip(sources, targets, strict=True))
    found = replace(found, translations=translations, origins=origins)
    if not config.converted_from:  # such a model knows far more words than the corpus has
        counts = Counter(id for ids in sources for id in ids[1:])  # the first has a capital
        words = _learnt_words(_with_progress(pairs, "source"))
        written = Counter(
            w for _, t in _with_progress(pairs, "target") for w in split_words(t.lower())
        )
        found = replace(
            found,
            token_counts=dict(counts),
            word_hashes=sorted(map(word_hash, words)),
            target_hashes=sorted(word_hash(word) for word, _ in written.most_common(_MAX_WORDS)),
        )
    if not fresh:
        found = _joined(found, tokens.statistics)
    tokenizer.init_kwargs[statistics_key(target)] = found.packed()


def _with_progress(pairs: Dataset, side: str) -> Iterable[tuple[str, str]]:
    sample, total = bounded_sample(pairs, _PAIRS_FOR_WORDS), min(len(pairs), _PAIRS_FOR_WORDS)
    return with_progress(sample, f"Counting {side} words", total)


def record_new_words(tokenizer: Any, pairs: Dataset, target: str = "") -> None:
    """Add to a model's statistics what corrections teach, so that no rule or warning undoes it."""
    sample = list(zip(pairs["source"][:], pairs["target"][:], strict=True))
    old = Tokens(tokenizer).with_statistics(target).statistics
    if old.word_hashes is None:
        return
    written = (word for _, text in sample for word in split_words(text.lower()))
    new = replace(
        old,
        word_hashes=sorted({*old.word_hashes, *map(word_hash, _learnt_words(sample))}),
        target_hashes=sorted({*old.target_hashes, *map(word_hash, written)}),
    )
    tokenizer.init_kwargs[statistics_key(target)] = new.packed()


def _encoded(tokens: Tokens, texts: Iterable[str]) -> list[list[int]]:
    """In batches, because the tokenizer's own result takes far more memory than the ids."""
    rest, found = iter(texts), []
    while batch := list(islice(rest, 1000)):
        found += [[*ids, tokens.end_id] for ids in tokens.encode(batch, special_tokens=False)]
    return found


def _forms_and_lengths(sample: Pairs) -> CorpusStatistics:
    sources = [source for source, _ in sample]
    plain = [[masked_source(parse(text)) for text in pair] for pair in sample]
    cases = Counter(casing_by_length(source) for source, _ in plain)
    scripts = Counter(script for source in sources for script in scripts_in(source))
    here, there = np.array(
        [[max(1, text_length(without_masks(text))) for text in pair] for pair in plain]
    ).T
    ratio = float(there.sum() / here.sum())
    deviations = np.abs(there - ratio * here) / np.sqrt(ratio * here)
    return CorpusStatistics(
        unicode_form=_unicode_form(sources),
        usual_characters=_usual_characters(sources),
        usual_cases=sorted(c for c, n in cases.items() if c and n >= _USUAL_CASE * len(sample)),
        scripts=sorted(s for s, n in scripts.items() if n >= _USUAL_SCRIPT * len(sample)),
        long_source=max(_SHORTEST_LONG_SOURCE, math.ceil(np.percentile(here, _LONG_PERCENTILE))),
        length_ratio=round(ratio, 3),
        # In a normal distribution, 95% lie within two deviations. Misaligned pairs lie outside.
        length_deviation=round(max(0.5, float(np.percentile(deviations, 95)) / 2), 3),
    )


def _unicode_form(sources: list[str]) -> str | None:
    """Many Bengali texts, for example, are in neither form."""
    composed, decomposed = (
        sum(unicodedata.is_normalized(form, text) for text in sources) for form in ("NFC", "NFD")
    )
    if max(composed, decomposed) < 0.9 * len(sources):
        return None
    return "NFC" if composed >= decomposed else "NFD"


def _usual_characters(sources: list[str]) -> str:
    candidates = PLAIN_FORMS.keys() | TYPED_FORMS.keys()
    counts = Counter(each for source in sources for each in candidates.intersection(source))
    usual = {
        each
        for each, count in counts.items()
        if count / len(sources)
        >= (_USUAL_PUNCTUATION if unicodedata.category(each)[0] == "P" else _USUAL_CHARACTER)
    }
    for character, typed in TYPED_FORMS.items():  # of these two forms, the commoner one wins
        if counts[character] <= sum(bool(typed.search(source)) for source in sources):
            usual.discard(character)
    return "".join(sorted(usual))


def _learnt_words(pairs: Iterable[tuple[str, str]]) -> set[str]:
    """The words and symbols in lower case, except for names and identifiers that are copied.

    A word that is often capitalised is listed in that spelling too.
    """
    counts, copies, capitalised = Counter[str](), Counter[str](), Counter[str]()
    for source, target in pairs:
        words = split_words(source)
        identifiers = [source[start:end] for start, end in find_identifiers(source)]
        symbols = [each for each in set(source) if not each.isalpha() and is_symbol(each)]
        counts.update(word.lower() for word in (*words, *identifiers, *symbols))
        literals = [*identifiers, *(word for word in words if word[0].isupper())]
        capitalised.update(literals)
        copies.update(each.lower() for each in literals if each in target)
    learnt = {
        word
        for word, count in counts.most_common(_MAX_WORDS)
        if count - copies[word] > count / 4
        and (count >= _MIN_SYMBOL_COUNT or not is_symbol(word[0]))
    }
    return learnt | {
        word for word, count in capitalised.items() if count > 1 and word.lower() in learnt
    }


def _joined(new: CorpusStatistics, base: CorpusStatistics) -> CorpusStatistics:
    """A fine-tuned model still knows much of what its base model knew."""
    knows_words = new.word_hashes is not None and base.word_hashes is not None
    return replace(
        new,
        scripts=sorted({*new.scripts, *base.scripts}),
        long_source=max(new.long_source, base.long_source),
        word_hashes=sorted({*(new.word_hashes or ()), *(base.word_hashes or ())})
        if knows_words
        else None,
        token_counts=dict(Counter(new.token_counts) + Counter(base.token_counts))
        if knows_words
        else {},
        target_hashes=sorted({*new.target_hashes, *base.target_hashes}),
        translations=base.translations | new.translations,
        origins=base.origins | new.origins,
    )
