"""Translates text as people have it. The pipeline and the commands both run this."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from transformers import LogitsProcessorList

from .fast_generation import setting
from .glossary import Glossary
from .layout import Layout, Piece, Reading, assemble
from .mark_search import EachMarkOnce
from .mark_tokens import ReservedTokens, StandIns, has_reserved_tokens
from .masking import MARK, Marks, assign_marks, faults, in_order, mask, mend, unmask
from .spans import Parts, parse, source_of, spans_of
from .translation import (
    Translation,
    check_text,
    search_settings,
    translate_ids,
    within_limit,
)

_WIDE_SEARCH = 8  # candidates, among which one may have kept all its marks
_LINE_BREAKS = re.compile(r"[\r\n]+")
_OWN_PREFIX = re.compile(r">>\w+<< *")  # by which a source tells Marian its target language

Candidates = list[Translation]
Found = tuple[int, Candidates]  # for the text or the piece of that index
Settings = dict[str, Any]


@dataclass(frozen=True)
class Attempt:
    """A piece as the model gets it, with marks for some of its spans."""

    parts: Parts
    prefix: str
    marks: Marks
    ids: list[int]


@dataclass(frozen=True)
class Plan:
    layout: Layout
    attempts: list[Attempt]  # one for each piece
    watched: Parts  # the text, if its spans are only to be looked for afterwards


def splits_sentences(config: Any) -> bool:
    if config.split_sentences is not None:
        return bool(config.split_sentences)
    family, task = config.converted_from, config.source_prefix.lower()
    return family in ("marian", "m2m_100") or (family == "t5" and task.startswith("translate"))


class TextTranslator:
    """With `one_line`, a line break that the model writes becomes a space."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        split_sentences: bool | None = None,
        glossary: Glossary | None = None,
        one_line: bool = False,
    ) -> None:
        self.model, self.tokenizer, self.one_line = model, tokenizer, one_line
        config = model.config
        split = splits_sentences(config) if split_sentences is None else split_sentences
        usual = "checked" if split or splits_sentences(config) else "off"
        placeholders = config.placeholders or usual
        by_family = config.split_sentences is None and splits_sentences(config)
        least = "letters" if by_family and config.translatable == "digits" else config.translatable
        self.reading = Reading(split, placeholders != "off", least, glossary)
        # Nothing says what such a model is for. So its output stays, but a loss is reported.
        self.watches = placeholders == "off" and not (config.placeholders or config.converted_from)
        self.is_taught = placeholders == "taught" and has_reserved_tokens(tokenizer)
        self.tokens = (ReservedTokens if self.is_taught else StandIns)(tokenizer)
        self.limit: int = config.max_position_embeddings

    def plan(self, text: str, place: str, truncation: bool = False) -> Plan:
        """Raises a `ValueError`, which starts with `place`, if a piece is too long."""
        check_text(text, place)
        prefix = self.model.config.source_prefix
        if self.model.config.converted_from == "marian" and (own := _OWN_PREFIX.match(text)):
            prefix, text = prefix + own[0], text[own.end() :]
        layout = self.reading.layout(text)
        pieces = [item.parts for item in layout if isinstance(item, Piece)]
        attempts = []
        for number, parts in enumerate(pieces, 1):
            # What the model gets right by itself reads best, so at first it sees all that it may.
            hidden = [span for span in spans_of(parts) if self.is_taught and not span.given]
            attempt = self._attempt(parts, prefix, assign_marks(hidden))
            if truncation and len(attempt.ids) > self.limit:
                attempt = replace(attempt, ids=attempt.ids[: self.limit - 1] + attempt.ids[-1:])
            within_limit(
                attempt.ids, self.limit, place + f", sentence {number}" * (len(pieces) > 1)
            )
            attempts.append(attempt)
        return Plan(layout, attempts, parse(text) if self.watches else [])

    def translate(self, plans: Sequence[Plan], **generation: Any) -> Iterator[Found]:
        """Yield each plan's index with its translations, as soon as all its pieces are done.

        `generation` goes to `translate_ids`.
        """
        settings = search_settings(self.model, generation)
        places = [(row, n) for row, plan in enumerate(plans) for n in range(len(plan.attempts))]
        for row, plan in enumerate(plans):
            if not plan.attempts:
                yield row, [self._joined(plan, [])] * settings["num_return_sequences"]
        done: dict[int, dict[int, Candidates]] = defaultdict(dict)
        for index, found in self._settled([plans[r].attempts[n] for r, n in places], settings):
            row, number = places[index]
            done[row][number] = found
            if len(done[row]) == len(plans[row].attempts):
                pieces = [candidates for _, candidates in sorted(done.pop(row).items())]
                yield row, [self._joined(plans[row], rank) for rank in zip(*pieces, strict=True)]

    def _attempt(self, parts: Parts, prefix: str, marks: Marks) -> Attempt:
        if marks:
            (ids,) = self.tokens.encode([mask(parts, marks)], prefix)
        else:
            ids = self.tokenizer(prefix + source_of(parts), verbose=False)["input_ids"]
        return Attempt(parts, prefix, marks, ids)

    def _settled(self, attempts: list[Attempt], settings: Settings) -> Iterator[Found]:
        """A piece that lost a span is tried with all spans hidden, then by a stricter search."""
        count = settings["num_return_sequences"]
        faulty: dict[int, Candidates] = {}

        def tried(waiting: dict[int, Attempt], search: Settings) -> Iterator[Found]:
            indices, sources = list(waiting), [attempt.ids for attempt in waiting.values()]
            for row, found in translate_ids(self.model, self.tokenizer, sources, **search):
                index = indices[row]
                restored = [self._restored(waiting[index], each) for each in found]
                if len(restored) > count:
                    restored.sort(key=lambda each: (not each.finished, each.has_gaps))
                faulty[index] = sorted(restored, key=lambda each: len(each.faults))[:count]
                if not faulty[index][-1].faults:
                    yield index, faulty.pop(index)

        yield from tried(dict(enumerate(attempts)), settings)
        hidden = {index: self._all_hidden(attempts[index]) for index in sorted(faulty)}
        yield from tried({i: a for i, a in hidden.items() if a.ids != attempts[i].ids}, settings)
        groups: dict[EachMarkOnce | None, dict[int, Attempt]] = defaultdict(dict)
        for index in sorted(faulty):
            groups[self._constraint(hidden[index])][index] = hidden[index]
        for constraint, group in groups.items():
            yield from tried(group, self._stricter(settings, constraint))
        yield from faulty.items()

    def _constraint(self, attempt: Attempt) -> EachMarkOnce | None:
        if not (isinstance(self.tokens, ReservedTokens) and attempt.marks):
            return None
        return EachMarkOnce.of(attempt.marks, self.tokens.ids, self.tokenizer.eos_token_id)

    def _stricter(self, settings: Settings, constraint: EachMarkOnce | None) -> Settings:
        width = max(_WIDE_SEARCH, settings["num_beams"], settings["num_return_sequences"])
        processors = [*(settings.get("logits_processor") or []), *filter(None, [constraint])]
        return settings | {
            "num_beams": 1 if setting(self.model, settings, "do_sample") else width,
            "num_return_sequences": width,
            "logits_processor": LogitsProcessorList(processors),
        }

    def _all_hidden(self, first: Attempt) -> Attempt:
        attempt = self._attempt(first.parts, first.prefix, assign_marks(spans_of(first.parts)))
        return attempt if len(attempt.ids) <= self.limit else first

    def _restored(self, attempt: Attempt, found: Translation) -> Translation:
        parts, marks = attempt.parts, attempt.marks
        written = self.tokens.decode(found.ids[1:], marks.values()) if marks else found.text
        written = _LINE_BREAKS.sub(" ", written) if self.one_line else written
        # A program fills these in by their order, and would crash on another.
        positional = [mark for span, mark in marks.items() if span.is_positional]
        ordered = in_order(written, positional)
        text = unmask(ordered, parts, marks) if marks else written
        # The text alone can't tell a term's mark written twice from a word of the model's own.
        doubled = [span.given for span in marks if span.given and written.count(marks[span]) > 1]
        lost = (*faults(parts, text), *doubled)
        if lost and marks:
            text = unmask(in_order(mend(written, marks), positional), parts, marks)
        unknown = self.tokenizer.unk_token_id
        return replace(
            found,
            text=text,
            faults=lost,
            has_gaps=not MARK.sub("", written).strip(),
            reordered=ordered != written,
            has_unknown=unknown != self.tokenizer.eos_token_id
            and unknown in (*attempt.ids, *found.ids[1:]),
        )

    def _joined(self, plan: Plan, pieces: Sequence[Translation]) -> Translation:
        text = assemble(plan.layout, (piece.text for piece in pieces))
        lost = (*(f for piece in pieces for f in piece.faults), *faults(plan.watched, text))
        if len(pieces) == 1 and text == pieces[0].text and not spans_of(plan.attempts[0].parts):
            return replace(pieces[0], faults=lost)
        lengths = [len(piece.ids) - 1 for piece in pieces]
        total = sum(piece.score * length for piece, length in zip(pieces, lengths, strict=True))
        return Translation(
            ids=[],
            text=text,
            finished=all(piece.finished for piece in pieces),
            score=total / max(1, sum(lengths)),
            faults=lost,
            has_gaps=any(piece.has_gaps for piece in pieces),
            reordered=any(piece.reordered for piece in pieces),
            has_unknown=any(piece.has_unknown for piece in pieces),
        )
