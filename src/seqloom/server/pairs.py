"""The language pairs that are served, and the choice among them for a request."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from seqloom.common.errors import InputError
from seqloom.common.languages import is_tag, language_name
from seqloom.corpus.direction import (
    UNKNOWN,
    Direction,
    closest_language,
    given_direction,
    language_or_name,
)
from seqloom.translator import Translator

from .errors import NotFound, Refusal
from .memory_file import MemoryFile
from .models import Model

AUTO = "auto"


@dataclass(frozen=True, eq=False)
class Pair:
    """One direction of one model."""

    model: Model
    direction: Direction
    translator: Translator
    languages: dict[str, str] = field(default_factory=dict)  # what the translator must be told
    memory: MemoryFile | None = None

    @property
    def codes(self) -> Direction:
        """As requests name its sides. The model's name stands for a language that is not known."""
        return self.direction.completed_by(Direction(self.model.name, self.model.name))

    @property
    def names(self) -> dict[str, str]:
        """What a person calls each of `codes`."""
        sides = zip(self.codes, self.direction, strict=True)
        return {code: code if side in UNKNOWN else language_name(code) for code, side in sides}

    @property
    def takes_corrections(self) -> bool:
        return self.memory is not None and self.memory.is_writable

    def language_to_record(self, asked: str | None) -> str | None:
        """In a document. The request's target may add a region, or be all that is known."""
        own = self.direction.target
        if asked and "-" not in own and asked.lower() != self.model.name.lower():
            own = given if is_tag(given := language_or_name(asked)) else own
        return own if is_tag(own) else None

    def is_approved(self, text: str) -> bool:
        return self.memory is not None and self.memory.entries.approved(text) is not None


class Pairs:
    """Of several models with the same pair, the first gets the requests that name no model."""

    def __init__(self, models: Sequence[Model], memory: MemoryFile | None = None) -> None:
        self.models = {model.name: model for model in models}
        self.listed = [pair for model in models for pair in _pairs_of(model)]
        if memory is not None:
            self.listed = _with_memory(self.listed, memory)
        # Comparing languages is slow, and requests ask for the same few.
        self.candidates = lru_cache(256)(self._candidates)

    def only(self, source: str | None, target: str | None, model: str | None = None) -> Pair:
        first, *others = self.candidates(source, target, model)
        if others:
            raise Refusal(f"Give the source and the target language. {self._choices()}")
        return first

    def _candidates(self, source: str | None, target: str | None, name: str | None) -> list[Pair]:
        """The pairs that fit what is given, one for each direction."""
        if name is not None and name not in self.models:
            raise NotFound(f"No model is named {name!r}. Choose among {', '.join(self.models)}.")
        source = None if source == AUTO else source
        pairs = [pair for pair in self.listed if name in (None, pair.model.name)]
        if not (source or target) and (name or len(self.models) == 1):
            return pairs[:1]
        found = _with_language(pairs, "target", target)
        unknown_source = [pair for pair in found if target and pair.direction[0] == UNKNOWN.source]
        found = _with_language(found, "source", source) or unknown_source
        if found:
            first_of_each = {pair.codes: pair for pair in reversed(found)}
            return [*reversed(first_of_each.values())]
        if target and (unlisted := _unlisted(pairs, source, target)):
            return [unlisted]
        sides = (("from", source), ("to", target))
        asked = " ".join(f"{word} {code!r}" for word, code in sides if code)
        raise Refusal(f"No model here translates {asked}. {self._choices()}")

    def _choices(self) -> str:
        codes = dict.fromkeys(pair.codes for pair in self.listed)
        names = (
            target if source == target else f"{source} to {target}" for source, target in codes
        )
        return f"Choose among {', '.join(names)}."


def _pairs_of(model: Model) -> list[Pair]:
    own, *others = model.directions
    needs_languages = bool(model.translator.directions)
    if model.has_unlisted_directions:
        _ = model.without_glossary  # so that no request has to load it
    return [
        Pair(model, own, model.translator, own.as_languages() if needs_languages else {}),
        *(Pair(model, other, model.without_glossary, other.as_languages()) for other in others),
    ]


def _unlisted(pairs: list[Pair], source: str | None, target: str) -> Pair | None:
    """A model of many languages may have the pair. So may the only model, if it names no target."""
    given = {"target_language": target} | ({"source_language": source} if source else {})
    for pair in pairs:
        model = pair.model
        if model.has_unlisted_directions and _accepts(pair.translator, given):
            direction = given_direction(source, target).completed_by(pair.direction)
            return Pair(model, direction, model.without_glossary, given)
        is_open = len(pairs) == 1 and pair.direction.target == UNKNOWN.target
        if is_open and _accepts(pair.translator, given):
            return replace(pair, languages=given)  # each result then has a warning
    return None


def _accepts(translator: Translator, languages: dict[str, str]) -> bool:
    try:
        translator.validate([], **languages)
    except InputError:
        return False
    return True


def _with_language(pairs: list[Pair], side: str, asked: str | None) -> list[Pair]:
    if not asked:
        return pairs
    unknown = getattr(UNKNOWN, side)
    sides = {pair: getattr(pair.direction, side) for pair in pairs}
    named = [p for p in pairs if sides[p] == unknown and p.model.name.lower() == asked.lower()]
    code = closest_language(asked, [language for language in sides.values() if language != unknown])
    return named or [pair for pair in pairs if sides[pair] == code]


def _with_memory(pairs: list[Pair], memory: MemoryFile) -> list[Pair]:
    """A memory holds one direction: the one that it names, or else the first."""
    held = memory.direction
    fitting = [pair for pair in pairs if pair.direction.agrees_with(held)]
    if not fitting:
        raise memory.wrong_direction()
    named = (pair for pair in fitting if held != UNKNOWN and pair.direction != UNKNOWN)
    first = next(named, fitting[0])
    memory.served = first.direction
    return [replace(pair, memory=memory) if pair.codes == first.codes else pair for pair in pairs]
