"""Applies the rules that a model's config names: before the model, and after it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from ..clauses import CONJUNCTIONS
from ..glossary import Glossary
from ..spans import (
    CLOSING_MASK,
    MASK,
    Kind,
    Parts,
    Role,
    Span,
    mask_spans,
    masked_source,
    spans_of,
    with_terms,
    without_masks,
)
from ..tokens import Tokens
from ..unicode_scripts import INVISIBLE, WORD, script_of, text_length
from .case import Truecaser, casing, upper_case
from .characters import normalize_characters
from .identifiers import find_identifiers
from .literals import (
    find_foreign,
    find_names,
    find_numbers,
    find_symbols,
    find_versions,
    joined,
)
from .numbers import correct_numbers
from .parts import cut_ends, with_literals, with_masks, with_spans
from .punctuation import enclosing_marks, end_mark, follow_end_mark, paired_marks

_NOTHING, _DIGIT = re.compile(""), re.compile(r"\d")
_IN_A_NAME, _IN_A_PHRASE = re.compile("[ '’-]"), re.compile(r"[ ,'’、，・ー-]{0,2}")


@dataclass(frozen=True)
class Normalized:
    """A segment as the model gets it, and what is needed to make its translation match it."""

    parts: Parts
    before: str = ""  # the quotes and brackets that enclose it
    after: str = ""
    masked: str = ""  # its text with the original end mark, and with spans blanked out
    casing: str | None = None
    starts_sentence: bool = True

    @cached_property
    def length(self) -> int:
        return text_length(without_masks(masked_source(self.parts)))

    @cached_property
    def kept_spans(self) -> Parts:
        """Its spans, without the names that may be ordinary words: their capital says nothing."""
        spans = spans_of(self.parts)
        in_doubt = spans if self.casing in ("upper", "title") else self.parts[:1]
        return [span for span in spans if span.role is not Role.NAME or span not in in_doubt]

    @property
    def has_words(self) -> bool:
        """Whether it has more to translate than literals."""
        return not self._literals() or bool(WORD.search(masked_source(self.parts)))

    @property
    def is_foreign(self) -> bool:
        """Whether it is mostly in a script that the model doesn't know."""
        foreign = sum(text_length(span.source) for span in self._literals(Role.FOREIGN))
        return foreign > 0 and foreign > 2 * sum(
            map(text_length, WORD.findall(masked_source(self.parts)))
        )

    @property
    def is_code(self) -> bool:
        """Whether it has identifiers, and nothing to translate."""
        return bool(self._literals(Role.IDENTIFIER)) and not (
            self.has_words or self._literals(Role.NAME)
        )

    def _literals(self, role: Role | None = None) -> list[Span]:
        return [span for span in spans_of(self.parts) if span.role and role in (None, span.role)]


