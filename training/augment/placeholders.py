"""Placeholder augmentation: words that translate each other become placeholders or get tags."""

import random
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from seqloom.modeling.text.placeholder_tokens import ReservedPlaceholders
from seqloom.modeling.text.placeholders import (
    OPEN_PLACEHOLDERS,
    WORD_PLACEHOLDERS,
    assign_placeholders,
    protect,
)
from seqloom.modeling.text.spans import Kind, Parts, Span, parse, spans_of
from seqloom.modeling.text.tokens import Tokens

from .word_alignment import Lexicon, Link

# Placeholders make a text longer, which pads its whole batch. So only a few batches get them.
BATCH_SHARE, ROW_SHARE = 0.25, 0.5
_WORDS = (0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 6)  # how many become placeholders in one pair
_NOUN_SHARE = 0.9  # of the pairs, in which only nouns become placeholders
_TAGS = (0, 0, 0, 0, 1, 1, 1, 2, 3)

Example = dict[str, list[int]]
_Edit = tuple[int, int, Span]  # a span, and the start and end of the text that it replaces


class PlaceholderCollator:
    """Augments some batches, then calls `collator`.

    The augmentation is seeded from the batch's token ids, so a run resumes bit for bit. With
    `hides_all_spans`, the pairs' own spans become placeholders in every batch.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        tokenizer: Any,
        limit: int,
        collator: Callable[[Any], Any],
        prefers_nouns: bool = True,
        hides_all_spans: bool = False,
    ) -> None:
        self.prefers_nouns, self.hides_all_spans = prefers_nouns, hides_all_spans
        self.lexicon, self.limit, self.collator = lexicon, limit, collator
        self.tokens = ReservedPlaceholders(Tokens(tokenizer))

    def __call__(self, examples: list[Example]) -> Any:
        rng = batch_rng(examples)
        if rng.random() < BATCH_SHARE:
            examples = self._augmented(examples, rng, ROW_SHARE)
        elif self.hides_all_spans:
            examples = self._augmented(examples, rng, 0.0)
        return self.collator(examples)

    def _augmented(
        self, examples: list[Example], rng: random.Random, share: float
    ) -> list[Example]:
        changed: dict[int, tuple[str, str]] = {}
        for row, example in enumerate(examples):
            source, target = (self.tokens.decode(example[side]) for side in ("input_ids", "labels"))
            sides = shared_spans(source, target)
            if sides is None and rng.random() < share:
                sides = synthetic_spans(source, target, *self._phrases(source, target, rng), rng)
            if sides is not None:
                changed[row] = _protected(*sides, rng)
        encoded = self.tokens.encode([text for pair in changed.values() for text in pair])
        augmented = list(examples)
        for row, ids, labels in zip(changed, encoded[::2], encoded[1::2], strict=True):
            if max(len(ids), len(labels)) <= self.limit:
                augmented[row] = {"input_ids": ids, "labels": labels}
        return augmented

    def _phrases(self, source: str, target: str, rng: random.Random) -> tuple[list[Link], int]:
        """The aligned phrases, rare ones first, and how many of them may become placeholders."""
        phrases = aligned_phrases(source, target, self.lexicon.links(source, target), rng, 0.35)
        phrases.sort(key=lambda link: rng.expovariate(1) * (link.pairs + 30))
        most = (len(phrases) + 1) // 2
        # A model that often saw a placeholder for a verb drops the verb beside a real one.
        if self.prefers_nouns and rng.random() < _NOUN_SHARE:
            nouns = [link for link in phrases if self.lexicon.may_be_noun(source, link)]
            phrases = list(dict.fromkeys(nouns + phrases))
            most = min(most, len(nouns) or most)
        return phrases, most


def batch_rng(examples: list[Example], salt: int = 0) -> random.Random:
    ids = [id for example in examples for id in example["input_ids"]]
    return random.Random(zlib.crc32(np.array(ids, "<i4").tobytes(), salt))


def shared_spans(source: str, target: str) -> tuple[Parts, Parts] | None:
    """Parse a pair whose sides have the same spans, and few enough. The sides share each span."""
    parts = parse(source)
    spans = spans_of(parts)
    words = sum(span.kind is Kind.WORD for span in spans)
    tags = sum(span.kind is not Kind.WORD and not _closes(span) for span in spans)
    if not spans or words > len(WORD_PLACEHOLDERS) or tags > len(OPEN_PLACEHOLDERS):
        return None
    translated = parse(target)
    if sorted(s.source for s in spans) != sorted(s.source for s in spans_of(translated)):
        return None
    for index, part in enumerate(translated):
        if isinstance(part, Span):
            translated[index] = same = next(s for s in spans if s.source == part.source)
            spans.remove(same)
    return parts, translated


def _closes(span: Span) -> bool:
    return span.kind is Kind.CLOSE and span.partner is not None


def synthetic_spans(
    source: str, target: str, phrases: list[Link], most: int, rng: random.Random
) -> tuple[Parts, Parts] | None:
    """Turn up to `most` of the first phrases into spans, and put tags around some."""
    words = min(rng.choice(_WORDS), most)
    tags = rng.choice(_TAGS) or int(words == 0)
    first_tagged = 0 if rng.random() < 0.2 else words  # as in <b>{name}</b>
    hidden, tagged = phrases[:words], phrases[first_tagged : first_tagged + tags]
    edits: tuple[list[_Edit], list[_Edit]] = ([], [])
    for link in phrases:
        word, opening = Span(Kind.WORD, ""), Span(Kind.OPEN, "")
        closing = Span(Kind.CLOSE, "", partner=opening)
        # An emoji has no partner, and neither has a tag that reaches over two sentences.
        opens, closes = rng.choice([(True, True)] * 6 + [(False, True)] * 2 + [(True, False)])
        for side, place in zip(edits, link[:2], strict=True):
            side += [(place.start, place.start, opening)] * (link in tagged and opens)
            side += [(place.start, place.stop, word)] * (link in hidden)
            side += [(place.stop, place.stop, closing)] * (link in tagged and closes)
    return (_edited(source, edits[0]), _edited(target, edits[1])) if edits[0] else None


def aligned_phrases(
    source: str, target: str, links: list[Link], rng: random.Random, share: float
) -> list[Link]:
    """Join this share of the links with the next, where the two are neighbours on both sides."""
    phrases = links[:1]
    for link in links[1:]:
        last = phrases[-1]
        here, there = (
            _joined(source, last.source, link.source),
            _joined(target, last.target, link.target),
        )
        if here and there and rng.random() < share:
            phrases[-1] = Link(here, there, min(last.pairs, link.pairs))
        else:
            phrases.append(link)
    return phrases


def _joined(text: str, *places: range) -> range | None:
    first, second = sorted(places, key=lambda place: place.start)
    return range(first.start, second.stop) if text[first.stop : second.start] in ("", " ") else None


def _edited(text: str, edits: list[_Edit]) -> Parts:
    parts: Parts = []
    done = 0
    # Where one phrase ends and the next starts, the closing tag comes first.
    for start, end, span in sorted(edits, key=lambda e: (e[0], e[1], e[2].kind is Kind.OPEN)):
        parts += [text[done:start], span]
        done = end
    return [*parts, text[done:]]


def _protected(source: Parts, target: Parts, rng: random.Random) -> tuple[str, str]:
    """Protect both sides. Shuffled numbers make the model read them, and train the high ones."""
    words, tags = list(range(len(WORD_PLACEHOLDERS))), list(range(len(OPEN_PLACEHOLDERS)))
    if rng.random() < 0.5:
        rng.shuffle(words)
        rng.shuffle(tags)
    assigned = assign_placeholders(spans_of(source), words, tags)
    return protect(source, assigned), protect(target, assigned)
