"""Judges from a corpus which text rules suit its task.

A rule that helps a translator would harm a model whose job is case, spelling or punctuation.
"""

import statistics
import unicodedata
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher

from seqloom.modeling.text.rules.case import casing
from seqloom.modeling.text.rules.identifiers import find_identifiers
from seqloom.modeling.text.rules.numbers import NUMBER, changed_numbers
from seqloom.modeling.text.rules.punctuation import end_mark
from seqloom.modeling.text.unicode_scripts import scripts_in, split_words

from .sampling import Pairs

_SAME_TEXT = 0.8  # similarity of the letters, from which a target is its source rewritten
_ENOUGH_CASES = 20  # fewer say nothing against a rule


def choose_text_rules(sample: Pairs, has_links: bool, keeps_spans: bool) -> list[str]:
    """`has_links` says whether words have counterparts, and `keeps_spans` whether tags are kept."""
    if statistics.median(_similarity(*pair) for pair in sample[:300]) >= _SAME_TEXT:
        return []
    phrases = sum(len(split_words(source)) > 1 for source, _ in sample)
    if not (has_links and keeps_spans and 4 * phrases > len(sample)):
        return ["unicode"]
    applies = {
        "unicode": True,
        "case": _keeps_case(sample),
        "punctuation": _keeps_end_marks(sample),
        "identifiers": _mostly(
            (s[a:b] in t for s, t in sample for a, b in find_identifiers(s)), 0.5
        ),
        "numbers": _mostly((not changed_numbers(s, t) for s, t in sample if _has_number(s)), 0.7),
        "names": _copies_names(sample),
        "scripts": True,
        "completeness": True,
    }
    return [rule for rule, suits in applies.items() if suits]


def is_word_for_word(sample: Iterable[tuple[str, str]]) -> bool:
    """As in transliteration and pronunciation, where a typo must change the target."""
    same = [len(source.split()) == len(target.split()) for source, target in sample]
    return sum(same) > 0.9 * len(same)


def _similarity(source: str, target: str) -> float:
    def letters(text: str) -> str:
        return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text[:300].casefold())))

    return SequenceMatcher(None, letters(source), letters(target), autojunk=False).ratio()


def _mostly(cases: Iterable[bool], share: float) -> bool:
    found = list(cases)
    return len(found) < _ENOUGH_CASES or sum(found) >= share * len(found)


def _has_number(text: str) -> bool:
    return any(len(number) > 2 for number in NUMBER.findall(text))  # small ones may become words


def _keeps_case(sample: Pairs) -> bool:
    """Whether a target starts with a capital if its source does, where both have case."""
    cases = [(casing(source), casing(target)) for source, target in sample]
    capitalised = [there for here, there in cases if here not in (None, "lower") and there]
    has_case = 2 * sum(here is not None for here, _ in cases) > len(cases)
    return has_case and _mostly((there != "lower" for there in capitalised), 0.8)


def _keeps_end_marks(sample: Pairs) -> bool:
    kinds = [[end_mark(text.strip())[0] for text in pair] for pair in sample]
    return sum(here == there for here, there in kinds) >= 0.8 * len(kinds)


def _copies_names(sample: Pairs) -> bool:
    """Whether a rare word with a capital is a name to copy, and not a noun or a transliteration."""
    counts = Counter(word.lower() for source, _ in sample for word in split_words(source))
    copied = [
        word in target
        for source, target in sample
        if casing(source) == "sentence"
        for word in split_words(source)[1:]
        if word[0].isupper() and len(word) > 2 and counts[word.lower()] == 1
    ]
    latin = sum("LATIN" in scripts_in(target) for _, target in sample)
    sides = (scripts_in("".join(side[:300])) for side in zip(*sample, strict=True))
    same_script = bool(set.intersection(*sides) - {"LATIN"}) or 2 * latin > len(sample)
    return _mostly(copied, 0.4) if len(copied) >= _ENOUGH_CASES else same_script