class TextRules:
    def __init__(
        self, names: Collection[str], tokens: Tokens, glossary: Glossary | None, is_pretrained: bool
    ) -> None:
        self.is_pretrained = is_pretrained
        self.names, self.tokens, self.glossary = names, tokens, glossary
        self.statistics, self.truecaser = tokens.statistics, Truecaser(tokens)
        # Then a source in lower case says nothing about its translation's first letter.
        self._knows_only_lower_case = all("lower" in case for case in self.statistics.usual_cases)

    def normalize(self, parts: Parts, starts: bool = True, ends: bool = True) -> Normalized:
        """A clause that was cut from a sentence doesn't both start and end one."""
        if not self.names:
            return Normalized(parts)
        before = after = ""
        if "punctuation" in self.names:
            before, parts, after = cut_ends(parts, *enclosing_marks(with_masks(parts)))
        masked = masked_source(parts).rstrip(INVISIBLE + " ")
        if "unicode" in self.names:
            parts = self._normalized_characters(parts)
        if "punctuation" in self.names:
            parts = _with_plain_end(parts, is_clause=not ends)
        parts = self._with_identifiers(parts)
        found = casing(with_masks(parts)) if "case" in self.names else None
        if "case" in self.names:
            cased = self._truecased(parts, starts)
            if cased is parts and found == "title" and not with_masks(parts).istitle():
                found = "sentence"  # its capitals are those of names
            elif (
                cased is parts and found == "upper" and self.truecaser.is_acronym(with_masks(parts))
            ):
                found = None
            parts = cased
        return Normalized(
            self._with_other_literals(parts, found), before, after, masked, found, starts
        )

    def correct(self, parts: Parts, translation: str) -> str:
        """Repair what needs no second search."""
        spans = spans_of(parts)
        if not any(span.role in (Role.NUMBER, Role.VERSION) for span in spans):
            return translation
        versions = [span.source for span in spans if span.role is Role.VERSION]
        masked = mask_spans(translation, parts)
        return correct_numbers(masked_source(parts), translation, masked, versions)

    def finish(self, segment: Normalized, translation: str) -> str:
        """Give the translation the source's end mark, capitals and enclosing marks."""
        if "punctuation" in self.names:
            masked = mask_spans(translation, segment.parts)
            translation = follow_end_mark(segment.masked, translation, masked)
        is_sentence = segment.starts_sentence and end_mark(segment.masked)[0] in (".", "?", "!")
        if segment.casing == "upper":
            translation = _upper_outside_spans(translation, segment.parts)
        elif segment.casing == "lower" and not (is_sentence or self._knows_only_lower_case):
            translation = self._lower_first_word(translation, segment.parts)
        return segment.before + translation + segment.after

    def _normalized_characters(self, parts: Parts) -> Parts:
        """A term may match only now, for example without its soft hyphen."""
        found: Parts = []
        for part in parts:
            plain = normalize_characters(part, self.statistics) if isinstance(part, str) else part
            found += [part] if plain == part else with_terms(str(plain), self.glossary)
        if found and isinstance(found[0], str):
            found[0] = found[0].lstrip(" ")
        if found and isinstance(found[-1], str):
            found[-1] = found[-1].rstrip(" ")
        return found

    def _with_identifiers(self, parts: Parts) -> Parts:
        if "identifiers" in self.names:
            text = with_masks(parts)
            # A word list knows those that the corpus translates, such as "Ctrl+Shift".
            places = [
                (start, end)
                for start, end in find_identifiers(text)
                if self.statistics.word_hashes is None
                or self.statistics.is_unknown(text[start:end])
            ]
            parts = with_literals(parts, places, Role.IDENTIFIER)
        if "scripts" in self.names:
            text = with_masks(parts)
            if not text.isascii() or self._is_foreign("a"):
                places = joined(text, find_foreign(text, self._is_foreign), _IN_A_PHRASE)
                parts = with_literals(parts, places, Role.FOREIGN)
        return parts

    def _with_other_literals(self, parts: Parts, found: str | None) -> Parts:
        if "identifiers" in self.names:
            text = with_masks(parts)
            symbols = joined(text, find_symbols(text, self._is_unknown), _NOTHING)
            parts = with_literals(parts, symbols, Role.SYMBOL)
        if "numbers" in self.names and _DIGIT.search(with_masks(parts)):
            parts = with_literals(parts, find_versions(with_masks(parts)), Role.VERSION)
            parts = with_literals(parts, find_numbers(with_masks(parts)), Role.NUMBER)
        if "names" in self.names:
            text = with_masks(parts)
            names = find_names(text, self.tokens, found in ("upper", "title"))
            parts = with_literals(parts, joined(text, names, _IN_A_NAME), Role.NAME)
        if "punctuation" in self.names:
            spans = []
            for opening, closing in paired_marks(text := with_masks(parts)):
                first = Span(Kind.OPEN, text[opening.start : opening.stop], role=Role.PAIRED_MARK)
                last = Span(Kind.CLOSE, text[closing.start : closing.stop], None, first, first.role)
                first.partner = last
                spans += [(opening.start, first), (closing.start, last)]
            parts = with_spans(parts, spans)
        return parts

    def _is_foreign(self, letter: str) -> bool:
        script, seen = script_of(letter), self.statistics.scripts
        if script in seen or not (seen or self.is_pretrained):  # the corpus is unknown
            return False
        return not (self.is_pretrained and script in self.tokens.vocabulary_scripts)

    def _is_unknown(self, symbol: str) -> bool:
        return self.statistics.is_unknown(symbol) or self.tokens.lacks(symbol)

    def _truecased(self, parts: Parts, starts: bool) -> Parts:
        text = with_masks(parts, width=1)
        cased = self.truecaser.truecase(text)
        if not starts and cased.partition(" ")[0].lower() in CONJUNCTIONS:  # as in training
            cased = cased[0].lower() + cased[1:]
        if cased == text:
            return parts
        first, *rest = cased.split(MASK)
        result: Parts = [first]
        for span, following in zip(spans_of(parts), rest, strict=True):
            result += [span, following]
        return [part for part in result if part != ""]

    def _lower_first_word(self, translation: str, parts: Parts) -> str:
        word = WORD.match(mask_spans(translation, parts))
        if word and word[0].istitle() and self.truecaser.prefers_lower(word[0]):
            return translation[0].lower() + translation[1:]
        return translation


def _with_plain_end(parts: Parts, is_clause: bool) -> Parts:
    """The model gets one mark for "?!", and none after a clause."""
    kind, start = end_mark(masked := masked_source(parts))
    if is_clause and kind in (",", ";", ":") and start:
        return cut_ends(parts, 0, len(masked[:start].rstrip()))[1]
    if kind in ("?", "!") and masked[start] != "." and start:
        return cut_ends(parts, 0, start + 1)[1]
    return parts


def _upper_outside_spans(translation: str, parts: Parts) -> str:
    kept: Parts = [span for span in spans_of(parts) if span.role is not Role.NAME]
    masked, pieces = mask_spans(translation, kept), []
    for is_span, group in groupby(
        zip(masked, translation, strict=True), lambda c: c[0] in MASK + CLOSING_MASK
    ):
        text = "".join(character for _, character in group)
        pieces.append(text if is_span else upper_case(text, translation))
    return "".join(pieces)
