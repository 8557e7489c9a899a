"""`seqloom translate`"""

import logging
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TextIO, overload

from seqloom.common.atomic import check_output, whole_file
from seqloom.common.errors import InputError, Option
from seqloom.common.languages import language_tag
from seqloom.common.text_files import StrPath, decode_windows, read_windows
from seqloom.corpus.columns import Column
from seqloom.corpus.formats.registry import Corpus
from seqloom.corpus.glossary_file import Terms, read_glossary
from seqloom.corpus.skipped import list_lines
from seqloom.documents.base import Options, Place, Text
from seqloom.documents.registry import open_document
from seqloom.modeling.text.glossary import Patterns
from seqloom.modeling.text.results import Translation
from seqloom.translator import Translator, search_options

from .numbered_lines import errors_by_line, log_warnings, progress_bar, translate_lines
from .report import check_apart, write_report

logger = logging.getLogger(__name__)

Texts = str | Iterable[str] | None
Windows = Iterable[tuple[list[str], Sequence[int]]]  # some texts, and their lines' numbers


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float


@overload
def translate(
    model: StrPath, texts: Texts = None, *, n_best: int, **options: Any
) -> list[list[Candidate]]: ...
@overload
def translate(model: StrPath, texts: Texts = None, **options: Any) -> list[str]: ...
def translate(  # type: ignore[misc]
    model: StrPath,
    texts: Texts = None,
    *,
    input: StrPath | None = None,
    output: StrPath | None = None,
    format: str | None = None,
    encoding: str | None = None,
    split_sentences: bool | None = None,
    memory: Corpus | None = None,
    memory_source: Column | None = None,
    memory_target: Column | None = None,
    glossary: Terms | None = None,
    glossary_source: Column | None = None,
    glossary_target: Column | None = None,
    glossary_subset: str | None = None,
    keep: Patterns | None = None,
    normalize: bool | None = None,
    report: StrPath | None = None,
    mark_all: bool = False,
    retranslate_fuzzy: bool = False,
    target_language: str | None = None,
    beams: int | None = None,
    precision: str = "auto",
    device: str | None = None,
    n_best: int | None = None,
    sample: bool = False,
    temperature: float | None = None,
    top_p: float | None = None,
    seed: int | None = None,
) -> list[str] | list[list[Candidate]]:
    """Translate `texts` or the file `input`, and return one result for each text or line.

    Args:
        model: A model's folder or Hub id.
        texts: The texts. A single string counts as one.
        input: A file with one text or paragraph a line, or "-" for standard input. Of subtitles
            and gettext catalogues, the cues and the untranslated messages are the texts.
        output: A file to write to as well, in UTF-8. It appears whole or not at all.
        format: Of `input`: "text", "srt" or "po". By default its name tells.
        encoding: Of `input` and `glossary`, if they are not UTF-8.
        split_sentences: Translate sentence by sentence, or not. By default the model says.
        memory: Approved translations, as any corpus that `read_pairs` reads.
        memory_source: The memory's column or language of sources, if the choice would be a guess.
        memory_target: Its column or language of translations.
        glossary: Terms and what they must become, as a dict or a file of pairs.
        glossary_source: The glossary's column of terms: a name, a language code or a number.
        glossary_target: Its column of translations.
        glossary_subset: Its sheet, if it is a workbook.
        keep: Regular expressions for text that must stay as it is.
        normalize: Apply the text rules for case, names and so on. By default the model says.
        report: A file for each text's confidence, warnings, origin and match, as JSON Lines.
        mark_all: In a catalogue, mark all of the model's translations as fuzzy, doubtful or not.
        retranslate_fuzzy: In a catalogue, translate the messages that are marked fuzzy again.
        target_language: A code or a name, for a model of many languages and for documents that
            record their language. By default the model's own.
        beams: The width of the search; 1 is greedy. By default 5, or `n_best` if that is more.
        precision: "fp32", "bf16", "int8", or "auto" for the fastest that keeps the quality.
        device: Such as "cpu", "cuda:1" or "mps". By default a GPU other than Apple's, or the CPU.
        n_best: A result is then a list of this many candidates, each with a `text` and a `score`,
            the best first. Otherwise it is a string.
        sample: Draw each token by its probability, in place of searching.
        temperature: For `sample`. Below 1 the likely tokens gain; the default is 1.
        top_p: For `sample`. Draw among the likeliest tokens that have this probability together.
        seed: For `sample`, to repeat a run.
    """
    search: Any = {"beams": beams, "sample": sample, "temperature": temperature, "top_p": top_p}
    files: Any = {"input": input, "output": output, "format": format, "encoding": encoding}
    reading: Any = {"split_sentences": split_sentences, "glossary": glossary}
    reading |= {"glossary_source": glossary_source, "glossary_target": glossary_target}
    reading |= {"glossary_subset": glossary_subset}
    reading |= {"memory": memory, "memory_source": memory_source, "memory_target": memory_target}
    reading |= {"keep": keep, "normalize": normalize, "report": report, "mark_all": mark_all}
    reading |= {"retranslate_fuzzy": retranslate_fuzzy, "target_language": target_language}
    search |= {"precision": precision, "device": device, "n_best": n_best, "seed": seed}
    found = stream_translations(model, texts, **files | reading | search)
    if n_best is None:
        return [result.text for result in found]
    return [_candidates(result) for result in found]


