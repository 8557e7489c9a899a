"""Prints why a command ends. Under a launcher, each machine prints each reason once."""

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from .printing import printable


def print_once(message: str) -> None:
    """Any process may be the only one that fails, so the first to fail prints."""
    # torchrun gives each process a folder, inside one that belongs to this launch.
    if own_file := os.environ.get("TORCHELASTIC_ERROR_FILE"):
        from filelock import FileLock

        mark = Path(own_file).parent.parent / f"seqloom-{zlib.crc32(ascii(message).encode())}"
        # The others wait for the lock, since the launcher ends all as soon as one has exited.
        with suppress(OSError), FileLock(f"{mark}.lock"):
            if not mark.exists():
                mark.touch()
                _print(message)
            return
    _print(message)


def _print(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
