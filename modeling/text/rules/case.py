"""Truecasing: gives the model each word in the case that it had in training."""

import math
import re
from functools import lru_cache

from ..spans import MASK
from ..tokens import Tokens
from ..unicode_scripts import WORD, split_words

_MIN_TITLE_WORDS = 2
_LONG_FROM_WORDS = {"title": 6, "lower": 4}
_LONGEST_SMALL_WORD = 4  # which a title may leave in lower case: "with", "from"
_LOWER_CASE_BONUS, _ACRONYM_BONUS, _NAME_BONUS = 1.5, 3.3, 8.0  # in nats
_ZIPF_OFFSET, _ZIPF_SCALE = 10, 8.0
_CONTRACTION = re.compile(r"(?<=\w['’])\w{1,2}\b")  # the T of DON'T
_BEFORE_THE_FIRST_WORD = re.compile(rf"[^\w{MASK}]*+")
_TURKISH_WORD = re.compile(r"\b(?![A-ZÇİÖŞÜ])\w*[ığ]")  # a name says nothing of the language
_GREEK_ACCENTS = str.maketrans("άέήίόύώΆΈΉΊΌΎΏ", "αεηιουωΑΕΗΙΟΥΩ")  # which capitals omit


@lru_cache(4)  # the rules ask twice about each sentence
def casing(text: str) -> str | None:
    """One of "upper", "title", "lower" and "sentence", or `None` for a text without case."""
    words = [word for word in split_words(text) if word.lower() != word.upper()]
    if not words:
        return None
    lower = [word for word in words if not word[0].isupper()]
    if not lower and all(_is_upper(word) for word in words):
        return "upper" if any(len(word) > 1 for word in words) else None
    if not words[0][0].isupper():
        return "sentence" if MASK in text[: text.index(words[0])] else "lower"  # as "%s is gone"
    capitalised = len(words) - len(lower)
    is_title = capitalised >= max(_MIN_TITLE_WORDS, 1.25 * len(lower)) and all(
        len(word) <= _LONGEST_SMALL_WORD for word in lower
    )
    return "title" if is_title else "sentence"


def casing_by_length(text: str) -> str | None:
    """As `casing`, or "long title" or "long lower". A corpus of menu items has short ones only."""
    found = casing(text)
    is_long = found in _LONG_FROM_WORDS and len(split_words(text)) >= _LONG_FROM_WORDS[found]
    return f"long {found}" if is_long else found


def _is_upper(word: str) -> bool:
    return word.replace("ß", "").isupper()


def upper_case(text: str, whole: str) -> str:
    """Capitals that lose nothing. `whole` is the surrounding text, which may show it is Turkish."""
    text = text.replace("i", "İ") if _TURKISH_WORD.search(whole) else text
    return text.replace("ß", "ẞ").translate(_GREEK_ACCENTS).upper()


class Truecaser:
    """Chooses a word's case by how common its tokens were in the training sources."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.statistics = tokens, tokens.statistics

    def truecase(self, text: str) -> str:
        """Only words change. A text in a casing that was usual in training changes the least."""
        found, words, usual = casing_by_length(text), split_words(text), self.statistics.usual_cases
        keeps_casing = self._keeps_casing(found, words)
        if not keeps_casing:
            changing = {w for w in words if found == "upper" or w.islower() or w.istitle()}
        elif found == "title" and found in usual:
            changing = {w for w in words if w.istitle() and not self.statistics.has_spelling(w)}
        else:
            changing = set()
        if found != "upper":
            changing.update(filter(self._is_emphasis, filter(str.isupper, words)))
        if not changing:
            return text

        def replace(word: re.Match[str]) -> str:
            if word[0] not in changing:
                return word[0]
            if _CONTRACTION.match(text, word.start()):
                return word[0].lower()
            best = self._likeliest(word[0])
            is_first = bool(_BEFORE_THE_FIRST_WORD.fullmatch(text, 0, word.start()))
            wants_capital = keeps_casing or "sentence" in usual
            return best[0].upper() + best[1:] if is_first and wants_capital else best

        return WORD.sub(replace, text)

    def is_acronym(self, text: str) -> bool:
        """Whether the text is one short word that the corpus has in capitals, such as "OK"."""
        words = split_words(text)
        return len(words) == 1 and len(words[0]) <= 3 and self.statistics.has_spelling(words[0])

    def prefers_lower(self, word: str) -> bool:
        """For a word of the target, whose tokens have no counts."""
        capitalised, lower = self.tokens.word_ids([word, word.lower()])
        return _zipf_cost(lower) <= _zipf_cost(capitalised) + 2 * _LOWER_CASE_BONUS

    def _keeps_casing(self, found: str | None, words: list[str]) -> bool:
        statistics, usual = self.statistics, self.statistics.usual_cases
        if found == "upper":
            return self.is_acronym(" ".join(words))
        # For a pretrained model, a few capitalised words are more likely a name than a title.
        is_name = found == "title" and len(words) < 4 and not statistics.token_counts
        is_fragment = found == "lower" and len(words) < 3 and "title" not in usual
        return found in (None, *usual) or is_name or is_fragment

    def _is_emphasis(self, word: str) -> bool:
        """A common word in capitals. A pretrained model knows those, and acronyms, by itself."""
        if len(word) < 3 or not self.statistics.token_counts:
            return False
        upper, lower = self.tokens.word_ids([word, word.lower()])
        return len(lower) == 1 < len(upper) and lower[0] in self.statistics.token_counts

    def _likeliest(self, word: str) -> str:
        lowered = [word.replace("İ", "i").lower()]
        if word.isupper():
            lowered += [
                lowered[0].replace("ss", "ß"),
                word.replace("I", "ı").replace("İ", "i").lower(),
            ]
        lowered = list(dict.fromkeys(lowered))
        forms = [*lowered, *(each.capitalize() for each in lowered), lowered[0].upper(), word]
        if all(map(self.statistics.is_unknown, lowered)):  # perhaps a name
            bonuses = {word.capitalize() if word.isupper() else word: _NAME_BONUS}
        else:
            bonuses = dict.fromkeys(lowered, _LOWER_CASE_BONUS)
            if word.isupper() and len(word) > 1 and len(self.tokens.word_ids([word])[0]) == 1:
                bonuses[word] = _ACRONYM_BONUS  # "US" is more often a country than a pronoun
        costs = [
            self._cost(ids) - bonuses.get(form, 0.0)
            for form, ids in zip(forms, self.tokens.word_ids(forms), strict=True)
        ]
        return forms[costs.index(min(costs))]

    def _cost(self, ids: list[int]) -> float:
        """The negative log-probability of the tokens, each taken by itself."""
        counts, total = self.statistics.token_counts, self.statistics.token_total
        if not counts:
            return _zipf_cost(ids)
        return sum(math.log(total / (counts.get(id, 0) + 0.1)) for id in ids)


def _zipf_cost(ids: list[int]) -> float:
    """Vocabularies are sorted by frequency, which falls with the rank."""
    return sum(math.log(_ZIPF_SCALE * (id + _ZIPF_OFFSET)) for id in ids)
