"""Turns text into token ids and back, safely from many threads."""

import copy
import re
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .statistics import STATISTICS_KEY, CorpusStatistics
from .unicode_scripts import script_of, text_length

TAG = re.compile(r">>[^\s<>]+<< *")  # with which a source names its target language
_SURROGATE = re.compile(r"[\ud800-\udfff]")
# A transformers tokenizer changes its own state during a call.
_TOKENIZING = threading.Lock()
_CACHED_WORDS = 100_000
_TOKENS_OF_A_SCRIPT = 150  # T5 has 65 Cyrillic ones, and knows no Russian


@dataclass(frozen=True)
class LanguagePair:
    """How one call tells a model its languages. `None` keeps what the model was saved with."""

    prefix: str | None = None  # goes before each source: Marian and T5
    source_token: int | None = None  # M2M100 and NLLB
    target_token: int | None = None
    checked: bool = True  # false if nothing shows that the model knows the languages asked for
    # Whose corpus statistics hold: "" for the model's only ones, a target language, or nobody's.
    statistics: str | None = ""


class BadText(ValueError):
    """A text that the model can't take. The caller knows where the text came from."""

    def __init__(self, problem: str, sentence: int | None = None) -> None:
        super().__init__(problem, sentence)
        self.problem, self.sentence = problem, sentence

    def describe(self, place: str) -> str:
        sentence = "" if self.sentence is None else f", sentence {self.sentence}"
        return f"{place}{sentence} {self.problem}"


class Tokens:
    """Works on a private copy of a tokenizer.

    A call such as `tokenizer(text, truncation=True)` changes the tokenizer for all who share it.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = copy.deepcopy(tokenizer)
        self.end_id: int = tokenizer.eos_token_id
        self.unknown_id = None if tokenizer.unk_token_id == self.end_id else tokenizer.unk_token_id
        self.special_ids: dict[str, int] = dict(
            zip(tokenizer.all_special_tokens, tokenizer.all_special_ids, strict=True)
        )
        added = [getattr(tokenizer, f"{end}_tokens", None) or [] for end in ("prefix", "suffix")]
        self.statistics = CorpusStatistics.unpacked(tokenizer.init_kwargs.get(STATISTICS_KEY))
        self._by_statistics: dict[str | None, Tokens] = {"": self}
        self._words: dict[str, list[int]] = {}
        self._language_ids = {*added[0], *added[1]} - {self.end_id}

    def with_statistics(self, name: str | None) -> "Tokens":
        """The same tokenizer, for another direction. See `LanguagePair.statistics`."""
        if name not in self._by_statistics:
            other = copy.copy(self)
            packed = self._tokenizer.init_kwargs.get(f"{STATISTICS_KEY}:{name}")
            other.statistics = CorpusStatistics.unpacked(packed)
            self._by_statistics[name] = other
        return self._by_statistics[name]

    def encode(self, texts: Sequence[str], special_tokens: bool = True) -> list[list[int]]:
        if not texts:
            return []
        with _TOKENIZING:
            encoded = self._tokenizer(list(texts), add_special_tokens=special_tokens, verbose=False)
        return encoded["input_ids"]

    def word_ids(self, words: Sequence[str]) -> list[list[int]]:
        """Each word's tokens. They are cached, because a call of the tokenizer is slow."""
        if len(self._words) > _CACHED_WORDS:
            self._words = {}
        cached = self._words
        if new := [word for word in words if word not in cached]:
            cached.update(zip(new, self.encode(new, special_tokens=False), strict=True))
        return [cached[word] for word in words]

    def lacks(self, word: str) -> bool:
        """Whether a character of it has no token."""
        return self.unknown_id is not None and self.unknown_id in self.word_ids([word])[0]

    def is_common(self, word: str) -> bool:
        return len(word) == 1 or len(self.word_ids([word.lower()])[0]) == 1

    @cached_property
    def vocabulary_scripts(self) -> set[str]:
        """The scripts in which the vocabulary has words, and not just a few letters."""
        with _TOKENIZING:
            pieces = [token.lstrip("▁") for token in self._tokenizer.get_vocab()]
        counts = Counter(
            script_of(piece[0])
            for piece in pieces
            if piece[:1].isalpha() and text_length(piece) > 1
        )
        least = min(_TOKENS_OF_A_SCRIPT, counts.total() / 10)
        return {script for script, count in counts.items() if count >= least}

    def encode_target(self, text: str) -> list[int]:
        with _TOKENIZING:
            return self._tokenizer(text_target=text, verbose=False)["input_ids"]

    def decode(self, ids: Sequence[int], special_tokens: bool = False) -> str:
        with _TOKENIZING:
            return self._tokenizer.decode(ids, skip_special_tokens=not special_tokens)

    def in_language(self, ids: list[int], languages: LanguagePair) -> list[int]:
        """An encoded source, with this call's language token in place of the saved one."""
        if languages.source_token is None:
            return ids
        return [languages.source_token if id in self._language_ids else id for id in ids]


def check_unicode(text: str) -> None:
    if _SURROGATE.search(text):  # how Python passes on an argument's bytes that aren't UTF-8
        raise BadText("is not valid Unicode. Give it as UTF-8.")


def check_length(ids: list[int], limit: int, sentence: int | None = None) -> None:
    if len(ids) > limit:
        problem = f"has {len(ids)} tokens, over the limit of {limit}. Split it into shorter texts."
        raise BadText(problem, sentence)
