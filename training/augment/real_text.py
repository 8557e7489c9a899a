"""Augments a clean corpus with what real text has: other case, typos, names, fragments and more."""

import random
from collections.abc import Callable, Collection
from typing import Any

from seqloom.modeling.text.tokens import Tokens

from . import noise
from .noise import Pair
from .placeholders import Example, aligned_phrases, batch_rng
from .word_alignment import Lexicon

# Shares of the rows. These changes make no text longer, so any batch gets them.
_END_MARK_SHARE, _WORD_SHARE, _PHRASE_SHARE = 0.05, 0.02, 0.02
# These make a text longer, which pads its whole batch. So only some batches get them.
_NOISY_BATCH_SHARE = 0.25
_TYPO_SHARE, _CASE_SHARE, _COPY_SHARE = 0.12, 0.08, 0.16
_JOINED_BATCH_SHARE = 0.02

Change = Callable[[str, str, random.Random], Pair]


class RealTextCollator:
    """Augments each batch, then calls `collator`. It is seeded from the batch's token ids.

    `rules` are the model's text rules, which say what its task allows.
    """

    def __init__(
        self,
        rules: Collection[str],
        typos: bool,
        lexicon: Lexicon,
        tokenizer: Any,
        limit: int,
        collator: Callable[[Any], Any],
    ) -> None:
        self.rules, self.lexicon, self.limit, self.collator = rules, lexicon, limit, collator
        self.tokens, self.entries = Tokens(tokenizer), lexicon.entries()
        self.words = [word for word, _ in self.entries if len(word) > 3]
        copies = bool(self.words and {"names", "numbers", "identifiers"} & set(rules))
        self.short_changes: dict[Change, float] = {
            noise.change_end_marks: _END_MARK_SHARE * ("punctuation" in rules),
            self._single_word: _WORD_SHARE * bool(self.entries),
            self._phrase: _PHRASE_SHARE,
        }
        self.all_changes: dict[Change, float] = self.short_changes | {
            noise.add_typo: _TYPO_SHARE * typos,
            noise.change_case: _CASE_SHARE * ("case" in rules),
            self._with_copy: _COPY_SHARE * copies,
        }

    def __call__(self, examples: list[Example]) -> Any:
        rng = batch_rng(examples, salt=1)
        draw = rng.random()
        if draw < _JOINED_BATCH_SHARE and "punctuation" in self.rules:
            return self.collator(self._joined(examples, rng))
        shares = self.all_changes if draw > 1 - _NOISY_BATCH_SHARE else self.short_changes
        weights = [*shares.values(), 1 - sum(shares.values())]
        changes = rng.choices([*shares, None], weights, k=len(examples))
        changed = {
            row: change(*self._decoded(examples[row]), rng)
            for row, change in enumerate(changes)
            if change is not None
        }
        encoded = dict(zip(changed, self._encoded(list(changed.values())), strict=True))
        return self.collator([encoded.get(row) or each for row, each in enumerate(examples)])

    def _joined(self, examples: list[Example], rng: random.Random) -> list[Example]:
        """Half as many rows of twice the length need no more padding."""
        pairs = list(map(self._decoded, examples))
        couples = zip(pairs[::2], pairs[1::2], strict=False)
        joined = self._encoded([noise.join_pairs(*each, self.lexicon, rng) for each in couples])
        fitting = [each for each in joined if each is not None]
        return examples if len(fitting) < len(joined) else fitting + examples[2 * len(joined) :]

    def _single_word(self, source: str, target: str, rng: random.Random) -> Pair:
        word, translation = rng.choice(self.entries)
        if rng.random() < 0.3 and "case" in self.rules and source[:1].isupper():
            return word[0].upper() + word[1:], translation[0].upper() + translation[1:]
        return word, translation

    def _phrase(self, source: str, target: str, rng: random.Random) -> Pair:
        """A clause, or else a few words as in a heading."""
        links = self.lexicon.links(source, target)
        if (clause := noise.last_clause(source, target, links)) != (source, target):
            changes_mark = rng.random() < 0.6 and "punctuation" in self.rules
            return noise.change_end_marks(*clause, rng) if changes_mark else clause
        single = set(links)
        phrases = [p for p in aligned_phrases(source, target, links, rng, 0.8) if p not in single]
        phrases = [each for each in phrases if self.lexicon.may_be_noun(source, each)]
        if not phrases:
            return source, target
        here, there, _ = rng.choice(phrases)
        return source[here.start : here.stop], target[there.start : there.stop]

    def _with_copy(self, source: str, target: str, rng: random.Random) -> Pair:
        links = self.lexicon.links(source, target)
        nouns = [link for link in links if self.lexicon.may_be_noun(source, link)] or links
        if not nouns:
            return source, target
        weights = {"names": 3, "numbers": 3, "identifiers": 1}
        (rule,) = rng.choices([*weights], [w * (rule in self.rules) for rule, w in weights.items()])
        if rule == "numbers":
            text = noise.random_number(rng)
        else:
            text = (noise.random_name if rule == "names" else noise.random_noise)(self.words, rng)
        return noise.add_copy(source, target, rng.choice(nouns), text, rng)

    def _decoded(self, example: Example) -> Pair:
        return self.tokens.decode(example["input_ids"]), self.tokens.decode(example["labels"])

    def _encoded(self, pairs: list[Pair]) -> list[Example | None]:
        """`None` for a pair that has become too long."""
        texts = self.tokens.encode([text for pair in pairs for text in pair])
        end = [self.tokens.end_id]
        return [
            {"input_ids": ids, "labels": labels if labels[-1:] == end else labels + end}
            if max(len(ids), len(labels) + 1) <= self.limit
            else None
            for ids, labels in zip(texts[::2], texts[1::2], strict=True)
        ]
