"""Translates a folder of documents into a new folder."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from seqloom.common.atomic import whole_folder
from seqloom.common.drafts import SUFFIX
from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.documents.base import Options
from seqloom.documents.registry import Reading
from seqloom.modeling.text.results import Translation

from .document_files import DocumentTranslator

logger = logging.getLogger(__name__)

_NAMES_SHOWN = 5


class Folder:
    """A folder's documents are translated. Its other files are copied, since pages link to them."""

    def __init__(self, path: Path, output: StrPath | None, reading: Reading) -> None:
        self._path, self._reading = path, reading
        self._output = None if output is None else Path(output)
        if output == "-":
            raise InputError("%s is a folder. Give a new folder as %s.", path, Option("output"))
        if self._output and self._output.exists() and not _is_empty_folder(self._output):
            raise InputError(
                "%s exists, and nothing is overwritten. Give a new or empty folder as %s.",
                *(output, Option("output")),
            )
        self._files, self._left_out = _contents(path)
        formats = {file: reading.format_in_folder(path / file) for file in self._files}
        self.formats = {file: format for file, format in formats.items() if format}
        if not self.formats:
            what = f"file in the format {reading.format}" if reading.format else "document"
            raise InputError(f"{path} has no {what} and nothing to translate. Name a file in it.")

    def translate(self, translator: DocumentTranslator, options: Options) -> Iterator[Translation]:
        """All documents are read first, so that a malformed one is refused before any work."""
        documents = {
            file: self._reading.open(self._path / file, format, options)
            for file, format in self.formats.items()
        }
        others = [file for file in self._files if file not in documents]
        with whole_folder(self._output, is_model=False) if self._output else nullcontext() as draft:
            if draft:
                for file in others:
                    _copy(self._path / file, _with_parents(draft / file))
            for file, document in documents.items():
                name, target = str(self._path / file), draft and _with_parents(draft / file)
                yield from translator.translate(document, name, target, file.as_posix())
        self._log(others, "copied without translation" if self._output else "not translated")
        self._log(self._left_out, "left out, as hidden or no ordinary file")

    def _log(self, files: list[Path], outcome: str) -> None:
        if files:
            names = [*map(str, files[:_NAMES_SHOWN]), *["..."] * (len(files) > _NAMES_SHOWN)]
            logger.warning("%s: %d %s (%s).", self._path, len(files), outcome, ", ".join(names))


def _is_empty_folder(path: Path) -> bool:
    """What a killed run left doesn't count."""
    return path.is_dir() and all(file.suffix == SUFFIX for file in _listed(path))


def _with_parents(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def _copy(source: Path, target: Path) -> None:
    try:
        shutil.copy(source, target)
    except OSError as error:
        raise InputError(f"Can't copy {source}: {error.strerror}. Check both folders.") from error


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the files at any depth, and what is left out. Links to folders aren't followed."""
    files: list[Path] = []
    left_out: list[Path] = []
    waiting = [folder]
    while waiting:
        for path in _listed(waiting.pop()):
            is_hidden = path.name.startswith((".", "~$"))  # Word hides its lock files
            if path.is_dir() and not (is_hidden or path.is_symlink()):
                waiting.append(path)
            else:
                found = files if path.is_file() and not is_hidden else left_out
                found.append(path.relative_to(folder))
    return sorted(files), sorted(left_out)


def _listed(folder: Path) -> list[Path]:
    try:
        return [*folder.iterdir()]
    except OSError as error:
        raise InputError(f"Can't read {folder}: {error.strerror}. Check the path.") from error