def stream_translations(
    model: StrPath,
    texts: Texts = None,
    *,
    input: StrPath | None = None,
    output: StrPath | None = None,
    format: str | None = None,
    encoding: str | None = None,
    split_sentences: bool | None = None,
    memory: Corpus | None = None,
    memory_source: Column | None = None,
    memory_target: Column | None = None,
    glossary: Terms | None = None,
    glossary_source: Column | None = None,
    glossary_target: Column | None = None,
    glossary_subset: str | None = None,
    keep: Patterns | None = None,
    normalize: bool | None = None,
    report: StrPath | None = None,
    mark_all: bool = False,
    retranslate_fuzzy: bool = False,
    target_language: str | None = None,
    precision: str = "auto",
    device: str | None = None,
    n_best: int | None = None,
    seed: int | None = None,
    **search: Any,
) -> Iterator[Translation]:
    """Translate as many lines at a time as have arrived. Each is written, then yielded."""
    search_options(n_best=n_best, seed=seed, **search)  # a mistake is refused before any work
    if (texts is None) == (input is None):
        raise InputError("Give either texts or an input file.")
    for option, written in (("output", output), ("report", report)):
        for read in (input, None if isinstance(glossary, Mapping) else glossary):
            if written is not None:
                check_output(written, model, read, option)
        if written is not None and isinstance(memory, str | PathLike):
            _check_spares_memory(written, memory, option)
    if report is not None:
        check_apart(report, output)
    name = "texts" if input is None else "standard input" if input == "-" else str(input)
    translator = Translator(
        model,
        memory=memory,
        memory_source=memory_source,
        memory_target=memory_target,
        glossary=read_glossary(
            glossary, encoding, glossary_source, glossary_target, glossary_subset
        ),
        keep=keep,
        split_sentences=split_sentences,
        normalize=normalize,
        precision=precision,
        device=device,
    )
    language = language_tag(target_language, "target_language") if target_language else None
    options = Options(language or translator._target_language, mark_all, retranslate_fuzzy)
    document = open_document(input, name, format, encoding, options)
    if document is not None and n_best is not None:
        raise InputError(
            "%s has room for one translation of each text. Leave out %s.", name, Option("n_best")
        )
    marks_drafts = document is not None and document.marks_drafts
    for option in ("mark_all", "retranslate_fuzzy"):
        if getattr(options, option) and not marks_drafts:
            raise InputError("%s is for gettext catalogues, and %s is none.", Option(option), name)
    search |= {"confidence": marks_drafts or report is not None, "target_language": language}
    windows: Windows
    total: int | None
    if document is not None:
        windows, total = [], len(document.texts)
    else:
        windows, total = _lines(texts, input, name, encoding, translator)
    with (
        nullcontext() if output is None else whole_file(output) as file,
        nullcontext() if report is None else whole_file(report, "report") as report_file,
        progress_bar(total) as bar,
    ):
        if document is not None:
            places = [text.place for text in document.texts]
            with errors_by_line(name, places, document.unit):
                found = translator.translate(
                    [text.source for text in document.texts],
                    contexts=[text.context for text in document.texts],
                    on_done=bar.update,
                    seed=seed,
                    **search,
                )
            found = document.checked(found)
            log_warnings(found, name, places, document.unit)
            if report_file is not None:
                write_report(report_file, document.texts, found, document.unit)
            if file is not None:
                file.buffer.write(document.rewritten(found))
            yield from found
        for window, lines in windows:
            if seed is not None and lines:  # so that no two windows draw alike
                search["seed"] = zlib.crc32(f"{seed} {lines[0]}".encode())
            found = translate_lines(translator, window, name, lines, bar, n_best=n_best, **search)
            if report_file is not None:
                write_report(report_file, [*map(Text, window, map(Place, lines))], found)
            if file is not None:
                _write(file, found, name, lines, scored=n_best is not None)
            yield from found


def _check_spares_memory(written: StrPath, memory: StrPath, option: str) -> None:
    if Path(written).is_file() and Path(memory).is_file() and Path(written).samefile(memory):
        raise InputError("%s is the memory too. Choose another %s.", written, Option(option))


def _lines(
    texts: Texts, input: StrPath | None, name: str, encoding: str | None, translator: Translator
) -> tuple[Windows, int | None]:
    """Return the lines in windows, and their number if it can be known."""
    if texts is not None:
        lines = [texts] if isinstance(texts, str) else list(texts)
        return _numbered([lines]), len(lines)
    if input == "-":
        return _numbered(decode_windows(sys.stdin.buffer, name, encoding)), None
    total = None
    # A file is read twice, so that a bad line is refused before the work. /dev/stdin is no file.
    if Path(name).is_file() and not name.startswith("/dev/"):
        total = 0
        for window, numbers in _numbered(read_windows(name, encoding)):
            with errors_by_line(name, numbers):
                translator.validate(window)
            total += len(window)
    return _numbered(read_windows(name, encoding)), total


def _numbered(windows: Iterable[list[str]]) -> Windows:
    first = 1
    for window in windows:
        yield window, range(first, first + len(window))
        first += len(window)


def _candidates(result: Translation) -> list[Candidate]:
    return [Candidate(each.text, each.score or 0.0) for each in (result, *result.alternatives)]


def _write(
    file: TextIO, found: list[Translation], name: str, lines: Sequence[int], scored: bool
) -> None:
    with_tabs = set()
    for line, result in zip(lines, found, strict=True):
        for each in _candidates(result):
            text = each.text.replace("\r\n", " ").replace("\n", " ")
            if scored and "\t" in text:
                with_tabs.add(line)
                text = text.replace("\t", " ")
            file.write(f"{line}\t{each.score:.4f}\t{text}\n" if scored else f"{text}\n")
    file.flush()
    if with_tabs:
        logger.warning(
            "%s: tabs separate the columns of %s, so those in a text are written as spaces (%s).",
            *(name, Option("n_best"), list_lines(sorted(with_tabs))),
        )
