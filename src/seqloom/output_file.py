"""Writes the file that `--output` names, whole or not at all."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .configuration.errors import InputError

logger = logging.getLogger(__name__)


@contextmanager
def whole_file(path: Path) -> Iterator[TextIO]:
    """Open a file that takes the place of `path` once it is complete."""
    in_place = path.exists() and not path.is_file()  # a pipe or a device can't be replaced
    final = path.resolve()
    draft = path if in_place else final.with_name(f".{uuid.uuid4().hex}.unfinished")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            yield file
        if not in_place:
            if final.exists():
                logger.warning("Replacing %s.", path)
                draft.chmod(final.stat().st_mode)
            draft.replace(final)
    except OSError as error:
        raise InputError(
            f"Can't write {path}: {error.strerror}. Choose another --output."
        ) from error
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)
