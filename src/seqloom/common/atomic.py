"""Writes files and folders atomically: completely or not at all, and never over an input."""

import errno
import logging
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from safetensors import SafetensorError

from .drafts import SUFFIX, draft_of
from .errors import InputError, Option
from .files import StrPath

logger = logging.getLogger(__name__)

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


def check_output(
    output: StrPath, model: StrPath, input: StrPath | None = None, option: str = "output"
) -> None:
    """Raise `InputError` if writing `output` would overwrite the input or a file of the model."""
    written = _STANDARD_OUTPUT if output == "-" else output
    if input is not None and _same_file(written, _STANDARD_INPUT if input == "-" else input):
        name = "Standard output" if output == "-" else output
        raise InputError("%s is the input file too. Choose another %s.", name, Option(option))
    patterns = ("*.json", "*.safetensors", "*.py", "README.md")
    if any(_same_file(output, file) for each in patterns for file in Path(model).glob(each)):
        raise InputError("%s is a part of the model. Choose another %s.", output, Option(option))


@contextmanager
def whole_file(name: StrPath, option: str = "output") -> Iterator[TextIO]:
    """Open a temporary file that replaces `name` once it is complete. "-" is standard output."""
    if name == "-" or _same_file(name, _STANDARD_OUTPUT):  # the shell may be appending to it
        yield sys.stdout
        return
    path = Path(name)
    try:
        if path.exists() and not path.is_file():  # a pipe or a device can't be replaced
            with path.open("w", encoding="utf-8", newline="\n") as file:
                yield file
            return
        final = Path(os.path.realpath(path))
        with draft_of(final, final.parent) as draft:
            with draft.open("w", encoding="utf-8", newline="\n") as file:
                yield file
            if final.exists():
                logger.warning("Replacing %s.", path)
                draft.chmod(final.stat().st_mode)
            draft.replace(final)
    except OSError as error:
        raise InputError(
            "Can't write %s: %s. Choose another %s.", path, error.strerror or error, Option(option)
        ) from error


@contextmanager
def whole_folder(path: Path, is_model: bool = True) -> Iterator[Path]:
    """Yield a temporary folder, and then move its files to `path`, which must be new or empty."""
    draft, new_folders = path, []
    try:
        place = path if path.is_dir() else path.parent
        new_folders = [folder for folder in (place, *place.parents) if not folder.exists()]
        place.mkdir(parents=True, exist_ok=True)
        with draft_of(path, place) as draft:
            _check_vacant(path, draft)
            draft.mkdir()
            yield draft
            _check_vacant(path, draft)
            (publish_folder if is_model else _move_folder)(draft, path)
    except (OSError, SafetensorError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).replace(str(draft), str(path))
        raise InputError(f"Can't write {path}: {cause}. Choose another folder.") from error
    finally:
        for folder in new_folders:
            with suppress(OSError):  # it holds the output
                folder.rmdir()


def _check_vacant(path: Path, draft: Path) -> None:
    found = set(path.iterdir()) - {draft.parent} if path.is_dir() else {path}
    drafts = set(path.glob(f".*{SUFFIX}")) & found
    if taken := [file for file in found - drafts if file.exists()]:
        raise InputError(
            f"{min(taken)} exists, and nothing is overwritten. Choose a new or empty folder."
        )
    if drafts:
        raise InputError(
            f"Another command is writing {path}, or was killed. Wait for it, or remove the hidden "
            f"folder {min(drafts).name} there."
        )


def publish_folder(draft: Path, destination: Path) -> None:
    """Flush the model files in `draft` to the disk, and move them to `destination`.

    A new destination appears in one rename. An existing folder may be a mount point or the working
    directory, which can't be replaced. There the files move one by one, and `draft` is left empty.
    config.json moves last, so that an incomplete model never loads, and calling this again
    completes an interrupted move.

    Raises:
        FileExistsError: `destination` has a file of the same name. Nothing was moved.
    """
    files = [*filter(Path.is_file, _with_config_last(draft))]
    for file in files:
        if files[-1].name == "config.json":  # safetensors makes files that only their owner reads
            shutil.copymode(files[-1], file)
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())
    _move_folder(draft, destination)


def _with_config_last(folder: Path) -> list[Path]:
    return sorted(folder.iterdir(), key=lambda file: file.name == "config.json")


def _move_folder(draft: Path, destination: Path) -> None:
    files = _with_config_last(draft)
    for file in files:
        if (taken := destination / file.name).exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(taken))
    if destination.is_dir():
        for file in files:
            file.rename(destination / file.name)
    else:
        draft.rename(destination)


def _same_file(*files: StrPath | int) -> bool:
    """Whether two names or file descriptors are one regular file."""
    try:
        first, second = map(os.stat, files)
    except OSError:
        return False
    return stat.S_ISREG(first.st_mode) and os.path.samestat(first, second)
