"""`seqloom translate`"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, overload

from seqloom.common.atomic import check_output, whole_file
from seqloom.common.errors import InputError, Option
from seqloom.common.files import suffix_of
from seqloom.common.languages import is_tag
from seqloom.common.search_options import search_options
from seqloom.common.text_files import StrPath
from seqloom.corpus.columns import Column
from seqloom.corpus.direction import language_or_name
from seqloom.corpus.formats.registry import TABLE_SUFFIXES, Corpus, catalogue_reader
from seqloom.corpus.glossary_file import Terms, read_glossary
from seqloom.documents.base import Document, Options
from seqloom.documents.registry import Reading, name_of
from seqloom.memory.read import read_memory
from seqloom.modeling.text.glossary import Patterns
from seqloom.modeling.text.results import Translation
from seqloom.translator import Translator

from .document_files import DocumentTranslator
from .document_folders import Folder
from .plain_lines import Candidate as Candidate
from .plain_lines import Texts, candidates, stream_lines
from .report import check_apart

logger = logging.getLogger(__name__)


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
    join_lines: bool = False,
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
    source_language: str | None = None,
    target_language: str | None = None,
    beams: int | None = None,
    engine: str = "auto",
    show_engine: bool = False,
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
        input: A file with one text or paragraph a line, a document, a folder of these, or "-"
            for standard input. A document's texts are its paragraphs, messages or cues.
        output: A file to write to as well, in UTF-8. It appears whole or not at all. For a
            folder, a new or empty folder.
        format: Of `input`, such as "text", "html", "docx" or "po". By default its name tells.
            Of a folder, only the files in this format are translated.
        encoding: Of `input` and `glossary`, if they are not UTF-8.
        join_lines: In plain text, join the lines of each paragraph, and wrap its translation.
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
        retranslate_fuzzy: In a catalogue or XLIFF, translate fuzzy messages and drafts again.
        source_language: A code or a name, for a model of many languages.
        target_language: The same, and for documents that record their language.
            By default the model's own.
        beams: The width of the search; 1 is greedy. By default the model's own, or `n_best`.
        engine: "torch", "ctranslate2", or "auto" for the faster one that can run the model.
        show_engine: Log which one it is, and why.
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
    files |= {"join_lines": join_lines}
    reading |= {"retranslate_fuzzy": retranslate_fuzzy}
    search |= {"source_language": source_language, "target_language": target_language}
    search |= {"precision": precision, "device": device, "n_best": n_best, "seed": seed}
    search |= {"engine": engine, "show_engine": show_engine}
    found = stream_translations(model, texts, **files | reading | search)
    if n_best is None:
        return [result.text for result in found]
    return [candidates(result) for result in found]


def stream_translations(
    model: StrPath,
    texts: Texts = None,
    *,
    input: StrPath | None = None,
    output: StrPath | None = None,
    format: str | None = None,
    encoding: str | None = None,
    join_lines: bool = False,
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
    source_language: str | None = None,
    target_language: str | None = None,
    engine: str = "auto",
    show_engine: bool = False,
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
        if written is not None:
            _check_overwrites_nothing(written, option, model, input, glossary, memory)
    if report is not None:
        check_apart(report, output)
    is_folder = input not in (None, "-") and Path(str(input)).is_dir()
    reading = Reading(format, encoding, join_lines)
    kind = None if is_folder else reading.format_of(input)
    if n_best is not None and (kind or is_folder):
        raise InputError(
            "%s has room for one translation of each text. Leave out %s.",
            *(name_of(input), Option("n_best")),
        )
    folder = Folder(Path(str(input)), output, reading) if is_folder else None
    kinds = folder.formats.values() if folder else [kind] if kind else []
    _check_draft_options(kinds, input, mark_all=mark_all, retranslate_fuzzy=retranslate_fuzzy)

    terms = read_glossary(glossary, encoding, glossary_source, glossary_target, glossary_subset)
    approved = read_memory(memory, memory_source, memory_target)
    translator = Translator(
        model,
        memory=approved,
        glossary=terms,
        keep=keep,
        split_sentences=split_sentences,
        normalize=normalize,
        engine=engine,
        precision=precision,
        device=device,
    )
    if show_engine:
        logger.info("%s runs on %s", model, translator.engine)
    languages = {"source_language": source_language, "target_language": target_language}
    translator.validate([], **languages)
    if memory is None and translator.reads_matches:
        logger.info("%s was trained to read a memory. Give one with %s.", model, Option("memory"))
    language = _language_to_record(translator, languages, approved.language)
    options = Options(language, mark_all, retranslate_fuzzy)
    if kinds and not translator.has_many_languages:  # it only says what the document records
        languages["target_language"] = None
    search |= {**languages, "seed": seed}
    with nullcontext() if report is None else whole_file(report, "report") as report_file:
        documents = DocumentTranslator(translator, approved, search, report_file)
        if folder:
            yield from folder.translate(documents, options)
        elif kind and input is not None:
            document = reading.open(input, kind, options)
            yield from documents.translate(document, name_of(input), output)
        else:
            search |= {"n_best": n_best, "confidence": report is not None}
            yield from stream_lines(translator, texts, input, encoding, output, report_file, search)


def _language_to_record(
    translator: Translator, languages: dict[str, str | None], of_memory: str | None
) -> str | None:
    """The user's own tag comes first, since it may add a region to the model's language."""
    asked = languages["target_language"]
    known = (asked and language_or_name(asked), translator.output_language(**languages), of_memory)
    return next((language for language in known if language and is_tag(language)), None)


def _check_overwrites_nothing(
    written: StrPath,
    option: str,
    model: StrPath,
    input: StrPath | None,
    glossary: Terms | None,
    memory: Corpus | None,
) -> None:
    for read in (input, None if isinstance(glossary, Mapping) else glossary):
        check_output(written, model, read, option)
    path = Path(written)
    memory_file = Path(memory) if isinstance(memory, str | PathLike) else None
    if memory_file and memory_file.is_file() and path.is_file() and path.samefile(memory_file):
        raise InputError("%s is the memory too. Choose another %s.", written, Option(option))
    is_inside = memory_file and path.resolve().parent.is_relative_to(memory_file.resolve())
    if is_inside and option == "output" and path.is_file() and _may_hold_pairs(path):
        raise InputError(
            "%s is a part of the memory. Choose another %s, or remove that file first.",
            *(written, Option(option)),
        )
    folder = Path(input).resolve() if input is not None and Path(input).is_dir() else None
    if folder and written != "-" and path.resolve().is_relative_to(folder):
        raise InputError("%s is in the input folder. Choose another %s.", written, Option(option))


def _may_hold_pairs(file: Path) -> bool:
    return bool(catalogue_reader(file)) or suffix_of(file) in TABLE_SUFFIXES - {".json", ".xml"}


def _check_draft_options(
    formats: Iterable[type[Document]], input: StrPath | None, **options: bool
) -> None:
    given = [Option(name) for name, is_on in options.items() if is_on]
    if given and not any(format.marks_drafts for format in formats):
        raise InputError(
            "%s is for gettext catalogues and XLIFF, and %s is neither.", given[0], name_of(input)
        )
