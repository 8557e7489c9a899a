"""A translation memory that follows its file, to which this server and others may add."""

import asyncio
import logging
import threading
from contextlib import suppress
from pathlib import Path

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.corpus.columns import Column
from seqloom.corpus.direction import UNKNOWN, Direction, direction_of_titles
from seqloom.memory.append import append_entries
from seqloom.memory.memory import Entry, Memory
from seqloom.memory.read import JSON_LINES, read_memory_entries, target_language

from .errors import Failure, Refusal, describe
from .limits import MAX_CORRECTIONS, Capacity
from .memory_lines import KnownLines
from .private_logs import messages_as_notes

logger = logging.getLogger(__name__)


class MemoryFile:
    def __init__(
        self,
        name: StrPath,
        source: Column | None = None,
        target: Column | None = None,
        is_writable: bool = False,
    ) -> None:
        self.name, self.is_writable, self._columns = name, is_writable, (source, target)
        self._path = Path(name)
        if is_writable:  # a file that can't take corrections is refused at the start
            with messages_as_notes():
                append_entries(name, [], [], source, target)
        self._version, content = self._version_on_disk(), self._json_lines()
        entries, titles = self._read()
        self.direction = _direction_of(titles)
        self.served = UNKNOWN  # the direction of the requests that use it
        self.entries, self._is_usable = self._new_memory(entries), True
        self._note_read(content, entries, titles)
        self._reading, self._writing = asyncio.Lock(), asyncio.Lock()
        self._updating = threading.Lock()
        self._corrections = Capacity(MAX_CORRECTIONS, "corrections")

    async def refresh(self) -> None:
        """Wait until `entries` has all that is in the file now."""
        if self._version_on_disk() != self._version:
            async with self._reading:
                if (version := self._version_on_disk()) != self._version:
                    await self._reload()
                    self._version = version

    async def add(self, entry: Entry) -> None:
        """When this returns, the entry is on the disk."""
        with self._corrections.reserve():
            async with self._writing:
                await self.refresh()
                if not self._is_usable:
                    raise Failure("The memory's file can't be used. The server's log says why.")
                await asyncio.to_thread(self._append, entry)
            await self.refresh()

    def wrong_direction(self) -> InputError:
        return InputError(
            "%s holds %s, which none of the models translates. Give another memory, or choose its "
            "sides with %s and %s.",
            *(self.name, self.direction, Option("memory_source"), Option("memory_target")),
        )

    async def _reload(self) -> None:
        try:
            await asyncio.to_thread(self._update_entries)
            self._is_usable = True
        except InputError:  # its message may quote the text
            self._is_usable = False
            logger.warning(
                "%s has changed, and can't be read or holds other languages. Its earlier pairs "
                "stay in use. Check it with seqloom check.",
                self.name,
            )

    def _update_entries(self) -> None:
        # A request that is given up releases `_reading`, though its thread goes on.
        with self._updating, messages_as_notes():
            content, old, lines = self._json_lines(), self._read_entries, self._lines
            if lines and (added := lines.entries_added(content)) is not None:
                entries, titles = old + added, lines.titles
            else:
                entries, titles = self._read()
                if not _direction_of(titles).agrees_with(self.served):
                    raise self.wrong_direction()
            if entries[: len(old)] == old:  # so the index needn't be built again
                for entry in entries[len(old) :]:
                    self.entries.add(entry)
            else:
                self.entries = self._new_memory(entries)
            self._note_read(content, entries, titles)

    def _note_read(self, content: bytes, entries: list[Entry], titles: list[str]) -> None:
        self._read_entries = entries
        self._lines = (
            KnownLines(content, entries[-1], titles) if content and entries and titles else None
        )

    def _append(self, entry: Entry) -> None:
        lines, titles = self._lines, list(self.served)
        try:
            with messages_as_notes():
                if not (lines and lines.append(self._path, entry, titles)):
                    append_entries(self.name, [entry], titles, *self._columns)
        except InputError as error:
            kind = Failure if isinstance(error.__cause__, OSError) else Refusal
            raise kind(describe(error).replace(str(self.name), "the memory")) from None

    def _read(self) -> tuple[list[Entry], list[str]]:
        if self.is_writable and not self._path.exists():
            return [], []
        return read_memory_entries(self.name, *self._columns)

    def _json_lines(self) -> bytes:
        """The file's content, or nothing if it has another format."""
        with suppress(OSError):  # `_read` will name the cause
            if self._path.suffix.lower() in JSON_LINES:
                return self._path.read_bytes()
        return b""

    def _new_memory(self, entries: list[Entry]) -> Memory:
        return Memory(entries, None if self.direction == UNKNOWN else self.direction.target)

    def _version_on_disk(self) -> tuple[int, int, int] | None:
        try:
            found = self._path.stat()
        except OSError:  # it is a dataset on the Hub, or has no corrections yet
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns


def _direction_of(titles: list[str]) -> Direction:
    return direction_of_titles(titles) if target_language(titles) else UNKNOWN
