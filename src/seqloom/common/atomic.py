"""Writes a command's file or folder, whole or not at all, and never over an input."""

import logging
import os
import shutil
import stat
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from safetensors import SafetensorError

from .errors import InputError
from .text_files import StrPath

logger = logging.getLogger(__name__)

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


def check_output(output: StrPath, model: StrPath, input: StrPath | None = None) -> None:
    written = _STANDARD_OUTPUT if output == "-" else output
    if input is not None and _same_file(written, _STANDARD_INPUT if input == "-" else input):
        name = "Standard output" if output == "-" else output
        raise InputError(f"{name} is the input file too. Choose another --output.")
    kinds = ("*.json", "*.safetensors", "*.py", "README.md")
    if any(_same_file(output, file) for kind in kinds for file in Path(model).glob(kind)):
        raise InputError(f"{output} is a part of the model. Choose another --output.")


@contextmanager
def whole_file(name: StrPath) -> Iterator[TextIO]:
    """Open a file that takes the place of `name` once it is complete. "-" is standard output."""
    if name == "-" or _same_file(name, _STANDARD_OUTPUT):  # which the shell may be appending to
        yield sys.stdout
        return
    path = Path(name)
    in_place = path.exists() and not path.is_file()  # a pipe or a device can't be replaced
    final = path.resolve()
    draft = path if in_place else final.with_name(_draft_name())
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


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield a place whose files become those of `path`, which must be new or empty."""
    draft = (path if path.is_dir() else path.parent) / _draft_name()

    def check_vacant() -> None:
        found = set(path.iterdir()) - {draft} if path.is_dir() else {path}
        if taken := [file for file in found if file.exists()]:
            raise InputError(
                f"{min(taken)} exists, and nothing is overwritten. Choose a new or empty folder."
            )

    check_vacant()
    try:
        draft.mkdir(parents=True)
        yield draft
        files = sorted(draft.iterdir(), key=lambda file: file.name == "config.json")
        for file in files:
            shutil.copymode(files[-1], file)  # safetensors' is for the owner alone
        check_vacant()
        if path.is_dir():  # a mount point or the working directory can't be replaced
            for file in files:
                file.rename(path / file.name)
        else:
            draft.rename(path)
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"Can't write {path}: {cause}. Choose another folder.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft_name() -> str:
    return f".{uuid.uuid4().hex}.unfinished"


def _same_file(*files: StrPath | int) -> bool:
    """Whether two names or file descriptors are one regular file."""
    try:
        first, second = map(os.stat, files)
    except OSError:
        return False
    return stat.S_ISREG(first.st_mode) and os.path.samestat(first, second)
