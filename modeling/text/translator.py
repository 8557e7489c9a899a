"""Translates whole texts: splits them, protects their spans, searches, and retries on a loss.

The pipeline and `seqloom.Translator` both run this.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .engine import Engine, Hypothesis, PlaceholderConstraint, SearchOptions
from .glossary import Glossary
from .placeholder_tokens import PLACEHOLDER_TOKENS, ReservedPlaceholders, SpelledPlaceholders
from .placeholders import (
    PLACEHOLDER,
    Assignment,
    assign_placeholders,
    in_order,
    lost_spans,
    protect,
    repair,
    restore,
)
from .results import Translation, TranslationWarning, merge_warnings
from .segments import Layout, Segment, Segmenter, assemble
from .spans import Parts, parse, source_of, spans_of
from .tokens import LanguagePair, Tokens, check_length, check_unicode

_WIDE_SEARCH = 8  # hypotheses, among which one may have kept all its placeholders
_LINE_BREAKS = re.compile(r"[\r\n]+")
_MARIAN_PREFIX = re.compile(r">>\w+<< *")  # with which a source names its target language

Ranked = tuple[int, list[Translation]]  # a text's or a segment's index, and its candidates


@dataclass(frozen=True)
class Source:
    """A segment as the model gets it, with placeholders for some of its spans."""

    parts: Parts
    prefix: str
    assigned: Assignment
    ids: list[int]


@dataclass(frozen=True)
class Plan:
    """A text that is split and encoded."""

    layout: Layout
    sources: list[Source]  # one for each segment
    monitored: Parts  # the text, if its spans are not protected but looked for afterwards


def splits_sentences(config: Any) -> bool:
    if config.split_sentences is not None:
        return bool(config.split_sentences)
    family, task = config.converted_from, config.source_prefix.lower()
    return family in ("marian", "m2m_100") or (family == "t5" and task.startswith("translate"))


class TextTranslator:
    """Holds no state between calls, so threads can share it.

    With `one_line`, a line break that the model writes becomes a space.
    """

    def __init__(
        self,
        config: Any,
        tokens: Tokens,
        *,
        split_sentences: bool | None = None,
        glossary: Glossary | None = None,
        languages: LanguagePair | None = None,
        one_line: bool = False,
    ) -> None:
        self.tokens, self.one_line = tokens, one_line
        self.languages = languages or LanguagePair()
        prefix = self.languages.prefix
        self.prefix: str = config.source_prefix if prefix is None else prefix
        self.is_marian = config.converted_from == "marian"
        self.limit: int = config.max_position_embeddings

        split = splits_sentences(config) if split_sentences is None else split_sentences
        usual = "checked" if split or splits_sentences(config) else "off"
        placeholders = config.placeholders or usual
        by_family = config.split_sentences is None and splits_sentences(config)
        least = "letters" if by_family and config.translatable == "digits" else config.translatable
        self.segmenter = Segmenter(split, placeholders != "off", least, glossary)
        # Nothing says what such a model is for. So its output stays, but a loss is reported.
        self.monitors = placeholders == "off" and not (config.placeholders or config.converted_from)
        self.reserved = placeholders == "taught" and {*PLACEHOLDER_TOKENS} <= {*tokens.special_ids}
        self.encoder = (ReservedPlaceholders if self.reserved else SpelledPlaceholders)(tokens)

    def plan(self, text: str, truncation: bool = False) -> Plan:
        """Raises `BadText` if a segment is too long, unless `truncation` is to cut it."""
        check_unicode(text)
        prefix = self.prefix
        if self.is_marian and (own := _MARIAN_PREFIX.match(text)):
            prefix, text = prefix + own[0], text[own.end() :]
        layout = self.segmenter.layout(text)
        segments = [item.parts for item in layout if isinstance(item, Segment)]
        sources = []
        for number, parts in enumerate(segments, 1):
            # What the model gets right by itself reads best, so at first it sees all that it can.
            hidden = [span for span in spans_of(parts) if self.reserved and not span.given]
            source = self._source(parts, prefix, assign_placeholders(hidden))
            if truncation and len(source.ids) > self.limit:
                source = replace(source, ids=source.ids[: self.limit - 1] + source.ids[-1:])
            check_length(source.ids, self.limit, number if len(segments) > 1 else None)
            sources.append(source)
        return Plan(layout, sources, parse(text) if self.monitors else [])

    def translate(
        self, engine: Engine, plans: Sequence[Plan], options: SearchOptions
    ) -> Iterator[Ranked]:
        """Yield each plan's index with its translations, as soon as all its segments are done."""
        options = replace(options, first_token=self.languages.target_token)
        places = [(row, n) for row, plan in enumerate(plans) for n in range(len(plan.sources))]
        for row, plan in enumerate(plans):
            if not plan.sources:
                yield row, [self._joined(plan, [], options)] * options.count
        sources = [plans[row].sources[number] for row, number in places]
        done: dict[int, dict[int, list[Translation]]] = defaultdict(dict)
        for index, found in self._translate_with_retries(engine, sources, options):
            row, number = places[index]
            done[row][number] = found
            if len(done[row]) == len(plans[row].sources):
                ranks = zip(*(found for _, found in sorted(done.pop(row).items())), strict=True)
                yield row, [self._joined(plans[row], rank, options) for rank in ranks]

    def _source(self, parts: Parts, prefix: str, assigned: Assignment) -> Source:
        if assigned:
            (ids,) = self.encoder.encode([protect(parts, assigned)], prefix)
        else:
            (ids,) = self.tokens.encode([prefix + source_of(parts)])
        return Source(parts, prefix, assigned, self.tokens.in_language(ids, self.languages))

    def _translate_with_retries(
        self, engine: Engine, sources: list[Source], options: SearchOptions
    ) -> Iterator[Ranked]:
        """A segment that lost a span is tried with all spans hidden, then by a wider search."""
        failed: dict[int, list[Translation]] = {}

        def search(waiting: dict[int, Source], how: SearchOptions) -> Iterator[Ranked]:
            indices = list(waiting)
            for row, hypotheses in engine.search([each.ids for each in waiting.values()], how):
                index = indices[row]
                found = [self._restored(waiting[index], each) for each in hypotheses]
                if len(found) > options.count:
                    found.sort(key=lambda t: (t.has_warning("length_cap"), t.has_warning("empty")))
                found.sort(key=lambda each: len(each.warned_items("lost_span")))
                failed[index] = found[: options.count]
                if not failed[index][-1].has_warning("lost_span"):
                    yield index, failed.pop(index)

        yield from search(dict(enumerate(sources)), options)
        hidden = {index: self._all_hidden(sources[index]) for index in sorted(failed)}
        yield from search({i: s for i, s in hidden.items() if s.ids != sources[i].ids}, options)
        groups: dict[PlaceholderConstraint | None, dict[int, Source]] = defaultdict(dict)
        for index in sorted(failed):
            groups[self.encoder.constraint(hidden[index].assigned)][index] = hidden[index]
        width = max(_WIDE_SEARCH, options.beams, options.count)
        wider = replace(options, beams=1 if options.sample else width, count=width)
        for constraint, group in groups.items():
            yield from search(group, replace(wider, constraint=constraint))
        yield from failed.items()

    def _all_hidden(self, first: Source) -> Source:
        source = self._source(first.parts, first.prefix, assign_placeholders(spans_of(first.parts)))
        return source if len(source.ids) <= self.limit else first

    def _restored(self, source: Source, hypothesis: Hypothesis) -> Translation:
        parts, assigned, ids = source.parts, source.assigned, hypothesis.ids[1:]
        written = (
            self.encoder.decode(ids, assigned.values()) if assigned else self.tokens.decode(ids)
        )
        written = _LINE_BREAKS.sub(" ", written) if self.one_line else written
        # A program fills these in by their order, and would crash on another.
        positional = [placeholder for span, placeholder in assigned.items() if span.is_positional]
        ordered = in_order(written, positional)
        text = restore(ordered, parts, assigned) if assigned else written
        # In the restored text, a term written twice looks like a word of the model's own.
        doubled = [s.given for s in assigned if s.given and written.count(assigned[s]) > 1]
        lost = [*lost_spans(parts, text), *doubled]
        if lost and assigned:
            text = restore(in_order(repair(written, assigned), positional), parts, assigned)
        problems = {
            "length_cap": not hypothesis.finished,
            "empty": not PLACEHOLDER.sub("", written).strip(),
            "placeholder_order": ordered != written,
            "unknown_character": self.tokens.unknown_id in (*source.ids, *ids),
        }
        warnings = [TranslationWarning.of(kind) for kind, found in problems.items() if found]
        warnings += [TranslationWarning.of("lost_span", lost)] if lost else []
        return Translation(text, tuple(warnings), score=hypothesis.score, ids=hypothesis.ids)

    def _joined(
        self, plan: Plan, segments: Sequence[Translation], options: SearchOptions
    ) -> Translation:
        text = assemble(plan.layout, (segment.text for segment in segments))
        found = [warning for segment in segments for warning in segment.warnings]
        if lost := lost_spans(plan.monitored, text):
            found.append(TranslationWarning.of("lost_span", lost))
        warnings = merge_warnings(found)
        if len(segments) == 1 and text == segments[0].text and not spans_of(plan.sources[0].parts):
            return replace(segments[0], warnings=warnings)
        lengths = [len(segment.ids) - 1 for segment in segments]
        total = sum((s.score or 0.0) * n for s, n in zip(segments, lengths, strict=True))
        score = total / max(1, sum(lengths)) if options.scored else None
        return Translation(text, warnings, score=score)
