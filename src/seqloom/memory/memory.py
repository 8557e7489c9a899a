"""A translation memory: its entries, and the lookups in them."""

import threading
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from seqloom.modeling.text.memory_lookup import Match

from .index import MatchIndex, similarity
from .substitution import substituted, template

_MOST_RECENT = 2000  # entries in the small index, which is built again after each addition


class Entry(NamedTuple):
    source: str
    target: str
    context: str = ""


class Memory:
    """Entries in the order of their age. Threads can share it.

    `language` is that of the targets, if it is known.
    """

    def __init__(self, entries: Iterable[Entry] = (), language: str | None = None) -> None:
        self.language = language
        self._lock = threading.Lock()
        self._entries: list[Entry] = []
        self._by_source: dict[str, list[Entry]] = {}
        self._by_template: dict[str, list[Entry]] = {}
        self._indexes: dict[range, MatchIndex] = {}  # by the entries that each covers
        for entry in entries:
            self.add(entry)

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, entry: Entry) -> None:
        key = _key(entry.source)
        blanked = template(key)
        with self._lock:
            self._by_source.setdefault(key, []).append(entry)
            if blanked is not None:
                self._by_template.setdefault(blanked, []).append(entry)
            self._entries.append(entry)

    def approved(
        self, text: str, context: str = "", language: str | None = None
    ) -> tuple[str, Match] | None:
        """The translation of the same source, or of one with other placeholders or numbers."""
        key = _key(text)
        for entry in self._preferred(self._by_source, key, context):
            target = entry.target if entry.source == text else _spaced_like(text, entry.target)
            return target, Match(entry.source, entry.target, 1.0)
        for entry in self._preferred(self._by_template, template(key), context):
            found = substituted(key, _key(entry.source), entry.target, language or self.language)
            if found is not None:
                match = Match(entry.source, entry.target, similarity(text, entry.source))
                return _spaced_like(text, found), match
        return None

    def has_context(self, text: str, context: str) -> bool:
        """Whether an entry has this source and this very context."""
        entries = self._preferred(self._by_source, _key(text), context)
        return any(entry.context == context for entry in entries)

    def nearest(self, text: str, least: float, context: str = "") -> Match | None:
        """The most similar entry, if its similarity is `least` or more."""
        found = [
            (hit[1], rows[hit[0]])
            for rows, index in self._current_indexes().items()
            if (hit := index.nearest(text, least))
        ]
        if not found:
            return None
        highest, row = max(found)
        # The index ignores case, so it may have found "open" although "Open" is there.
        key = _key(text) if _key(text) in self._by_source else _key(self._entries[row].source)
        entry = next(self._preferred(self._by_source, key, context))
        return Match(entry.source, entry.target, highest)

    def _preferred(
        self, groups: dict[str, list[Entry]], key: str | None, context: str
    ) -> Iterator[Entry]:
        """A group's entries: first those with this context, and the latest first."""
        with self._lock:
            latest_first = groups.get(key, [])[::-1] if key else []
        yield from (entry for entry in latest_first if entry.context == context)
        yield from (entry for entry in latest_first if entry.context != context)

    def _current_indexes(self) -> dict[range, MatchIndex]:
        """A large index, and a small one of what was added since."""
        with self._lock:
            count = len(self._entries)
            old = next(iter(self._indexes), range(0))
            is_stale = not old or count - len(old) > _MOST_RECENT
            parts = [range(count)] if is_stale else [old, range(len(old), count)]
            self._indexes = {
                rows: self._indexes.get(rows) or MatchIndex([self._entries[n].source for n in rows])
                for rows in parts
                if rows
            }
            return self._indexes


@dataclass(frozen=True)
class Lookup:
    """A memory as the text layer sees it for one text."""

    memory: Memory
    context: str
    language: str | None

    def approved(self, text: str) -> tuple[str, Match] | None:
        return self.memory.approved(text, self.context, self.language)

    def nearest(self, text: str, least: float) -> Match | None:
        return self.memory.nearest(text, least, self.context)


def _key(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def _spaced_like(text: str, translation: str) -> str:
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    return text[:start] + translation.strip() + text[end:]
