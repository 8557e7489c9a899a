"""Meets a `PlaceholderConstraint` after a search, because CTranslate2 can't enforce one in it.

A missing placeholder is tried between the words of a hypothesis, and stays where the model gives
the whole sentence the best score. Of one that is repeated, the best occurrence stays likewise.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from seqloom.modeling.text.engine import Hypothesis, PlaceholderConstraint

from .generation import Generation

_MOST_PLACES = 16  # that are tried for a placeholder
_MOST_TOKENS = 8000  # that are scored for a sentence; a long one gets fewer places
# Only our byte-level tokenizers have placeholder tokens. They spell a space as Ġ. Chinese,
# Japanese and Thai have no spaces, so there a word may start at any character's first byte.
_SPACE, _WORD_START = "Ġ", re.compile("[Ġã-é]|à[¸-»]")
_PUNCTUATION = re.compile(r"[.,;:!?)\"]+")

Scorer = Callable[[Sequence[int], list[list[int]]], list[float]]


class PlaceholderInserter:
    """`score` gives the log-probability of each target of a source, with its end token."""

    def __init__(self, tokens: Sequence[str], generation: Generation, score: Scorer) -> None:
        self._tokens, self._generation, self._score = tokens, generation, score

    def enforce(
        self, rule: PlaceholderConstraint, source: Sequence[int], found: list[Hypothesis], skip: int
    ) -> list[Hypothesis]:
        """Unless one of `found` meets the rule, a copy that does comes first, and the last goes.

        Nothing is inserted before the `skip` tokens that the search was forced to start with.
        """
        nearest = min(found, key=lambda each: (not each.finished, _faults(rule, each.ids)))
        room = self._generation.longest - 1 - 2 * len(rule.required)  # each may need a space
        if not _faults(rule, nearest.ids) or room <= skip:
            return found
        ids = [id for id in nearest.ids[1:] if id not in self._generation.end_ids]
        finished, ids = nearest.finished and len(ids) <= room, ids[:room]
        cost = len(rule.required) * (len(source) + len(ids))
        count = max(1, min(_MOST_PLACES, _MOST_TOKENS // cost))

        def best(targets: list[list[int]]) -> list[int]:
            return max(zip(self._score(source, targets), targets, strict=True))[1]

        for token in rule.required:
            if len(places := [at for at, id in enumerate(ids) if id == token]) > 1:
                ids = best([self._without(ids, {*places} - {kept}) for kept in places[:count]])
        for _, closing in _swapped(rule, ids):
            ids = self._without(ids, {ids.index(closing)})
        closings = {closing for _, closing in rule.ordered}
        for token in sorted({*rule.required} - {*ids}, key=lambda id: (id in closings, id)):
            expected = _expected_place(rule, token, source, ids)
            places = sorted(self._places(rule, token, ids, skip), key=lambda at: abs(at - expected))
            piece = self._with_space(token, source, ids)
            ids = best([[*ids[:at], *piece, *ids[at:]] for at in places[:count]])
        score = None
        if nearest.score is not None:
            score = self._score(source, [ids])[0] / (len(ids) + 1) ** nearest.length_penalty
        ids = [nearest.ids[0], *ids, rule.end_token]
        return [replace(nearest, ids=ids, finished=finished, score=score), *found[:-1]]

    def _without(self, ids: list[int], places: set[int]) -> list[int]:
        """The space before a placeholder goes with it."""
        spaces = {at - 1 for at in places if at and self._tokens[ids[at - 1]] == _SPACE}
        return [id for at, id in enumerate(ids) if at not in places and at not in spaces]

    def _places(
        self, rule: PlaceholderConstraint, token: int, ids: list[int], first: int
    ) -> list[int]:
        """Before a word, or before the punctuation after one. A pair of tags encloses something."""
        tokens = [*(self._tokens[id] for id in ids), _SPACE]
        starts = [bool(_WORD_START.match(each)) for each in tokens]
        for at in reversed(range(len(ids))):
            starts[at] |= starts[at + 1] and bool(_PUNCTUATION.fullmatch(tokens[at]))
        last = len(ids)
        for opening, closing in rule.ordered:
            if token == opening:
                last = (ids.index(closing) if closing in ids else last) - 1
            elif token == closing:
                first = ids.index(opening) + 2
        places = [at for at in range(first, last + 1) if starts[at]]
        return places or [min(last + 1, len(ids))]

    def _with_space(self, token: int, source: Sequence[int], ids: list[int]) -> list[int]:
        """A placeholder for a word follows a space token, in a language that has spaces."""
        before = source[source.index(token) - 1] if token in source else token
        has_spaces = any(self._tokens[id].startswith(_SPACE) for id in ids[1:])
        return [before, token] if has_spaces and self._tokens[before] == _SPACE else [token]


def _swapped(rule: PlaceholderConstraint, ids: list[int]) -> list[tuple[int, int]]:
    """The pairs of tags that close before they open."""
    return [(a, b) for a, b in rule.ordered if a in ids and b in ids[: ids.index(a)]]


def _faults(rule: PlaceholderConstraint, ids: list[int]) -> int:
    return len(_swapped(rule, ids)) + sum(ids.count(token) != 1 for token in rule.required)


def _expected_place(
    rule: PlaceholderConstraint, token: int, source: Sequence[int], ids: list[int]
) -> float:
    """In proportion to its place in the source, between the placeholders that both have."""
    at = source.index(token) if token in source else len(source) - 1
    shared = [(source.index(id), ids.index(id)) for id in {*rule.required} & {*source} & {*ids}]
    left = max((each for each in shared if each[0] < at), default=(-1, -1))
    right = min((each for each in shared if each[0] > at), default=(len(source), len(ids) + 1))
    return left[1] + (right[1] - left[1]) * (at - left[0]) / (right[0] - left[0])
