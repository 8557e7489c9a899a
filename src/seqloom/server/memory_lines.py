"""Reads and adds the last lines of a JSON Lines memory, without parsing those before them.

The usual reader and writer do the work, on an excerpt that starts with a line that is known.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from seqloom.common.drafts import draft_of
from seqloom.common.errors import InputError
from seqloom.memory.append import append_entries, memory_lock, write_durably
from seqloom.memory.memory import Entry
from seqloom.memory.read import read_memory_entries


@dataclass(frozen=True)
class KnownLines:
    """What the file held when it was read."""

    content: bytes
    last: Entry
    titles: list[str]  # the keys of its sources and targets

    def entries_added(self, content: bytes) -> list[Entry] | None:
        """Those that follow in `content`, or `None` if only reading it all can tell."""
        if content.startswith(self.content):
            lines = content[_last_line_start(self.content) :]
            with suppress(InputError, OSError), _excerpt(lines) as file:
                entries, titles = read_memory_entries(file, *self.titles)
                if (entries[:1], titles) == ([self.last], self.titles):
                    return entries[1:]
        return None

    def append(self, name: Path, entry: Entry, titles: list[str]) -> bool:
        """Return whether it worked. If not, `append_entries` can do it, or say why it can't."""
        path = Path(os.path.realpath(name))
        with suppress(InputError, OSError), memory_lock(path):
            content = path.read_bytes()
            if self.entries_added(content) is not None and os.access(path, os.W_OK):
                start = _last_line_start(content)
                with _excerpt(content[start:]) as file:
                    append_entries(file, [entry], titles, *self.titles)
                    _replace(path, content[:start] + file.read_bytes())
                return True
        return False


def _last_line_start(content: bytes) -> int:
    return content.rstrip().rfind(b"\n") + 1


@contextmanager
def _excerpt(lines: bytes) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        (file := Path(folder, "excerpt.jsonl")).write_bytes(lines)
        yield file


def _replace(path: Path, content: bytes) -> None:
    """Appending in place could leave half a line, to a reader or after a crash."""
    with draft_of(path, path.parent) as draft:
        write_durably(draft, content)
        draft.chmod(path.stat().st_mode)
        draft.replace(path)
