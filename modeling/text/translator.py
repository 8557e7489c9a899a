"""Translates whole texts: splits them into segments, and joins the segments' translations.

The pipeline and `seqloom.Translator` both run this.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .clauses import clause_gaps
from .directions import listed_pairs
from .engine import Engine, SearchOptions
from .glossary import Glossary
from .memory_lookup import Match, MemoryLookup
from .placeholder_tokens import PLACEHOLDER_TOKENS, ReservedPlaceholders, SpelledPlaceholders
from .placeholders import lost_spans
from .quality.confidence import Calibration
from .results import Translation, TranslationWarning, merge_warnings
from .rules.apply import TextRules
from .rules.characters import with_missing_spaces
from .segment_search import Ranked, SegmentSearch, Source
from .segments import Approved, Layout, Segment, Segmenter, assemble
from .settings import TextSettings
from .spans import Parts, masked_source, output_of, parse, source_of
from .tokens import TAG, LanguagePair, Tokens, check_length, check_unicode

_FAR_LONGER = 1.25  # than the long sources of training: such a sentence is cut before any search
_CLAUSE_LENGTH = 0.55  # of the long sources of training, or of a sentence that was cut short
# Without a lexicon, only a second translation, clause by clause, shows that a longer one is whole.
_UNCHECKED_LENGTH, _COMPLETE_LENGTH = 280, 0.9
_LEAST_SHOWN = 0.5  # the similarity from which a result shows its nearest match


@dataclass(frozen=True)
class Plan:
    """A text that is split and encoded."""

    layout: Layout
    sources: list[Source]  # one for each segment
    monitored: Parts  # the text, if its spans are not protected but looked for afterwards
    warnings: tuple[TranslationWarning, ...] = ()  # those that are known before any search
    memory: MemoryLookup | None = None
    match: Match | None = None  # of the whole text

    @property
    def is_approved(self) -> bool:
        is_done = not (self.sources or self.warnings)
        return is_done and any(isinstance(item, Approved) for item in self.layout)


class TextTranslator:
    """Translates texts with any `Engine`. Threads can share it.

    With `one_line`, a line break that the model writes becomes a space.
    """

    def __init__(
        self,
        config: Any,
        tokens: Tokens,
        *,
        split_sentences: bool | None = None,
        normalize: bool | None = None,
        glossary: Glossary | None = None,
        keep: Sequence[re.Pattern[str]] = (),
        languages: LanguagePair | None = None,
        one_line: bool = False,
    ) -> None:
        self.settings = settings = TextSettings.of(config, split_sentences, normalize)
        self.languages = languages or (*listed_pairs(config, None, None), LanguagePair())[0]
        tokens = tokens.with_statistics(self.languages.statistics)
        prefix = self.languages.prefix
        self.prefix: str = config.source_prefix if prefix is None else prefix
        self.takes_tags = config.converted_from == "marian" or bool(TAG.match(self.prefix))
        self.segmenter = Segmenter(
            settings.split_sentences,
            settings.placeholders != "off",
            settings.translatable,
            glossary,
            keep,
        )
        has_tokens = {*PLACEHOLDER_TOKENS} <= {*tokens.special_ids}
        is_reserved = settings.placeholders == "taught" and has_tokens
        self.search = SegmentSearch(
            TextRules(settings.rules, tokens, glossary, is_pretrained=bool(config.converted_from)),
            (ReservedPlaceholders if is_reserved else SpelledPlaceholders)(tokens),
            self.languages,
            Calibration() if self.languages.statistics is None else Calibration.of(config),
            config.max_position_embeddings,
            one_line,
        )
        self.cuts_clauses = settings.split_sentences and "completeness" in settings.rules
        self.match_threshold: float | None = getattr(config, "match_threshold", None)

    def plan(self, text: str, truncation: bool = False, memory: MemoryLookup | None = None) -> Plan:
        """Split and encode a text. An overlong segment raises `BadText`, unless it is truncated."""
        check_unicode(text)
        if memory and (approved := memory.approved(text)):
            return Plan([Approved(approved[0])], [], [], match=approved[1])
        prefix, limit = self.prefix, self.search.limit
        if self.takes_tags and (own := TAG.match(text)):
            prefix, text = own[0] + TAG.sub("", prefix), text[own.end() :]
        layout = self._layout(self._spaced(text), memory)
        plan = self._planned(_with_approved(layout, memory) if memory else layout, prefix, memory)
        if memory:
            plan = replace(plan, match=memory.nearest(text, _LEAST_SHOWN))
        if plan.is_approved:
            return plan
        for number, source in enumerate(plan.sources):
            if truncation and len(source.ids) > limit:
                ids = source.ids[: limit - 1] + source.ids[-1:]
                plan.sources[number] = replace(source, ids=ids)
            else:
                check_length(source.ids, limit, number + 1 if len(plan.sources) > 1 else None)
        if not self.languages.checked:
            unchecked = TranslationWarning.of("unchecked_language")
            plan = replace(plan, warnings=(*plan.warnings, unchecked))
        return replace(plan, monitored=parse(text)) if self.settings.monitors else plan

    def translate(
        self, engine: Engine, plans: Sequence[Plan], options: SearchOptions
    ) -> Iterator[Ranked]:
        """Yield each plan's index with its translations, as soon as all its segments are done."""
        options = replace(options, first_token=self.languages.target_token)
        for row, found in self._translate_plans(engine, plans, options, self.cuts_clauses):
            if (plan := plans[row]).memory or plan.match:
                origin = "memory" if plan.is_approved else "model"
                found = [replace(each, origin=origin, match=plan.match) for each in found]
            yield row, [self.search.calibration.rated(each, options.scored) for each in found]

    def best(self, candidates: list[Translation]) -> Translation:
        """The best of a text's translations, with the others as its alternatives."""
        if len(candidates) == 1:
            return candidates[0]
        counts = not self.settings.monitors
        best, *others = sorted(
            candidates, key=lambda t: (counts and t.has_warning("lost_span"), -(t.score or 0.0))
        )
        return replace(best, alternatives=tuple(others))

    def _layout(self, text: str, memory: MemoryLookup | None) -> Layout:
        """A text stays whole if the model will read a match for all of it, as in training."""
        layout = self.segmenter.layout(text)
        least = self.match_threshold
        if memory is None or least is None or _with_approved(layout, memory) != layout:
            return layout
        if (match := memory.nearest(text, least)) is None:
            return layout
        length = sum(map(len, self.search.rules.tokens.encode([text, match.target])))
        if length > self.search.limit // 2:
            return layout
        return replace(self.segmenter, split_sentences=False).layout(text)

    def _spaced(self, text: str) -> str:
        """A missing space may hide a sentence's end, so this comes before the splitting."""
        spaced = partial(with_missing_spaces, tokens=self.search.rules.tokens)
        if "punctuation" not in self.settings.rules or spaced(text) == text:
            return text
        parts = parse(text, keep=self.segmenter.keep)
        return source_of([spaced(part) if isinstance(part, str) else part for part in parts])

    def _planned(
        self, layout: Layout, prefix: str, memory: MemoryLookup | None, are_clauses: bool = False
    ) -> Plan:
        """Encode the segments that need the model. Others become text that stays."""
        kept: Layout = []
        sources, warnings = [], []
        segments = [item for item in layout if isinstance(item, Segment)]
        for item in layout:
            if isinstance(item, Segment):
                edges = (item is segments[0], item is segments[-1]) if are_clauses else ()
                segment = self.search.rules.normalize(item.parts, *edges)
                if segment.is_foreign:
                    warnings.append(TranslationWarning.of("unknown_script"))
                if segment.is_foreign or segment.is_code:
                    item = output_of(item.parts)
                else:
                    source = self.search.source(segment, prefix)
                    match_ids = self._match_ids(item, memory)
                    sources.append(replace(source, match_ids=match_ids) if match_ids else source)
            kept.append(item)
        return Plan(kept, sources, [], tuple(warnings), memory)

    def _match_ids(self, segment: Segment, memory: MemoryLookup | None) -> tuple[int, ...]:
        if memory is None or self.match_threshold is None:
            return ()
        match = memory.nearest(source_of(segment.parts), self.match_threshold)
        return tuple(match.input_ids(self.search.rules.tokens)) if match else ()

    def _translate_plans(
        self, engine: Engine, plans: Sequence[Plan], options: SearchOptions, cut: bool
    ) -> Iterator[Ranked]:
        places = [(row, n) for row, plan in enumerate(plans) for n in range(len(plan.sources))]
        for row, plan in enumerate(plans):
            if not plan.sources:
                yield row, [_joined(plan, [], options)] * options.count
        sources = [plans[row].sources[number] for row, number in places]
        segments = [item for plan in plans for item in plan.layout if isinstance(item, Segment)]
        memories = [plans[row].memory for row, _ in places]
        results = (
            self._translate_or_cut(engine, segments, sources, memories, options)
            if cut
            else self.search.translate(engine, sources, options)
        )
        done: dict[int, dict[int, list[Translation]]] = defaultdict(dict)
        for index, found in results:
            row, number = places[index]
            done[row][number] = found
            if len(done[row]) == len(plans[row].sources):
                ranks = zip(*(found for _, found in sorted(done.pop(row).items())), strict=True)
                yield row, [_joined(plans[row], rank, options) for rank in ranks]

    def _translate_or_cut(
        self,
        engine: Engine,
        segments: list[Segment],
        sources: list[Source],
        memories: list[MemoryLookup | None],
        options: SearchOptions,
    ) -> Iterator[Ranked]:
        """A sentence goes in clause by clause if it is very long, or if it came out incomplete."""
        statistics = self.search.rules.statistics
        long_source = statistics.long_source
        by_clauses: dict[int, Plan] = {}
        incomplete: dict[int, list[Translation]] = {}

        def cut(index: int, length: int, at_any_space: bool) -> bool:
            parts = segments[index].parts
            gaps = clause_gaps(masked_source(parts), int(_CLAUSE_LENGTH * length), at_any_space)
            if gaps:
                layout = self.segmenter.clauses(parts, gaps)
                prefix, memory = sources[index].prefix, memories[index]
                by_clauses[index] = self._planned(layout, prefix, memory, are_clauses=True)
            return bool(gaps)

        whole = [
            index
            for index, source in enumerate(sources)
            if source.segment.length <= _FAR_LONGER * long_source
            or self.search.input_ids(source) != source.ids  # its clauses would lose the match
            or not cut(index, long_source, True)
        ]
        for row, found in self.search.translate(engine, [sources[i] for i in whole], options):
            index = whole[row]
            length = min(long_source, sources[index].segment.length)
            is_cut_off, omitted, has_omission = _incompleteness(found)
            lost_a_clause = omitted > 1 and length > _CLAUSE_LENGTH * long_source
            if is_unchecked := not statistics.translations and length > _UNCHECKED_LENGTH:
                length = _UNCHECKED_LENGTH
            is_suspect = is_cut_off or has_omission or lost_a_clause or is_unchecked
            if is_suspect and cut(index, length, False):
                incomplete[index] = found
            else:
                yield index, found
        indices = list(by_clauses)
        for row, found in self._translate_plans(engine, [*by_clauses.values()], options, False):
            first = incomplete.get(indices[row], found)
            is_short = len(first[0].text) < _COMPLETE_LENGTH * len(found[0].text)
            tried = (found, first) if is_short else (first, found)
            yield indices[row], min(tried, key=_incompleteness)


