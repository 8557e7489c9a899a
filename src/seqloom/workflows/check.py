"""`seqloom check`: audits a corpus. To start fast, it imports neither torch nor datasets."""

from collections.abc import Iterator, Sequence
from typing import Any

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.corpus.arrow_ops import texts_of
from seqloom.corpus.audit.read import read_audited
from seqloom.corpus.audit.report import Audit
from seqloom.corpus.audit.unequal_files import read_or_locate_misalignment
from seqloom.corpus.by_direction import Columns, column_pairs
from seqloom.corpus.digests import iter_texts
from seqloom.corpus.formats.registry import Additions, Corpus, added_corpora, corpus_files
from seqloom.corpus.read import check_column_choice


def check(
    file: Corpus,
    target_file: StrPath | None = None,
    *,
    add: Additions = (),
    valid: Corpus | Sequence[StrPath] | None = None,
    source: Columns = None,
    target: Columns = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
) -> Audit:
    """Read pairs as `train` does, and audit them. `str()` of the result is the summary.

    Args:
        file: Pairs in any form that `read_pairs` takes or, with `target_file`, the sources.
        target_file: The targets, line for line.
        add: Further corpora, each like `file` or a (source file, target file).
        valid: Validation pairs, as one file or two, to audit and compare with the training pairs.
        source: A table's source column: a name, a language code or a number from 1.
        target: Its target column, or the language to read from catalogues. With a list of
            targets or of sources, each direction is audited.
        encoding: Of text files; by default UTF-8.
        subset: A dataset's configuration, or a workbook's sheet.
        split: The split of `file`, if that is a dataset.
    """
    files, valid_files = corpus_files([file, target_file]), corpus_files(valid)
    if len(valid_files) > 2:
        raise InputError(
            "%s takes one file of pairs, or a source file and a target file.", Option("valid")
        )
    added = added_corpora(add)
    check_column_choice((source, target), files, valid_files, *added)
    reading: Any = {"encoding": encoding, "subset": subset, "split": split}
    return read_audited(files, valid_files, added, source=source, target=target, **reading).audit


def stream_pairs(
    file: StrPath, target_file: StrPath | None = None, **reading: Any
) -> Iterator[dict[str, str]]:
    """Yield each pair as it was read. `reading` holds the options of `check`."""
    if "valid" in reading:
        raise InputError(
            "%s prints one corpus. Leave out %s, or give that corpus as the only one.",
            *(Option("dump"), Option("valid")),
        )
    columns, *others = column_pairs(reading.get("source"), reading.get("target"))
    if others:
        raise InputError(
            "%s prints one direction. Give one %s and one %s.",
            *map(Option, ("dump", "source", "target")),
        )
    reading["source"], reading["target"] = columns
    files = corpus_files([file, target_file])
    added = added_corpora(reading.get("add"))
    check_column_choice(columns, files, *added)
    pairs = read_or_locate_misalignment(files, **reading)
    sources, targets = (iter_texts(texts_of(pairs, side)) for side in ("source", "target"))
    for source, target in zip(sources, targets, strict=True):
        yield {"source": source, "target": target}
