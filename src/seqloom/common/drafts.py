"""Hidden places where an output is written until it is complete."""

import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

SUFFIX = ".unfinished"


@contextmanager
def draft_of(output: Path, place: Path) -> Iterator[Path]:
    """Yield an unused path in a hidden folder in `place`, and remove that folder at the end.

    The folder is locked meanwhile. The system releases a killed process's lock, so the next draft
    of the same output can remove what that process left. Drafts of other outputs stay, because on
    some shared disks another machine's locks can't be seen.
    """
    from filelock import FileLock  # it is slow to import, and a pipe needs no draft

    prefix = f".{zlib.crc32(os.fsencode(Path(os.path.realpath(output)).name)):08x}"
    for lock in place.glob(f"{prefix}-*{SUFFIX}/lock"):
        with suppress(OSError, NotImplementedError):  # a held lock raises `Timeout`, an `OSError`
            with FileLock(lock, blocking=False):
                pass
            shutil.rmtree(lock.parent)
    folder = place / f"{prefix}-{uuid.uuid4().hex}{SUFFIX}"
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        folder.mkdir()
        with suppress(OSError, NotImplementedError):  # a disk without locks can still be written
            stack.enter_context(FileLock(folder / "lock"))
        yield folder / "draft"
