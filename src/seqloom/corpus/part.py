"""The pairs that one file holds in one direction, and the language that a file's path shows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from babel import localedata

from .skipped import LeftOut

Pair = tuple[int, str, str, str]  # line number, source, target, context
# Takes the count of what is left out, and `all_contexts` of `read_pairs`.
ReadPairs = Callable[[LeftOut, bool], Iterator[Pair]]

_LOCALE = re.compile(r"[a-z]{2,3}(?:[-_](?:[A-Za-z]{4}|[A-Za-z]{2}|\d{3})){0,2}(?:@\w+)?")


@dataclass(frozen=True)
class Part:
    file: str
    read: ReadPairs  # in the file's own direction
    source: str | None = None  # the languages, as far as they are known
    target: str | None = None
    titles: list[str] = field(default_factory=list)  # a table's may be known only after `read`
    is_swapped: bool = False
    is_table: bool = False  # if so, the options have chosen its columns already

    def swapped(self) -> Self:
        sides = {"source": self.target, "target": self.source, "titles": self.titles[::-1]}
        return replace(self, **sides, is_swapped=not self.is_swapped)  # type: ignore[arg-type]


def catalogue_part(file: Path, read: ReadPairs, source: str | None, target: str | None) -> Part:
    titles = [source or "en", target] if target else []  # gettext's sources are English by custom
    return Part(str(file), read, source, target, titles)


def language_in_path(file: Path, folder: Path | None) -> str | None:
    """Find the language in `de.po`, `app.pt_BR.xlf` or `de/app.po`, not looking above `folder`."""
    stem = Path(file.name.removesuffix(".gz")).stem
    endings = [stem[found.end() :] for found in re.finditer(r"^|[._-]", stem)]
    folders = file.relative_to(folder or file.parent).parts[-2::-1]
    names = [*endings, *(name.removesuffix(".lproj") for name in folders)]
    return next(filter(_is_locale, names), None)


def _is_locale(name: str) -> bool:
    if not _LOCALE.fullmatch(name):
        return False
    language, *rest = re.split("[-_]", name.partition("@")[0])
    if not rest or not rest[0].islower():
        return localedata.exists(language)
    # In lower case, "pt-br" is a locale, but "en-de" is a direction and "my_file" is neither.
    is_direction = language == "en" and localedata.exists(rest[0])
    return not is_direction and localedata.exists("_".join([language, *rest]))
