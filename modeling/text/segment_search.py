"""Translates segments: searches, checks each result, and searches again if it lost a span."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from .engine import Engine, Hypothesis, PlaceholderConstraint, SearchOptions
from .placeholder_tokens import ReservedPlaceholders, SpelledPlaceholders
from .placeholders import (
    PLACEHOLDER,
    Assignment,
    assign_placeholders,
    in_order,
    lost_spans,
    protect,
    repair,
    restore,
    within_placeholder_limit,
)
from .quality.confidence import Calibration
from .quality.signs import Signs, measure_signs
from .results import Translation, TranslationWarning
from .rules.apply import Normalized, TextRules
from .rules.literals import missing_literals
from .spans import Kind, Parts, Role, Span, mask_spans, masked_source, source_of, spans_of
from .tokens import LanguagePair
from .unicode_scripts import split_words

_WIDE_SEARCH = 8  # hypotheses, among which one may be free of the fault
# In nats a token. A model this much surer of its first choice knows better than the lexicon.
_CLOSE_SCORE = 0.5
_LINE_BREAKS = re.compile(r"[\r\n]+")
_REPLACEMENT = "\ufffd"  # for bytes that are no character
_SEARCH_FAULTS = ("omission", "repetition")  # which another hypothesis may not have

Ranked = tuple[int, list[Translation]]  # a text's or a segment's index, and its candidates


@dataclass(frozen=True)
class Source:
    """A segment as the model gets it, with placeholders for some of its spans."""

    segment: Normalized
    prefix: str
    assigned: Assignment
    ids: list[int]
    match_ids: tuple[int, ...] = ()  # the target of a memory's nearest match


@dataclass(frozen=True)
class _Draft:
    translation: Translation
    lost: list[str]  # spans and terms
    missing: list[Span]  # literals
    suspicion: float  # above 0 if another hypothesis may be more complete

    @property
    def losses(self) -> int:
        return len(self.lost) + len(self.missing)


@dataclass(frozen=True)
class SegmentSearch:
    rules: TextRules
    encoder: ReservedPlaceholders | SpelledPlaceholders
    languages: LanguagePair
    calibration: Calibration
    limit: int  # of a source's tokens
    one_line: bool  # whether a line break that the model writes becomes a space

    def source(self, segment: Normalized, prefix: str) -> Source:
        """What the model gets right by itself reads best, so at first it sees all that it can."""
        is_reserved = isinstance(self.encoder, ReservedPlaceholders)
        hidden = [
            span
            for span in spans_of(segment.parts)
            if span.role is Role.FOREIGN or (is_reserved and not (span.given or span.role))
        ]
        return self._encoded(segment, prefix, hidden)

    def input_ids(self, source: Source) -> list[int]:
        """The source's own ids, and then its match's if there is room."""
        ids = [*source.ids, *source.match_ids]
        return ids if len(ids) <= self.limit else source.ids

    def translate(
        self, engine: Engine, sources: list[Source], options: SearchOptions
    ) -> Iterator[Ranked]:
        """A segment that lost a span is tried with it hidden, and then by a wider search."""
        failed: dict[int, list[_Draft]] = {}
        latest = dict(enumerate(sources))

        def search(waiting: dict[int, Source], how: SearchOptions) -> Iterator[Ranked]:
            indices = list(waiting)
            latest.update(waiting)
            for row, hypotheses in engine.search([*map(self.input_ids, waiting.values())], how):
                index = indices[row]
                failed[index] = self._best(waiting[index], hypotheses, options)
                if not failed[index][-1].losses:
                    yield index, [draft.translation for draft in failed.pop(index)]

        def with_losses_hidden() -> dict[int, Source]:
            return {i: self._hiding_losses(latest[i], failed[i]) for i in sorted(failed)}

        # The other beams cost nothing, and one of them may be free of the best one's fault.
        takes_all = options.count == 1 and "completeness" in self.rules.names
        usual = options
        if takes_all and options.beams > 1:
            usual = replace(options, count=options.beams, scored=True)
        yield from search(dict(latest), usual)
        if not failed:
            return
        hidden = with_losses_hidden()
        yield from search({i: s for i, s in hidden.items() if s.ids != latest[i].ids}, usual)
        groups: dict[PlaceholderConstraint | None, dict[int, Source]] = defaultdict(dict)
        for index, source in with_losses_hidden().items():
            groups[self.encoder.constraint(source.assigned)][index] = source
        width = max(_WIDE_SEARCH, options.beams, options.count)
        wider = replace(options, beams=1 if options.sample else width, count=width)
        for constraint, group in groups.items():
            yield from search(group, replace(wider, constraint=constraint))
        for index, drafts in failed.items():
            yield index, [draft.translation for draft in drafts]

    def _best(
        self, source: Source, hypotheses: list[Hypothesis], how: SearchOptions
    ) -> list[_Draft]:
        """Those with the fewest faults, and otherwise in the model's order."""
        drafts, count = (self._draft(source, each, how.scored) for each in hypotheses), how.count
        found = [*islice(drafts, count)]
        if len(hypotheses) > count and any(d.losses or any(_faults(d)) for d in found):
            found += drafts
            least = (hypotheses[0].score or 0.0) - _CLOSE_SCORE
            found.sort(key=lambda draft: _faults(draft, least))
        return sorted(found, key=lambda draft: draft.losses)[:count]

    def _encoded(self, segment: Normalized, prefix: str, hidden: Collection[Span]) -> Source:
        spans = [span for span in spans_of(segment.parts) if span in hidden]
        assigned = assign_placeholders(within_placeholder_limit(spans)) if spans else {}
        if assigned:
            (ids,) = self.encoder.encode([protect(segment.parts, assigned)], prefix)
        else:
            (ids,) = self.rules.tokens.encode([prefix + source_of(segment.parts)])
        return Source(segment, prefix, assigned, self.rules.tokens.in_language(ids, self.languages))

    def _hiding_losses(self, last: Source, drafts: list[_Draft]) -> Source:
        hidden = {*last.assigned, *(span for draft in drafts for span in draft.missing)}
        if any(draft.lost for draft in drafts):
            hidden.update(span for span in spans_of(last.segment.parts) if not span.role)
        if hidden == set(last.assigned):
            return last
        source = self._encoded(last.segment, last.prefix, hidden)
        return replace(source, match_ids=last.match_ids) if len(source.ids) <= self.limit else last

    def _draft(self, source: Source, hypothesis: Hypothesis, scored: bool) -> _Draft:
        parts, assigned, ids = source.segment.parts, source.assigned, hypothesis.ids[1:]
        tokens = self.rules.tokens
        written = self.encoder.decode(ids, assigned.values()) if assigned else tokens.decode(ids)
        written = _LINE_BREAKS.sub(" ", written) if self.one_line else written
        # A program fills these in by their order, and would crash on another.
        positional = [placeholder for span, placeholder in assigned.items() if span.is_positional]
        ordered = in_order(written, positional) if positional else written
        text = self.rules.correct(parts, restore(ordered, parts, assigned) if assigned else written)
        # In the restored text, a term written twice looks like a word of the model's own.
        doubled = [s for s in assigned if (s.given or s.role) and written.count(assigned[s]) > 1]
        lost = [*lost_spans(parts, text), *(span.given for span in doubled if span.given)]
        missing = missing_literals(parts, text, partial(self._has_word_for, ids))
        missing += [span for span in doubled if span.role]
        if assigned and (lost or missing):
            text = restore(in_order(repair(written, assigned), positional), parts, assigned)

        problems = {
            "length_cap": not hypothesis.finished,
            "empty": not PLACEHOLDER.sub("", written).strip() and source.segment.has_words,
            "placeholder_order": ordered != written,
            "unknown_character": tokens.unknown_id in (*source.ids, *ids)
            or (_REPLACEMENT in written and _REPLACEMENT not in source_of(parts)),
        }
        warnings = [TranslationWarning.of(kind) for kind, found in problems.items() if found]
        warnings += _loss_warnings(lost, missing)
        measured = hypothesis if scored else Hypothesis(hypothesis.ids)  # which skips the features
        signs, suspicion = self._signs(source, measured, text), 0.0
        if "completeness" in self.rules.names:
            warnings += self.calibration.warnings(signs)
            suspicion = _suspicion(warnings, signs, source)
        text = self.rules.finish(source.segment, text)
        own_ids = hypothesis.ids if text == written and not assigned else []
        translation = Translation(
            text, tuple(warnings), score=hypothesis.score, ids=own_ids, signs=(signs,)
        )
        return _Draft(translation, lost, missing, suspicion)

    def _has_word_for(self, written: list[int], number: str) -> bool:
        """A pretrained model is trusted. Another must have written a usual translation of it."""
        (ids,), lexicon = self.rules.tokens.word_ids([number]), self.rules.statistics.translations
        usual = lexicon[ids[-1]][0] if len(number) == 1 and ids[-1] in lexicon else []
        return self.rules.is_pretrained or not lexicon or not {*usual}.isdisjoint(written)

    def _signs(self, source: Source, hypothesis: Hypothesis, text: str) -> Signs:
        kept = source.segment.kept_spans
        parts = [part if part in kept else source_of([part]) for part in source.segment.parts]
        here, there = masked_source(parts), mask_spans(text, kept)
        return measure_signs(here, there, source.ids, hypothesis, self.rules.tokens)


