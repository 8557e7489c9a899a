"""Makes new pairs from the aligned words of a small corpus, which a model would learn by heart.

Substitution replaces two words that translate each other by two others. So the model meets a rare
word in many contexts, and learns to copy one that it doesn't know. Cropping cuts a pair into
phrases where no link crosses the cut. From those it learns sooner to follow its source.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from .placeholders import Example, batch_rng
from .statistical_alignment import align
from .token_words import TokenWords, Word, joined

_MOST_REPLACED = 0.7  # of a pair's links; each pair draws its own share up to this
_COPY_SHARE, _MOST_COPY_ENDINGS = 0.15, 3  # replacements by a made-up word, alike on both sides
_PHRASE_TOKENS = (4, 6, 9, 12, 16, 22, 30)  # each batch draws one
_BATCH_GROWTH = 1.2  # the most by which cropping enlarges a padded batch

Place = tuple[int, int]  # of a word in the source, and of one in the target
Key = tuple[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True)
class _AlignedPair:
    source: list[Word]  # without the end token
    target: list[Word]
    replaceable: list[Place]
    cuts: list[Place]  # where a phrase may start


class Recombination:
    """Augments batches of the given `pairs`. A word list adds the words that they lack.

    `substitution` is the share of the pairs in which words are replaced, and `cropping` that of
    the batches which are cut into phrases. `epoch` gives the same batch other changes each time.
    """

    def __init__(
        self,
        pairs: Iterable[Example],
        word_list: Iterable[Example],
        tokenizer: Any,
        limit: int,
        substitution: float,
        cropping: float,
        epoch: Callable[[], int],
    ) -> None:
        self.substitution, self.cropping, self.epoch = substitution, cropping, epoch
        self.end_id, self.limit = tokenizer.eos_token_id, limit
        words = TokenWords(tokenizer)
        self.aligned = _aligned_pairs([*map(_key, pairs)], words, tokenizer)
        counts = Counter(
            (pair.source[i], pair.target[j])
            for pair in self.aligned.values()
            for i, j in pair.replaceable
        )
        self.known = {word for pair in self.aligned.values() for word in pair.source}
        counts.update(_new_entries(word_list, self.known))
        # By the square root of the count, since rare words need the practice.
        self.replacements = [each for each, n in counts.items() for _ in range(round(n**0.5))]
        letters = sorted({id for key in self.aligned for ids in key for id in ids} & words.letters)
        self.beginnings = [id for id in letters if id in words.spaced] or [*words.spaced]
        self.endings = [id for id in letters if id not in words.spaced]

    def __call__(self, examples: list[Example]) -> list[Example]:
        rng = batch_rng(examples, salt=100 + self.epoch())
        size = rng.choice(_PHRASE_TOKENS) if rng.random() < self.cropping else None
        rows = []
        for example in examples:
            if (pair := self.aligned.get(_key(example))) is None:
                rows.append(example)
                continue
            source, target = self._substituted(pair, rng)
            places = [(0, 0), *_chosen_cuts(source, pair.cuts, size, rng), (None, None)]
            for (i, j), (next_i, next_j) in pairwise(places):
                row = {
                    "input_ids": [*joined(source[i:next_i]), self.end_id],
                    "labels": [*joined(target[j:next_j]), self.end_id],
                }
                rows.append(row if _length(row) <= self.limit else example)
        return rows if size is None else _batch_of_phrases(rows, size, examples, rng)

    def _substituted(self, pair: _AlignedPair, rng: random.Random) -> tuple[list[Word], list[Word]]:
        source, target = list(pair.source), list(pair.target)
        share = rng.uniform(0, _MOST_REPLACED) if rng.random() < self.substitution else 0
        for i, j in pair.replaceable:
            if rng.random() >= share:
                continue
            if rng.random() < _COPY_SHARE and (word := self._made_up_word(rng)):
                source[i] = target[j] = word
            else:
                source[i], target[j] = rng.choice(self.replacements)
        return source, target

    def _made_up_word(self, rng: random.Random) -> Word | None:
        """`None` if it happens to be a word of the sources, which must not be copied."""
        count = rng.randint(0, _MOST_COPY_ENDINGS) * bool(self.endings)
        word = (rng.choice(self.beginnings), *rng.choices(self.endings, k=count))
        return None if word in self.known else word


def _key(example: Example) -> Key:
    return tuple(example["input_ids"]), tuple(example["labels"])


def _length(example: Example) -> int:
    return max(len(example["input_ids"]), len(example["labels"]))


def _new_entries(word_list: Iterable[Example], known: set[Word]) -> list[tuple[Word, Word]]:
    """The first translation of each unknown word. The others would outvote the corpus's own."""
    first: dict[Word, Word] = {}
    for source, target in map(_key, word_list):
        first.setdefault(source[:-1], target[:-1])
    return [(word, translation) for word, translation in first.items() if word not in known]


def _aligned_pairs(keys: list[Key], words: TokenWords, tokenizer: Any) -> dict[Key, _AlignedPair]:
    sides = [(words.split(source[:-1]), words.split(target[:-1])) for source, target in keys]
    distinct = {word for pair in sides for side in pair for word in side}
    text = {word: tokenizer.decode(word).strip().lower() for word in distinct}
    texts = [([text[w] for w in source], [text[w] for w in target]) for source, target in sides]
    aligned = {}
    for key, (source, target), links in zip(keys, sides, align(texts), strict=True):
        plain = [(i, j) for i, j in links if all(map(words.is_plain, (source[i], target[j])))]
        # A phrase starts after a space, and is more than a last word and a full stop.
        cuts = [
            (i, j)
            for i, j in uncrossed(links)
            if {source[i][0], target[j][0]} <= words.spaced and 0 < i < len(source) - 1 and j
        ]
        aligned[key] = _AlignedPair(source, target, plain, cuts)
    return aligned


def uncrossed(links: list[Place]) -> list[Place]:
    """The links that no other crosses. They must be in the source's order."""
    places = [j for _, j in links]
    highest, lowest = accumulate(places, max), [*accumulate(reversed(places), min)][::-1]
    return [link for link, high, low in zip(links, highest, lowest, strict=True) if high == low]


def _chosen_cuts(
    source: list[Word], cuts: list[Place], size: int | None, rng: random.Random
) -> Iterator[Place]:
    """Cut after about `size` tokens. The first phrase is shorter, so that the places vary."""
    if size is None:
        return
    offsets = [0, *accumulate(map(len, source))]
    least = size * rng.uniform(0.3, 0.9)
    for i, j in cuts:
        if offsets[i] >= least:
            yield i, j
            least = offsets[i] + 0.8 * size


def _batch_of_phrases(
    rows: list[Example], size: int, original: list[Example], rng: random.Random
) -> list[Example]:
    """Leave out of this batch the phrases that would pad the others, or overfill it."""
    fitting = [row for row in rows if _length(row) <= 1.3 * size + 4]
    if 2 * sum(map(_length, fitting)) < sum(map(_length, rows)):  # the languages' orders differ
        fitting = rows
    room = _BATCH_GROWTH * len(original) * max(map(_length, original))
    count = max(1, int(room / max(map(_length, fitting))))
    return rng.sample(fitting, min(count, len(fitting)))