def _with_approved(layout: Layout, memory: MemoryLookup) -> Layout:
    found = (
        isinstance(item, Segment) and memory.approved(source_of(item.parts)) for item in layout
    )
    return [Approved(each[0]) if each else item for item, each in zip(layout, found, strict=True)]


def _incompleteness(candidates: list[Translation]) -> tuple[bool, int, bool]:
    best = candidates[0]
    omitted = sum(len(signs.omitted) for signs in best.signs)
    return best.has_warning("length_cap"), omitted, best.has_warning("omission")


def _joined(plan: Plan, segments: Sequence[Translation], options: SearchOptions) -> Translation:
    text = assemble(plan.layout, (segment.text for segment in segments))
    found = [*plan.warnings, *(warning for segment in segments for warning in segment.warnings)]
    if lost := lost_spans(plan.monitored, text):
        found.append(TranslationWarning.of("lost_span", lost))
    warnings = merge_warnings(found)
    if len(segments) == 1 and text == segments[0].text:
        return replace(segments[0], warnings=warnings) if found else segments[0]
    signs = tuple(each for segment in segments for each in segment.signs)
    total = sum(each.tokens * each.score for each in signs)
    score = total / max(1, sum(each.tokens for each in signs)) if options.scored else None
    return Translation(text, warnings, score=score, signs=signs)
