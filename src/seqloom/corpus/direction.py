"""A direction of translation, and how a corpus shows its own: by titles or by file endings."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from seqloom.common.errors import InputError
from seqloom.common.languages import (
    are_different_variants,
    language_code,
    language_name,
    language_tag,
    standard_subtags,
    subtags,
    without_subtags,
)

from .column_names import canonical_title, is_generic_title, is_note_title, title_kinds
from .formats.registry import Corpus

_ENDING = re.compile(r"[._-]([a-z]{2,3}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))?)(?:\.txt)?(?:\.gz)?$")
_NO_LANGUAGES = {"src", "tgt", "trg", "ref", "hyp", "in", "out", "txt", "gz", "tok", "raw", "dev"}


class Direction(NamedTuple):
    """Each side is a language's tag or, for a language without a known code, its name.

    The defaults stand for languages that are not known.
    """

    source: str = "source"
    target: str = "target"

    def __str__(self) -> str:
        return f"{language_name(self.source)} to {language_name(self.target)}"

    def as_languages(self) -> dict[str, str]:
        """As the arguments of `Translator.translate`, and as the keys of a direction's scores."""
        return {"source_language": self.source, "target_language": self.target}

    def reversed(self) -> Self:
        return type(self)(self.target, self.source)

    def agrees_with(self, other: "Direction") -> bool:
        """Whether both may be the same direction. An unknown language agrees with any."""
        return all(
            unknown in (ours, theirs) or is_same_language(ours, theirs)
            for ours, theirs, unknown in zip(self, other, UNKNOWN, strict=True)
        )

    def among(self, directions: Collection["Direction"]) -> "Direction | None":
        """This direction if it is there, or else the first that agrees with it."""
        return self if self in directions else next(filter(self.agrees_with, directions), None)

    def completed_by(self, other: "Direction") -> Self:
        sides = zip(self, other, UNKNOWN, strict=True)
        return type(self)(*(theirs if ours == unknown else ours for ours, theirs, unknown in sides))


UNKNOWN = Direction()


def given_direction(source: str | None, target: str | None) -> Direction:
    """From the options `source_language` and `target_language`."""
    sides = zip((source, target), UNKNOWN, strict=True)
    return Direction(*(language_or_name(given) if given else unknown for given, unknown in sides))


def language_or_name(text: str) -> str:
    """Return "de" for "German" or "deu", "pt-BR" for "pt_BR", and "toba_batak" for "Toba Batak"."""
    if code := language_code(text):
        has_variant = without_subtags(text) != text.strip().casefold()
        return "-".join([code, *re.split("[-_]", text.strip())[1:]]) if has_variant else code
    with suppress(InputError):
        return language_tag(text, "target_language")
    return re.sub(r"[\s<>_-]+", "_", canonical_title(text) or text.casefold()).strip("_")


def is_same_language(first: str, second: str) -> bool:
    """True for "de" and "de-AT", but not for "pt-PT" and "pt-BR"."""
    is_alike = standard_subtags(first)[0] == standard_subtags(second)[0]
    are_codes = max(len(without_subtags(first)), len(without_subtags(second))) <= 3
    return first == second or (are_codes and is_alike and not are_different_variants(first, second))


def closest_language(asked: str, known: Collection[str]) -> str | None:
    """Find the language that the user means, by any of its codes or names."""
    wanted = asked if asked in known else language_or_name(asked)
    exact = [name for name in known if subtags(name) == subtags(wanted)]
    alike = {name for name in known if is_same_language(name, wanted)}
    return exact[0] if exact else alike.pop() if len(alike) == 1 else None


def direction_of_titles(titles: Sequence[str], are_names: bool = False) -> Direction:
    """Beside a known language, an unknown title is taken for the name of a small language.

    With `are_names`, every title is.
    """
    kinds = title_kinds(list(titles))

    def side(title: str, kind: str | None, unknown: str) -> str:
        is_other = kind in UNKNOWN or is_generic_title(title) or is_note_title(title)
        is_name = are_names or ("language" in kinds and not is_other)
        return language_or_name(title) if is_name and any(map(str.isalpha, title)) else unknown

    return Direction(*map(side, titles, kinds, UNKNOWN))


def direction_of_files(files: Sequence[Corpus]) -> Direction:
    """The languages of two files such as train.en and train.de, or a.eng.txt and a.nij.txt."""
    endings = list(filter(None, map(language_ending, files)))
    # Nearly any three letters are some language's code, so one must be a widely written one's.
    is_known = "language" in title_kinds(endings) or any(
        len(language_code(ending) or "") == 2 for ending in endings
    )
    if is_known and len(set(endings)) == 2:
        return Direction(*map(language_or_name, endings))
    return UNKNOWN


def language_ending(file: Corpus) -> str | None:
    """The part of a file's name that may be a language's code."""
    found = isinstance(file, str | os.PathLike) and _ENDING.search(Path(file).name)
    return found[1] if found and found[1] not in _NO_LANGUAGES else None
