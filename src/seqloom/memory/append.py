"""Appends to a memory's file: under a lock, and only if a copy reads back as it should."""

import errno
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import get_ident

from filelock import BaseFileLock, FileLock

from seqloom.common.drafts import draft_of
from seqloom.common.errors import InputError
from seqloom.common.files import StrPath, first_line
from seqloom.common.languages import language_name
from seqloom.corpus.columns import Column
from seqloom.corpus.direction import is_same_language, language_or_name
from seqloom.corpus.language_choice import is_same_variant
from seqloom.corpus.read import are_opposite

from .append_formats import APPENDERS, MemoryFile, keeps_contexts
from .memory import Entry
from .read import read_entries, read_memory_entries, target_language

logger = logging.getLogger(__name__)

_REMEDY = "Copy it into a new .jsonl memory with `remember`, and add to that."


def check_appendable(name: StrPath) -> None:
    path = Path(name)
    if path.suffix.lower() not in APPENDERS or (path.exists() and not path.is_file()):
        remedy = _REMEDY if path.exists() else "Give the new memory a name that ends in .jsonl."
        raise InputError(f"Can't add to {name}, which is no .jsonl, .tsv or .tmx file. {remedy}")


def memory_lock(path: Path) -> BaseFileLock:
    """The lock that every writer takes. `path` has its links resolved."""
    return FileLock(path.with_name(f".{path.name}.lock"))


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def append_entries(
    name: StrPath,
    entries: Sequence[Entry],
    titles: list[str],
    source: Column | None = None,
    target: Column | None = None,
) -> tuple[int, int]:
    """Add what the memory lacks. Return the number of entries added, and the new total.

    `titles` are those of the entries' columns. `source` and `target` choose the memory's.
    """
    check_appendable(name)
    path = Path(os.path.realpath(name))
    try:
        if not path.parent.is_dir():  # the lock would create it
            raise FileNotFoundError(errno.ENOENT, "its folder doesn't exist")
        with memory_lock(path):
            content = path.read_bytes() if path.exists() else b""
            old, own = read_memory_entries(name, source, target) if content else ([], [])
            if are_opposite(own, titles):
                logger.info("The new pairs are turned round, to match %s.", name)
                entries = [Entry(each.target, each.source, each.context) for each in entries]
                titles = titles[::-1]
            _check_languages(name, own, titles)
            if not old:
                are_languages = target_language(titles) and target_language(titles[::-1])
                own = titles if are_languages else []
            if not content:
                source = target = None
            file = MemoryFile(Path(name), content, own or ["source", "target"], source, target)
            if not keeps_contexts(file):
                entries = _without_contexts(name, entries)
            if new := _unknown(entries, old):
                _replace(path, file, old, new)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Can't write {name}: {cause}. Choose another memory.") from error
    return len(new), len(old) + len(new)


def _check_languages(name: StrPath, own: list[str], given: list[str]) -> None:
    """Refuse another target language. A catalogue's source language is only assumed."""
    if target_language(own) and target_language(given):
        held, added = language_or_name(own[1]), language_or_name(given[1])
        if not is_same_variant(held, added):
            problem = (
                f"{name} holds translations into {language_name(held)}, but the new ones are in "
                f"{language_name(added)}."
            )
            if not is_same_language(held, added):
                raise InputError(f"{problem} Keep a memory for each language.")
            logger.warning("%s The memory doesn't tell them apart.", problem)
    sources = target_language(own[::-1]), target_language(given[::-1])
    if sources[0] and sources[1] and sources[0] != sources[1]:
        logger.warning(
            "%s holds sources in %s, but the new ones are in %s.",
            *(name, language_name(sources[0]), language_name(sources[1])),
        )


def _without_contexts(name: StrPath, entries: Sequence[Entry]) -> list[Entry]:
    if count := sum(bool(entry.context) for entry in entries):
        logger.warning(
            "%s: %d of the pairs lose their context. A .jsonl memory would keep it.", name, count
        )
    return [Entry(entry.source, entry.target) for entry in entries]


def _unknown(entries: Sequence[Entry], old: list[Entry]) -> list[Entry]:
    """The entries of each source and context for which something is new, or another is latest."""
    known = set(old)
    before, after = ({(e.source, e.context): e.target for e in each} for each in (old, entries))
    changed = {key for key, target in after.items() if before.get(key) != target}
    changed |= {(entry.source, entry.context) for entry in entries if entry not in known}
    latest_first = dict.fromkeys(e for e in reversed(entries) if (e.source, e.context) in changed)
    return list(reversed(latest_first))


def _replace(path: Path, file: MemoryFile, old: list[Entry], new: list[Entry]) -> None:
    if path.exists() and not os.access(path, os.W_OK):  # renaming would ignore that
        raise PermissionError(errno.EACCES, "it is read-only")
    suffix = file.path.suffix.lower()
    with draft_of(path, path.parent) as place, _without_corpus_messages():
        draft = place.with_suffix(suffix)
        try:
            write_durably(draft, APPENDERS[suffix](file, new))
            _check_draft(draft, file, [*old, *new])
        except ValueError as error:
            remedy = _REMEDY if file.content else "Give it a name that ends in .jsonl."
            raise InputError(f"Can't add to {file.path}: {first_line(error)}. {remedy}") from error
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)


def _check_draft(draft: Path, file: MemoryFile, expected: list[Entry]) -> None:
    """New rows can change how a file is read, such as whether its quotation marks are text."""
    try:
        found, _ = read_entries(draft, source=file.source, target=file.target)
    except InputError:
        found = []
    if found != expected:
        raise ValueError("its pairs would not read back as they are")


@contextmanager
def _without_corpus_messages() -> Iterator[None]:
    """This thread would repeat what was said of the memory, under the draft's name."""
    thread, names = get_ident(), list(logging.root.manager.loggerDict)
    loggers = [logging.getLogger(name) for name in names if name.startswith("seqloom.corpus")]

    def is_from_another_thread(record: logging.LogRecord) -> bool:
        return record.thread != thread

    for each in loggers:
        each.addFilter(is_from_another_thread)
    try:
        yield
    finally:
        for each in loggers:
            each.removeFilter(is_from_another_thread)
