"""Reads a test set, whose sources may each have several references."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from datasets import Dataset

from seqloom.common.errors import InputError, Option
from seqloom.corpus.arrow_ops import as_dataset, as_table, contexts_of, lines_of
from seqloom.corpus.audit.misalignment import describe_misalignments
from seqloom.corpus.audit.report import alignment_by_line, corpus_name
from seqloom.corpus.audit.unequal_files import read_or_locate_misalignment
from seqloom.corpus.columns import Column
from seqloom.corpus.direction import Direction, direction_of_files, direction_of_titles
from seqloom.corpus.formats.registry import Corpus, is_delimited
from seqloom.corpus.read import check_column_choice
from seqloom.corpus.skipped import Line, list_lines

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class References:
    name: str
    lines: list[Any]  # numbers or, in a corpus of several files, `Place`s
    sources: list[str]
    texts: list[tuple[str, ...]]  # each source's references
    contexts: list[str]  # such as a msgctxt, which chooses among a memory's entries
    direction: Direction  # as far as the titles or the file endings show it


def read_references(
    files: Sequence[Corpus],
    source: Column | None,
    targets: Sequence[Column | None],
    **reading: Any,
) -> References:
    """Read one table with the columns `targets`, or a file of sources and files of references."""
    targets = targets or [None]
    check_column_choice((source, *targets), files)
    # The sacrebleu command counts a pair with an empty side. Do the same in the formats it reads.
    as_sacrebleu = len(files) > 1 or is_delimited(files[0])
    reading |= {"source": source, "role": "test", "keep_one_sided": as_sacrebleu}
    corpora = [[files[0], file] for file in files[1:]] or [list(files)]
    (corpus, target), *others = [(corpus, target) for corpus in corpora for target in targets]
    titles: list[str] = []
    pairs = _read(corpus, target=target, titles=titles, all_contexts=True, **reading)
    lines, sources, columns = lines_of(pairs), pairs["source"][:], [pairs["target"][:]]
    for side, texts in (("sources", sources), ("references", columns[0])):
        _report_missing(corpus_name(corpus), side, lines, texts)
    for corpus, target in others:
        # The first reading decides which rows count, and has reported those left out.
        other = _read(corpus, target=target, left_out={}, **reading)
        name = corpus_name(corpus[-1:]) + ("" if target is None else f", column {target}")
        columns.append(_joined(lines, sources, other, name))
    direction = direction_of_titles(titles) if len(files) == 1 else direction_of_files(files[:2])
    references, contexts = list(zip(*columns, strict=True)), contexts_of(pairs)
    return References(corpus_name(files[:1]), lines, sources, references, contexts, direction)


def _read(files: Sequence[Corpus], **reading: Any) -> Dataset:
    pairs = _without_alike_forms(as_dataset(read_or_locate_misalignment(files, **reading)))
    if found := alignment_by_line(pairs).slips:
        logger.warning(
            "%s: %s That lowers the scores.", corpus_name(files), describe_misalignments(found)
        )
    return pairs


def _without_alike_forms(pairs: Dataset) -> Dataset:
    """Plural forms that are spelt alike differ only in their contexts, and are scored once."""
    if "context" not in pairs.column_names:
        return pairs
    first: dict[object, int] = {}
    for row, key in enumerate(
        zip(lines_of(pairs), pairs["source"][:], pairs["target"][:], strict=True)
    ):
        first.setdefault(key, row)
    return as_dataset(as_table(pairs).take(list(first.values())))


def _joined(lines: list[Line], sources: list[str], other: Dataset, name: str) -> list[str]:
    """Match further references by line number, since each reading may leave out other rows."""
    source_at, text_at = (
        dict(zip(lines_of(other), other[side][:], strict=True)) for side in ("source", "target")
    )
    if any(source_at.get(line, text) != text for line, text in zip(lines, sources, strict=True)):
        raise InputError(
            "%s: it is unclear which column is the source. Name it with %s.", name, Option("source")
        )
    texts = [text_at.get(line, "") for line in lines]
    _report_missing(name, "references", lines, texts)
    return texts


def check_unicode_form(test: References, translations: Sequence[str]) -> None:
    """Warn if words that look the same don't match, because their accents are written otherwise."""

    def words(text: str) -> set[str]:
        return {word for word in text.split() if not word.isascii()}

    def matches(first: set[str], second: set[str]) -> int:
        return len({normalize("NFC", w) for w in first} & {normalize("NFC", w) for w in second})

    lines = [
        line
        for line, text, references in zip(test.lines, translations, test.texts, strict=True)
        for ours, theirs in [(words(text), words(" ".join(references)))]
        if matches(ours, theirs) > len(ours & theirs)
    ]
    if lines:
        logger.warning(
            "%s: in %d pairs, the reference and the translation write accents in different Unicode "
            "forms (%s). That lowers the scores. Normalise the references and the corpus to NFC.",
            *(test.name, len(lines), list_lines(lines)),
        )


def _report_missing(name: str, side: str, lines: list[Line], texts: list[str]) -> None:
    if missing := [line for line, text in zip(lines, texts, strict=True) if not text.strip()]:
        logger.warning(
            "%s: %d of the %s are missing, and count as empty (%s). That can lower the scores.",
            *(name, len(missing), side, list_lines(missing)),
        )
