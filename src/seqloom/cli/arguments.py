"""The command line's grammar. Each flag is a keyword of the function that its command calls."""

import argparse
from importlib.metadata import version
from typing import Any, NoReturn

from .exit_message import print_once


class _StoreOnce(argparse.Action):
    """Refuses a second value, where argparse would drop the first."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if flag and self.dest in namespace and (first := getattr(namespace, self.dest)) != value:
            parser.error(f"{flag} is given twice, as {first!r} and {value!r}. Give it once")
        setattr(namespace, self.dest, value)


class _OnOrOff(argparse.BooleanOptionalAction):
    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        before = getattr(namespace, self.dest, None)
        super().__call__(parser, namespace, value, flag)
        if before not in (None, getattr(namespace, self.dest)):
            parser.error(f"{' and '.join(self.option_strings)} don't go together. Give one of them")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Flags left out are not passed on, so the functions hold the defaults. Abbreviations are
        # off, because each new flag would break some.
        super().__init__(argument_default=argparse.SUPPRESS, allow_abbrev=False, **settings)
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        print_once(f"{self.prog}: error: {message}. See {self.prog} --help.")
        self.exit(2)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="seqloom", description="From a file of text pairs to your own model.")
    parser.add_argument("--version", action="version", version=f"seqloom {version('seqloom')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_flags in (
        ("check", "audit pairs of texts before training on them", _check),
        ("train", "train a model on pairs of texts", _train),
        ("translate", "turn line N of the input into line N of the output", _translate),
        ("evaluate", "score a model with BLEU, chrF and exact match", _evaluate),
        ("remember", "add approved translations to a translation memory", _remember),
        ("attention", "write a page that shows what a model attends to", _attention),
        ("convert", "bring a pretrained model in, or take one to another runtime", _convert),
        ("push", "upload a model to the Hub", _push),
        ("demo", "train on a synthetic task, and translate unseen inputs", _demo),
    ):
        add_flags(commands.add_parser(name, help=summary, description=summary))
    return parser


def _check(parser: argparse.ArgumentParser) -> None:
    _pairs(parser)
    _further_corpora(parser)
    _valid(parser.add_argument)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print the audit as JSON")
    add("--dump", action="store_true", help="print every pair read as JSON Lines, and no audit")


def _train(parser: argparse.ArgumentParser) -> None:
    _pairs(parser)
    add = parser.add_argument
    add("--output", metavar="DIR", required=True, help="a new or empty folder for the model")
    _further_corpora(parser)
    _valid(add)
    add("--seed", metavar="N", type=int, help="default: 0")
    _device(parser)
    add("--report-to", metavar="NAME", nargs="+", action="extend", help="tensorboard, wandb, ...")

    add = parser.add_argument_group("the model").add_argument
    add("--preset", metavar="NAME", help="mini, tiny, small, base or big; default: by the job")
    add("--from", dest="from_", metavar="MODEL", help="fine-tune this model: a folder or a Hub id")
    add("--lora", action="store_true", help="with --from: train small adapters, and merge them")
    add("--with-memory", action="store_true", help="learn to read a memory's nearest match")
    add("--source-prefix", metavar="TEXT", help="with --from: text to put before each source")
    add("--tokenizer", metavar="PATH", help="your own: a folder, a tokenizer.json or a Hub id")
    add("--vocab-size", metavar="N", type=int, help="default: follows the corpus")
    _split_sentences(
        add, "record that paragraphs go in sentence by sentence; default: by the corpus"
    )
    _normalize(add, "record and train for all text rules, or none; default: by the corpus")

    add = parser.add_argument_group(
        "how long: one of these, or while validation improves"
    ).add_argument
    add("--minutes", metavar="N", type=float, help="by the clock")
    add("--epochs", metavar="N", type=float, help="passes over the pairs")
    add("--steps", metavar="N", type=int, help="updates")

    add = parser.add_argument_group("stopping and going on").add_argument
    add("--resume", action="store_true", help="go on with the run in DIR, if there is one")
    add("--checkpoint-seconds", metavar="N", type=float, help="between saves; default: 120")

    add = parser.add_argument_group("tuning").add_argument
    add("--batch-tokens", metavar="N", type=int, help="default: by the job")
    add("--learning-rate", metavar="X", type=float, help="default: by the job")
    add("--dropout", metavar="X", type=float, help="default: rising; the model's with --from")

    add = parser.add_argument_group("the model card").add_argument
    add("--task", metavar="TEXT", help="what the model is for, if not translation")
    _languages(add)
    add("--license", metavar="NAME", help="such as apache-2.0 or cc-by-4.0")
    add("--card-examples", metavar="N", type=int, help="show N validation pairs; default: none")


def _translate(parser: argparse.ArgumentParser) -> None:
    _model(parser)
    _precision(parser)
    add = parser.add_argument
    add("--input", metavar="FILE", help="default: standard input")
    add("--output", metavar="FILE", help="default: standard output")
    add("--format", metavar="NAME", help="text, srt or po; default: by the input's name")
    _encoding(add)
    _documents(add)
    add("--n-best", metavar="N", type=int, help="N results a line, as: line number, score, text")
    add("--report", metavar="FILE.jsonl", help="write each text's confidence, warnings and origin")
    add("--mark-all", action="store_true", help="in a catalogue, mark the model's messages fuzzy")
    _memory(parser)

    add = parser.add_argument_group("drawing at random, in place of searching").add_argument
    add("--sample", action="store_true", help="draw each token by its probability")
    add("--temperature", metavar="X", type=float, help="default: 1; lower is more careful")
    add("--top-p", metavar="X", type=float, help="only the likeliest tokens that add up to X")
    add("--seed", metavar="N", type=int, help="default: other draws each time")


def _evaluate(parser: argparse.ArgumentParser) -> None:
    _model(parser)
    _precision(parser)
    _pairs(parser, several_targets=True)
    add = parser.add_argument
    add("references", metavar="MORE", nargs="*", default=(), help="files of further references")
    add("--against", metavar="MODEL", help="also score this model, and test the difference")
    add("--worst", metavar="N", type=int, help="list the N translations with the lowest chrF")
    add("--robustness", action="store_true", help="also try capitals, names, numbers, typos, ...")
    add(
        "--tokenize",
        metavar="NAME",
        help="for BLEU: 13a, intl, zh, char or none; default: by script",
    )
    _documents(add)
    add("--json", action="store_true", help="print the scores as JSON")
    _memory(parser)


def _remember(parser: argparse.ArgumentParser) -> None:
    summary = "a .jsonl or .tsv file, created if need be, or an existing .tmx file"
    parser.add_argument("memory", metavar="MEMORY", help=summary)
    _pairs(parser)
    _surplus_files(parser)
    _memory_columns(parser.add_argument_group("reading the memory").add_argument)


def _attention(parser: argparse.ArgumentParser) -> None:
    _model(parser)
    parser.add_argument("text", metavar="TEXT", help="what to translate")
    parser.add_argument("--output", metavar="FILE.html", required=True, help="the page")


def _convert(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a folder or Hub id: seqloom, Marian, BART, T5, NLLB, ...")
    add("output", metavar="OUTPUT", help="a new or empty folder")
    add("--to", metavar="FORMAT", help="seqloom (the default), transformers or ctranslate2")

    add = parser.add_argument_group("for a model of many languages or tasks").add_argument
    _languages(add)
    add("--source-prefix", metavar="TEXT", help='text to put before each source: "summarize: "')


def _push(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the model's folder")
    add("repo_id", metavar="REPO_ID", help="user/name; created if it doesn't exist")
    add("--private", action="store_true", help="create it as private, and refuse a public one")
    add("--revision", metavar="BRANCH", help="default: main")


def _demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="DIR", help="keep the model in this folder")
    parser.add_argument("--minutes", metavar="N", type=float, help="default: 2")
    _device(parser)


def _languages(add: Any) -> None:
    for side in ("source", "target"):
        add(f"--{side}-language", metavar="CODE", help="such as de, pt-BR or German")


def _model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a folder, or a Hub id: user/name[@revision]"
    )
    parser.add_argument("--beams", metavar="N", type=int, help="default: 5; 1 is greedy search")
    _device(parser)


def _device(parser: argparse.ArgumentParser) -> None:
    summary = "cpu, cuda, cuda:1, mps, ...; default: a GPU other than Apple's, or the CPU"
    parser.add_argument("--device", metavar="NAME", help=summary)


def _precision(parser: argparse.ArgumentParser) -> None:
    summary = "fp32, bf16 or int8; default: auto, the fastest that keeps the quality"
    parser.add_argument("--precision", metavar="NAME", help=summary)


def _documents(add: Any) -> None:
    _split_sentences(add, "translate sentence by sentence; default: as the model records")
    add("--glossary", metavar="FILE", help="a table of terms and the translations they must get")
    add("--glossary-source", metavar="COL", help="its column of terms: a name, language or number")
    add("--glossary-target", metavar="COL", help="its column of translations")
    add("--glossary-subset", metavar="NAME", help="its sheet, if it is a workbook")
    add("--keep", metavar="PATTERN", action="append", help="a regular expression for text to keep")
    _normalize(add, "apply the rules for case, names and so on; default: as the model records")


def _memory(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("a translation memory").add_argument
    add("--memory", metavar="FILE", help="approved translations: a corpus of any kind")
    _memory_columns(add)


def _memory_columns(add: Any) -> None:
    add("--memory-source", metavar="COL", help="its sources: a column's name, language or number")
    add("--memory-target", metavar="COL", help="its translations, if it has several languages")


def _normalize(add: Any, summary: str) -> None:
    add("--normalize", action=_OnOrOff, help=summary)


def _split_sentences(add: Any, summary: str) -> None:
    add("--split-sentences", action=_OnOrOff, help=summary)


def _encoding(add: Any) -> None:
    add("--encoding", metavar="NAME", help="of the files, such as cp1252 or gbk; default: UTF-8")


def _further_corpora(parser: argparse.ArgumentParser) -> None:
    _surplus_files(parser)
    summary = "a further corpus: FILE [TARGET_FILE]; may be repeated"
    parser.add_argument("--add", metavar="FILE", nargs="+", action="append", help=summary)


def _surplus_files(parser: argparse.ArgumentParser) -> None:
    """Takes the rest of a shell's `*.po`, so that the error can name a remedy."""
    parser.add_argument("surplus", nargs="*", default=(), help=argparse.SUPPRESS)


def _valid(add: Any) -> None:
    add("--valid", metavar="FILE", nargs="+", help="validation pairs: FILE [TARGET_FILE]")


def _pairs(parser: argparse.ArgumentParser, several_targets: bool = False) -> None:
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
    add("--source", metavar="COL", help="the source column: a name, language or number from 1")
    if several_targets:
        add("--target", metavar="COL", action="append", help="a reference column; may be repeated")
    else:
        add("--target", metavar="COL", help="the target column, or a language of the catalogues")
    _encoding(add)
    add("--subset", metavar="NAME", help="a dataset's configuration or a workbook's sheet")
    add("--split", metavar="NAME", help="a dataset's split")
