"""What a model's training text looked like. `train` counts it, and stores it with the tokenizer."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Self

STATISTICS_KEY = "corpus_statistics"  # in tokenizer_config.json; with ":de" for a target language
_HASH_VALUES = 2**24
_SHORTEST_STEM = 5
_MAX_BYTES = 64 * 2**20  # of the unpacked JSON

# For a token: the tokens that translate it, and the share of its pairs that had one of them.
TokenLexicon = dict[int, tuple[list[int], float]]


def word_hash(word: str) -> int:
    """Words are stored as hashes, so that a shared model doesn't list its corpus's rare words."""
    return zlib.crc32(word.encode()) % _HASH_VALUES


@dataclass(frozen=True)
class CorpusStatistics:
    """The defaults stand for a large pretrained model, whose corpus is unknown."""

    unicode_form: str | None = "NFC"  # `None` if the sources had no one form
    usual_characters: str = '"–—'  # which typographic and invisible characters were common
    usual_cases: list[str] = field(default_factory=lambda: ["sentence"])
    scripts: list[str] = field(default_factory=list)
    long_source: int = 600  # a `text_length` that hardly any source exceeded
    length_ratio: float = 1.0  # of a target to its source
    length_deviation: float = 1.5  # of a target's length, divided by the root of the expected one
    word_hashes: list[int] | None = None  # of the source words that the corpus translates
    target_hashes: list[int] = field(default_factory=list)  # of the targets' words
    token_counts: dict[int, int] = field(default_factory=dict)  # in sources, after the first word
    translations: TokenLexicon = field(default_factory=dict)  # of source tokens
    origins: TokenLexicon = field(default_factory=dict)  # of target tokens

    @cached_property
    def token_total(self) -> int:
        return sum(self.token_counts.values())

    @cached_property
    def _words(self) -> frozenset[int]:
        return frozenset(self.word_hashes or ())

    @cached_property
    def _target_words(self) -> frozenset[int]:
        return frozenset(self.target_hashes)

    def is_invented(self, word: str) -> bool:
        """Whether no target had it. False for every word if the corpus is unknown."""
        return self.word_hashes is not None and word_hash(word.lower()) not in self._target_words

    def is_unknown(self, word: str) -> bool:
        """In any case. False for every word if the corpus is unknown."""
        return self.word_hashes is not None and word_hash(word.lower()) not in self._words

    def has_spelling(self, word: str) -> bool:
        """Whether the sources often had the word in this case."""
        return word_hash(word) in self._words

    def has_stem(self, word: str) -> bool:
        """Whether a known word is left when an ending or a prefix is taken off."""
        stems = [word[:-n] for n in range(1, 5)] + [word[n:] for n in (2, 3)]
        return any(len(stem) >= _SHORTEST_STEM and not self.is_unknown(stem) for stem in stems)

    def packed(self) -> str:
        """JSON, compressed with zlib, in base64."""
        text = json.dumps(asdict(self), separators=(",", ":"))
        return base64.b64encode(zlib.compress(text.encode())).decode()

    @classmethod
    def unpacked(cls, packed: str | None) -> Self:
        if packed is None:
            return cls()
        fields = json.loads(zlib.decompressobj().decompress(base64.b64decode(packed), _MAX_BYTES))
        for name in ("token_counts", "translations", "origins"):
            fields[name] = {int(token): value for token, value in fields[name].items()}
        return cls(**fields)
