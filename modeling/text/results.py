"""A translation, the warnings that come with it, and a summary of the warnings of many."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from .memory_lookup import Match
from .quality.signs import Signs

# For each kind of warning: its message, and what a summary says of several translations.
_WARNINGS = {
    "length_cap": (
        "The translation reached the model's length cap before it ended.",
        "reached the length cap before they ended",
    ),
    "empty": (
        "The model wrote nothing for a sentence.",
        "came out empty, as a whole or for a sentence",
    ),
    "placeholder_order": (
        "The translation needs its placeholders in another order. Number them, as in %1$s.",
        "need their placeholders in another order, so number them, as in %1$s",
    ),
    "unknown_character": (
        "The model's tokenizer has no token for a character, so the character is missing.",
        "lack a character for which the model's tokenizer has no token",
    ),
    "unchecked_language": (
        "Nothing shows that the model knows the languages that were asked for.",
        "may be in another language than was asked for",
    ),
    "changed_number": (
        "The translation lacks or changes the number {}.",
        "lack or change a number",
    ),
    "omission": ("The translation may leave something out{listed}.", "may leave something out"),
    "repetition": (
        "The translation repeats itself, or is far too long.",
        "repeat themselves, or are far too long",
    ),
    "untranslated": ("Much of the text is not translated{listed}.", "are largely untranslated"),
    "unfamiliar_input": (
        "The text is unlike what the model was trained on. Is it in the right language? "
        "Unknown words: {}.",
        "are of text unlike what the model was trained on",
    ),
    "unknown_script": (
        "A sentence is in a script that the model doesn't know, and is left as it is.",
        "keep a sentence as it was, because the model doesn't know its script",
    ),
    "lost_span": ("The model lost or misplaced {}. Check where it stands.", None),
}
_NUMBERS_SHOWN, _ITEMS_SHOWN = 5, 8


@dataclass(frozen=True)
class TranslationWarning:
    """A reason to check a translation. Decide by `kind`, and show `message`."""

    kind: str
    message: str
    items: tuple[str, ...] = ()  # the parts of the text that it is about

    @classmethod
    def of(cls, kind: str, items: Iterable[str] = ()) -> Self:
        items = tuple(dict.fromkeys(items) if kind != "lost_span" else items)
        quoted = _quoted(items)
        return cls(kind, _WARNINGS[kind][0].format(quoted, listed=quoted and f": {quoted}"), items)


@dataclass(frozen=True)
class Translation:
    text: str
    warnings: tuple[TranslationWarning, ...] = ()
    origin: str = "model"  # or "memory", if all of it is approved
    confidence: float | None = None  # from 0 to 1, unless it was not asked for
    doubtful: bool = False  # it has a warning, or a low confidence
    untranslated: tuple[str, ...] = ()  # source words that it seems to omit, or only copies
    score: float | None = None  # the log-probability per token, if n-best results were asked for
    alternatives: tuple["Translation", ...] = ()  # the other n-best results, the best first
    # The model's own output. Empty if the text was changed, or put together from several parts.
    ids: list[int] = field(default_factory=list, repr=False, compare=False)
    signs: tuple[Signs, ...] = field(default=(), repr=False, compare=False)  # for each segment
    match: Match | None = None  # the memory's nearest pair

    def has_warning(self, kind: str) -> bool:
        return any(warning.kind == kind for warning in self.warnings)

    def assessment(self) -> dict[str, Any]:
        """What says how far to trust it, as plain data."""
        return {
            "confidence": self.confidence,
            "doubtful": self.doubtful,
            "warnings": [asdict(each) | {"items": list(each.items)} for each in self.warnings],
            "untranslated": list(self.untranslated),
        }


def merge_warnings(warnings: Iterable[TranslationWarning]) -> tuple[TranslationWarning, ...]:
    """One warning for each kind, with the items of all of that kind."""
    items: dict[str, list[str]] = {}
    for warning in warnings:
        items.setdefault(warning.kind, []).extend(warning.items)
    return tuple(TranslationWarning.of(kind, items[kind]) for kind in _WARNINGS if kind in items)


def summarize_warnings(
    results: Mapping[int, Iterable[Translation]], unit: str, kinds: Collection[str] | None = None
) -> Iterator[str]:
    """Messages for a person. `unit` says what the keys of `results` count: "line" or "text"."""
    numbered = {
        number: merge_warnings(warning for each in results[number] for warning in each.warnings)
        for number in sorted(results)
    }
    for kind in _WARNINGS if kinds is None else kinds:
        _, summary = _WARNINGS[kind]
        found = {n: each for n, merged in numbered.items() for each in merged if each.kind == kind}
        if summary is None:
            for number, warning in found.items():
                yield _WARNINGS[kind][0].format(f"{_quoted(warning.items)} in {unit} {number}")
        elif found:
            shown = [*map(str, found)][:_NUMBERS_SHOWN] + ["..."] * (len(found) > _NUMBERS_SHOWN)
            units = unit + "s" * (len(found) > 1)
            items = [*dict.fromkeys(item for each in found.values() for item in each.items)]
            listed = f": {_quoted(items[:_ITEMS_SHOWN])}" if items else ""
            where = f"{units} {', '.join(shown)}"
            yield f"{len(found)} of the translations {summary} ({where}){listed}."


def _quoted(items: Iterable[str]) -> str:
    return ", ".join(map(repr, dict.fromkeys(items)))
