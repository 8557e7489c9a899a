"""`seqloom check`. It answers in seconds, so nothing here imports torch or transformers."""

from collections.abc import Iterator, Sequence
from typing import Any

from seqloom.common.errors import InputError
from seqloom.common.text_files import StrPath
from seqloom.corpus.audit.report import Audit, read_audited
from seqloom.corpus.audit.unequal_files import read_or_locate_misalignment
from seqloom.corpus.columns import Column
from seqloom.corpus.digests import each
from seqloom.corpus.formats.registry import Corpus, corpus_files
from seqloom.corpus.read import check_column_choice


def check(
    file: Corpus,
    target_file: StrPath | None = None,
    *,
    valid: Corpus | Sequence[StrPath] | None = None,
    source: Column | None = None,
    target: Column | None = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
) -> Audit:
    """Read pairs as `train` does, and audit them. `str()` of the result is the summary.

    Args:
        file: Pairs in any form that `read_pairs` takes or, with `target_file`, the sources.
        target_file: The targets, line for line.
        valid: Validation pairs, as one file or two, to audit too and to compare with the others.
        source: A table's source column: a name, a language code or a number from 1.
        target: Its target column.
        encoding: Of text files; by default UTF-8.
        subset: A dataset's configuration, or a workbook's sheet.
        split: The split of `file`, if that is a dataset.
    """
    files, valid_files = corpus_files([file, target_file]), corpus_files(valid)
    if len(valid_files) > 2:
        raise InputError("--valid takes one file of pairs, or a source file and a target file.")
    check_column_choice((source, target), files, valid_files)
    reading = {"encoding": encoding, "subset": subset, "split": split}
    return read_audited(files, valid_files, source=source, target=target, **reading)[2]


def stream_pairs(
    file: StrPath, target_file: StrPath | None = None, **reading: Any
) -> Iterator[dict[str, str]]:
    if "valid" in reading:
        raise InputError("--dump prints one corpus. Leave out --valid, or give that one as FILE.")
    files = corpus_files([file, target_file])
    check_column_choice((reading.get("source"), reading.get("target")), files)
    pairs = read_or_locate_misalignment(files, **reading)
    for source, target in zip(each(pairs["source"]), each(pairs["target"]), strict=True):
        yield {"source": source, "target": target}
