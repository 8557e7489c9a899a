"""Translates uploaded documents, and texts in HTML."""

import asyncio
from collections.abc import Coroutine, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from seqloom.common.errors import InputError
from seqloom.documents.base import Options
from seqloom.documents.markup.docx import WordDocument
from seqloom.documents.markup.html_page import HtmlPage
from seqloom.documents.registry import Reading
from seqloom.documents.text_lines import TextLines
from seqloom.documents.unhandled import UNHANDLED
from seqloom.memory.memory import Memory
from seqloom.modeling.text.results import Translation
from seqloom.translator import TextError
from seqloom.workflows.document_files import DocumentTranslator

from .batching import Search
from .errors import Refusal, describe
from .limits import MAX_DOCUMENTS, Capacity, Limits, check_size
from .private_logs import messages_as_notes
from .scheduler import Progress, Scheduler
from .schemas import FileRequest
from .sentences import combined

# The usual ones. `Reading` knows a few more.
EXTENSIONS = "txt docx html md po pot xlf xliff json yaml yml xml srt vtt".split()


@dataclass(frozen=True)
class TranslatedFile:
    name: str
    content: bytes
    texts: int
    doubtful: int  # of the texts
    warnings: list[str]


class Documents:
    def __init__(self, scheduler: Scheduler, limits: Limits) -> None:
        self._scheduler, self._limits = scheduler, limits
        self._capacity = Capacity(MAX_DOCUMENTS, "documents")
        self._threads = ThreadPoolExecutor(MAX_DOCUMENTS, "seqloom-document")

    async def translate(
        self, search: Search, asked: FileRequest, on_progress: Progress | None = None
    ) -> TranslatedFile:
        check_size("The document", asked.file.size or 0, self._limits.upload_bytes, "bytes")
        translator = _QueuedTranslator(self._scheduler, search, self._limits, on_progress)
        with self._capacity.reserve():
            content = await asked.file.read()
            if search.pair.memory is not None:
                await search.pair.memory.refresh()
            try:
                return await translator.loop.run_in_executor(
                    self._threads, _translate_file, translator, asked, content, self._limits
                )
            finally:
                translator.cancel()  # the client may have left

    def close(self) -> None:
        self._threads.shutdown()


class _QueuedTranslator:
    """Stands in for a `Translator` in a document's thread, and hands its texts to the scheduler."""

    def __init__(
        self, scheduler: Scheduler, search: Search, limits: Limits, on_progress: Progress | None
    ) -> None:
        self.pair, self.loop = search.pair, asyncio.get_running_loop()
        self._scheduler, self._search, self._limits = scheduler, search, limits
        self._on_progress, self._is_cancelled = on_progress, False
        self._call: Future[list[Translation]] | None = None

    def translate(
        self, texts: list[str], contexts: list[str | None], **_: Any
    ) -> list[Translation]:
        check_size("The document", sum(map(len, texts)), self._limits.bulk_characters, "characters")
        return self._wait(
            self._scheduler.translate(self._search, texts, contexts, self._on_progress)
        )

    def cancel(self) -> None:
        self._is_cancelled = True
        if self._call is not None:
            self._call.cancel()

    def _wait(self, work: Coroutine[Any, Any, list[Translation]]) -> list[Translation]:
        self._call = asyncio.run_coroutine_threadsafe(work, self.loop)
        if self._is_cancelled:
            self._call.cancel()
            raise CancelledError
        return self._call.result()


def _translate_file(
    translator: Any, asked: FileRequest, content: bytes, limits: Limits
) -> TranslatedFile:
    """The file's name chooses the format and is quoted in messages, but is never part of a path."""
    given = PureWindowsPath(asked.file.filename or "").name  # this knows both kinds of slash
    name, pair = "".join(filter(str.isprintable, given))[-200:] or "document", translator.pair
    language = pair.language_to_record(asked.target)
    options = Options(language, asked.mark_all, asked.retranslate_fuzzy)
    memory = Memory() if pair.memory is None else pair.memory.entries
    with TemporaryDirectory() as folder, messages_as_notes() as notes:
        upload, output = Path(folder, f"upload{_known_suffix(name)}"), Path(folder, "output")
        upload.write_bytes(content)
        try:
            reading = Reading(asked.format, asked.encoding, asked.join_lines)
            format = reading.format_of(upload) or TextLines
            if format is not WordDocument:
                lines = max(content.count(b"\n"), content.count(b"\r"))
                check_size("The document", lines, limits.document_lines, "lines")
            document = reading.open(upload, format, options)
            results = DocumentTranslator(translator, memory, {}, None).translate(
                document, name, output
            )
        except InputError as error:
            kind = type(error) if isinstance(error, Refusal) else Refusal
            raise kind(describe(error).replace(str(upload), name)) from None
        results = [result for result in results if result.text.strip()]
        return TranslatedFile(
            _translated_name(name, language or "translated"),
            output.read_bytes(),
            len(results),
            sum(result.doubtful for result in results),
            [note.replace(str(upload), name) for note in notes],
        )


def _known_suffix(name: str) -> str:
    """The name's extension, if seqloom knows it. Otherwise the content tells the format."""
    extension = PureWindowsPath(name).suffix.lower()[1:]
    if extension == "gz":
        raise Refusal(f"{name} is compressed. Unpack it, and send the file that it holds.")
    if extension not in ("txt", "xml", *UNHANDLED):
        try:
            Reading(extension)
        except InputError:
            return ""
    return f".{extension}"


def _translated_name(name: str, language: str) -> str:
    path = PureWindowsPath(name)
    return f"{path.stem}.{language}{'.po' if path.suffix.lower() == '.pot' else path.suffix}"


async def translate_html(
    scheduler: Scheduler, search: Search, texts: list[str], options: Options
) -> list[Translation]:
    """The passages of all the texts are translated together."""
    pages = await asyncio.to_thread(_parse_html, texts, options)
    owners = [index for index, page in enumerate(pages) for _ in page.texts]
    try:
        found = await scheduler.translate(search, [t.source for page in pages for t in page.texts])
    except TextError as error:
        raise TextError(owners[error.index], error.cause) from None
    return await asyncio.to_thread(_rewrite_html, pages, found)


def _parse_html(texts: list[str], options: Options) -> list[HtmlPage]:
    with messages_as_notes():
        return [HtmlPage(text, f"Text {n}", options) for n, text in enumerate(texts, 1)]


def _rewrite_html(pages: list[HtmlPage], found: list[Translation]) -> list[Translation]:
    def rewritten(page: HtmlPage, parts: Sequence[Translation]) -> Translation:
        ranks = zip(*(part.alternatives for part in parts), strict=False)
        alternatives = tuple(Translation(page.rewritten(rank).decode()) for rank in ranks)
        return combined(page.rewritten(parts).decode(), page.checked(parts), alternatives)

    remaining = iter(found)
    with messages_as_notes():
        return [rewritten(page, list(islice(remaining, len(page.texts)))) for page in pages]