def _suspicion(warnings: list[TranslationWarning], signs: Signs, source: Source) -> float:
    is_faulty = any(warning.kind in _SEARCH_FAULTS for warning in warnings)
    omitted = set(signs.omitted)
    if omitted and not is_faulty:  # a model tends to lose the word next to a placeholder
        omitted &= _neighbours_of_placeholders(source)
    return is_faulty + len(omitted) / 10


def _neighbours_of_placeholders(source: Source) -> set[str]:
    parts: Parts = ["", *source.segment.parts, ""]
    words: set[str] = set()
    for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
        if isinstance(part, Span) and part in source.assigned and part.kind is Kind.WORD:
            words.update(split_words(source_of([before]))[-1:], split_words(source_of([after]))[:1])
    return words


def _faults(draft: _Draft, least: float = -math.inf) -> tuple[bool, bool, bool, float]:
    result = draft.translation
    is_unlikely = (result.score or 0.0) < least
    is_cut_off, is_empty = map(result.has_warning, ("length_cap", "empty"))
    return is_cut_off, is_empty, is_unlikely, draft.suspicion


def _loss_warnings(lost: list[str], missing: list[Span]) -> list[TranslationWarning]:
    numbers = [span for span in missing if span.role in (Role.NUMBER, Role.VERSION)]
    items = {
        "lost_span": lost + [span.source for span in missing if span not in numbers],
        "changed_number": [span.source for span in numbers],
    }
    return [TranslationWarning.of(kind, found) for kind, found in items.items() if found]
