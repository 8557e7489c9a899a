"""Translates a document into a file of the same format."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TextIO

from seqloom.common.atomic import whole_file
from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.documents.base import Document, Text
from seqloom.documents.counts import with_numbers_for_counts
from seqloom.memory.memory import Memory
from seqloom.modeling.text.results import Translation
from seqloom.translator import Translator

from .numbered_lines import errors_by_line, log_warnings, progress_bar
from .report import write_report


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
            if document.is_archive and file is not None and file.isatty():
                raise InputError("A Word document can't be printed. Give %s.", Option("output"))
            by_model = partial(self._translate_texts, document, name)
            translate = partial(with_numbers_for_counts, by_model)
            results = document.translated(translate, self._is_approved)
            results = document.checked(list(map(self._with_doubt, document.texts, results)))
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

    def _with_doubt(self, text: Text, result: Translation) -> Translation:
        """An approved translation is doubtful if it may be that of another plural form."""
        is_open = text.needs_context and result.origin == "memory"
        if is_open and not self.memory.has_context(text.source, text.context or ""):
            return replace(result, doubtful=True)
        return result

    def _is_approved(self, text: Text) -> bool:
        return self.memory.approved(text.source, text.context or "") is not None


def _write(file: TextIO, data: bytes) -> None:
    if hasattr(file, "buffer"):
        file.buffer.write(data)
    else:  # standard output in a notebook
        file.write(data.decode())
