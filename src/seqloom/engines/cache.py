"""Keeps converted models outside their own folders, each under a hash of what it was made from."""

import hashlib
import os
import re
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from seqloom.common.drafts import SUFFIX, draft_of
from seqloom.common.errors import InputError

Loaded = TypeVar("Loaded")

_DEFAULT_GIGABYTES = 10
_KEY = re.compile("[0-9a-f]{64}")
_DRAFT = re.compile(rf"\.[0-9a-f]{{8}}-[0-9a-f]{{32}}{re.escape(SUFFIX)}")
_ABANDONED_AFTER = 24 * 3600  # seconds, for the draft of a process that was killed


def cache_folder() -> Path:
    if own := os.environ.get("SEQLOOM_CACHE"):
        return Path(own).absolute()
    # Unlike `Path.home`, this doesn't raise for a user without a home.
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(caches, "seqloom") if Path(caches).is_absolute() else Path(os.devnull)


def content_key(files: Iterable[Path], *settings: object) -> str:
    """Every byte is read each time. Sizes and dates could miss a change."""
    digest = hashlib.sha256(repr(settings).encode())
    for path in sorted(files):
        with path.open("rb") as file:
            digest.update(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def load_entry(key: str, load: Callable[[Path], Loaded]) -> Loaded | None:
    """`None` if there is no such entry. One that doesn't load is removed."""
    entry = cache_folder() / key
    with suppress(OSError):  # the date orders the entries by their last use
        os.utime(entry)
    try:
        return load(entry) if entry.is_dir() else None
    except MemoryError:
        raise
    except Exception:  # a damaged file can cause any type of exception
        _remove(entry)
        return None


def add_entry(key: str, write: Callable[[Path], None], load: Callable[[Path], Loaded]) -> Loaded:
    """Write an entry and load it. If the cache can't take it, it lasts as long as the result."""
    limit, entry = _limit(), cache_folder() / key
    with suppress(OSError):
        if limit:
            _store(entry, write, limit)
    if (loaded := load_entry(key, load)) is not None:
        return loaded
    folder = Path(tempfile.mkdtemp(prefix="seqloom-"))
    try:
        write(folder)
        loaded = load(folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(loaded, _remove_temporary, folder, os.getpid())
    return loaded


def _store(entry: Path, write: Callable[[Path], None], limit: float) -> None:
    """The entry appears in one rename. That fails if another process was faster."""
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with draft_of(entry, entry.parent) as draft:
        draft.mkdir()
        write(draft)
        if (size := _size(draft)) > limit:
            return
        for path in draft.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        _shrink(entry.parent, limit - size)
        draft.rename(entry)


def _shrink(cache: Path, room: float) -> None:
    """Remove the entries that were used longest ago. Nothing else in the folder is touched."""
    found = []
    for path in cache.iterdir():
        with suppress(OSError):  # another process may have removed it
            if _KEY.fullmatch(path.name):
                found.append((path.stat().st_mtime, _size(path), path))
            elif _DRAFT.fullmatch(path.name) and (
                time.time() - path.stat().st_mtime > _ABANDONED_AFTER
            ):
                shutil.rmtree(path)
    for _, size, entry in sorted(found, reverse=True):
        if (room := room - size) < 0:
            _remove(entry)


def _remove(entry: Path) -> None:
    """It is moved away first, so that nobody finds half of it."""
    with suppress(OSError), draft_of(entry, entry.parent) as draft:
        entry.rename(draft)


def _remove_temporary(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a process that was forked from it
        shutil.rmtree(folder, ignore_errors=True)


def _size(entry: Path) -> int:
    return sum(file.stat().st_size for file in entry.iterdir())


def _limit() -> float:
    """In bytes."""
    given = os.environ.get("SEQLOOM_CACHE_GB") or _DEFAULT_GIGABYTES
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given) * 1e9
    raise InputError(f"SEQLOOM_CACHE_GB must be a number from 0, but is {given!r}.")
