"""The flags that several commands share."""

import argparse
from typing import Any

DIRECTIONS = "repeat it for more directions"


class _OnOrOff(argparse.BooleanOptionalAction):
    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        before = getattr(namespace, self.dest, None)
        super().__call__(parser, namespace, value, flag)
        if before not in (None, getattr(namespace, self.dest)):
            parser.error(f"{' and '.join(self.option_strings)} don't go together. Give one of them")


def languages(add: Any) -> None:
    for side in ("source", "target"):
        add(f"--{side}-language", metavar="CODE", help="such as de, pt-BR or German")


def model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a folder, or a Hub id: user/name[@revision]"
    )
    summary = "1 is greedy search; default: 5, or 1 for a distilled model"
    parser.add_argument("--beams", metavar="N", type=int, help=summary)
    device(parser)


def device(parser: argparse.ArgumentParser) -> None:
    summary = "cpu, cuda, cuda:1, mps, ...; default: a GPU other than Apple's, or the CPU"
    parser.add_argument("--device", metavar="NAME", help=summary)


def engine(parser: argparse.ArgumentParser) -> None:
    summary = "torch or ctranslate2; default: auto, the faster one that can run the model"
    parser.add_argument("--engine", metavar="NAME", help=summary)
    parser.add_argument("--show-engine", action="store_true", help="say which one runs, and why")
    summary = "fp32, bf16 or int8; default: auto, the fastest that keeps the quality"
    parser.add_argument("--precision", metavar="NAME", help=summary)


def documents(add: Any) -> None:
    split_sentences(add, "translate sentence by sentence; default: as the model records")
    add("--glossary", metavar="FILE", help="a table of terms and the translations they must get")
    add("--glossary-source", metavar="COL", help="its column of terms: a name, language or number")
    add("--glossary-target", metavar="COL", help="its column of translations")
    add("--glossary-subset", metavar="NAME", help="its sheet, if it is a workbook")
    add("--keep", metavar="PATTERN", action="append", help="a regular expression for text to keep")
    normalize(add, "apply the rules for case, names and so on; default: as the model records")


def memory(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("a translation memory").add_argument
    add("--memory", metavar="FILE", help="approved translations: a corpus of any kind")
    memory_columns(add)


def memory_columns(add: Any) -> None:
    add("--memory-source", metavar="COL", help="its sources: a column's name, language or number")
    add("--memory-target", metavar="COL", help="its translations, if it has several languages")


def normalize(add: Any, summary: str) -> None:
    add("--normalize", action=_OnOrOff, help=summary)


def split_sentences(add: Any, summary: str) -> None:
    add("--split-sentences", action=_OnOrOff, help=summary)


def encoding(add: Any) -> None:
    add("--encoding", metavar="NAME", help="of the files, such as cp1252 or gbk; default: UTF-8")


def further_corpora(parser: argparse.ArgumentParser) -> None:
    surplus_files(parser)
    summary = "a further corpus: FILE [TARGET_FILE]; may be repeated"
    parser.add_argument("--add", metavar="FILE", nargs="+", action="append", help=summary)


def surplus_files(parser: argparse.ArgumentParser) -> None:
    """Takes the rest of a shell's `*.po`, so that the error can name a remedy."""
    parser.add_argument("surplus", nargs="*", default=(), help=argparse.SUPPRESS)


def valid(add: Any) -> None:
    add("--valid", metavar="FILE", nargs="+", help="validation pairs: FILE [TARGET_FILE]")


def pairs(parser: argparse.ArgumentParser, sources: str = "", targets: str = "") -> None:
    """`sources` and `targets` say what several such columns mean, if there may be several."""
    add = parser.add_argument
    add(
        "file",
        metavar="FILE",
        help="pairs as TSV, CSV, JSON, JSON Lines, xlsx, TMX, Parquet, PO, MO or XLIFF, a folder "
        "of these, a saved dataset or a Hub id; "
        "or the sources, one a line. Text may be gzipped",
    )
    add("target_file", metavar="TARGET_FILE", nargs="?", help="the targets, line for line")

    add = parser.add_argument_group("reading the pairs").add_argument
    source = "the source column: a name, language or number from 1"
    target = "the target column, or a language of the catalogues"
    for flag, summary, repeated in (("--source", source, sources), ("--target", target, targets)):
        if repeated:
            add(flag, metavar="COL", action="append", help=f"{summary}; {repeated}")
        else:
            add(flag, metavar="COL", help=summary)
    encoding(add)
    add("--subset", metavar="NAME", help="a dataset's configuration or a workbook's sheet")
    add("--split", metavar="NAME", help="a dataset's split")
