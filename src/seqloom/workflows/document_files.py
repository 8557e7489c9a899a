"""Translates a document, or a folder of them, into files of the same format."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from seqloom.common.atomic import whole_file
from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.documents.base import Document, Options, Text
from seqloom.documents.markup.docx import WordDocument
from seqloom.documents.registry import Reading
from seqloom.memory.memory import Memory
from seqloom.modeling.text.results import Translation
from seqloom.translator import Translator

from .numbered_lines import errors_by_line, log_warnings, progress_bar
from .report import write_report

logger = logging.getLogger(__name__)

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class DocumentTranslator:
    translator: Translator
    memory: Memory
    search: dict[str, Any]  # for `Translator.translate`
    report: TextIO | None

    def translate(
        self, document: Document, name: str, output: StrPath | None, in_folder: str | None = None
    ) -> list[Translation]:
        """`in_folder` names the file in the report."""
        with nullcontext() if output is None else whole_file(output) as file:
            if isinstance(document, WordDocument) and file is not None and file.isatty():
                raise InputError("A Word document can't be printed. Give %s.", Option("output"))
            translate = partial(self._translate_texts, document, name)
            results = document.checked(document.translated(translate, self._is_approved))
            log_warnings(results, name, [text.place for text in document.texts], document.unit)
            if self.report is not None:
                write_report(self.report, document.texts, results, document.unit, in_folder)
            if file is not None:
                _write(file, document.rewritten(results))
        return document.returned(results)

    def _translate_texts(
        self, document: Document, name: str, texts: Sequence[Text]
    ) -> list[Translation]:
        places = [text.place for text in texts]
        with progress_bar(len(texts)) as bar, errors_by_line(name, places, document.unit):
            return self.translator.translate(
                [text.source for text in texts],
                contexts=[text.context for text in texts],
                confidence=document.marks_drafts or self.report is not None,
                on_done=bar.update,
                **self.search,
            )

    def _is_approved(self, text: Text) -> bool:
        return self.memory.approved(text.source, text.context or "") is not None


def _write(file: TextIO, data: bytes) -> None:
    if hasattr(file, "buffer"):
        file.buffer.write(data)
    else:  # standard output in a notebook
        file.write(data.decode())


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
        for file, document in documents.items():
            name = str(self._path / file)
            yield from translator.translate(document, name, self._target(file), file.as_posix())
        others = [file for file in self._files if file not in documents]
        for file in others:
            if target := self._target(file):
                _copy(self._path / file, target)
        self._log(others, "copied without translation" if self._output else "not translated")
        self._log(self._left_out, "left out, as hidden or no ordinary file")

    def _target(self, file: Path) -> Path | None:
        if self._output is None:
            return None
        try:
            (self._output / file).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                "Can't write %s: %s. Choose another %s.",
                *(self._output / file, error.strerror, Option("output")),
            ) from error
        return self._output / file

    def _log(self, files: list[Path], outcome: str) -> None:
        if files:
            names = [*map(str, files[:_NAMES_SHOWN]), *["..."] * (len(files) > _NAMES_SHOWN)]
            logger.warning("%s: %d %s (%s).", self._path, len(files), outcome, ", ".join(names))


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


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
