"""The command line's grammar. Each flag is a keyword of the function that its command calls."""

import argparse
import os
from importlib.metadata import version
from typing import Any, NoReturn

from . import distill_flags, flags, serve_flags, train_flags, translate_flags
from .exit_message import print_once


class _StoreOnce(argparse.Action):
    """Refuses a second value, where argparse would drop the first."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if flag and self.dest in namespace and (first := getattr(namespace, self.dest)) != value:
            parser.error(f"{flag} is given twice, as {first!r} and {value!r}. Give it once")
        setattr(namespace, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Flags left out are not passed on, so the functions hold the defaults. Abbreviations are
        # off, because each new flag would break some.
        super().__init__(argument_default=argparse.SUPPRESS, allow_abbrev=False, **settings)
        self.register("action", None, _StoreOnce)

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        options, surplus = self.parse_known_args(args, namespace)
        if surplus and all(map(os.path.isfile, surplus)):  # as a shell's `--memory *.po` gives
            more = ", ..." * (len(surplus) > 1)
            self.error(
                f"too many files were given ({surplus[0]}{more}). An option takes one file: for "
                "several, name their folder"
            )
        if surplus:
            self.error(f"unrecognized arguments: {' '.join(surplus)}")
        return options

    def error(self, message: str) -> NoReturn:
        print_once(f"{self.prog}: error: {message}. See {self.prog} --help.")
        self.exit(2)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="seqloom", description="From a file of text pairs to your own model.")
    parser.add_argument("--version", action="version", version=f"seqloom {version('seqloom')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_flags in (
        ("check", "audit pairs of texts before training on them", _check),
        ("train", "train a model on pairs of texts", train_flags.add_flags),
        (
            "translate",
            "turn line N of the input into line N of the output",
            translate_flags.add_flags,
        ),
        ("evaluate", "score a model with BLEU, chrF and exact match", _evaluate),
        ("remember", "add approved translations to a translation memory", _remember),
        ("serve", "translate over HTTP, and on a page in the browser", serve_flags.add_flags),
        ("attention", "write a page that shows what a model attends to", _attention),
        ("convert", "bring a pretrained model in, or take one to another runtime", _convert),
        ("distill", "train a small, fast model on what another writes", distill_flags.add_flags),
        ("push", "upload a model to the Hub", _push),
        ("demo", "train on a synthetic task, and translate unseen inputs", _demo),
    ):
        add_flags(commands.add_parser(name, help=summary, description=summary))
    return parser


def _check(parser: argparse.ArgumentParser) -> None:
    flags.pairs(parser, flags.DIRECTIONS, flags.DIRECTIONS)
    flags.further_corpora(parser)
    flags.valid(parser.add_argument)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print the audit as JSON")
    add("--dump", action="store_true", help="print every pair read as JSON Lines, and no audit")


def _evaluate(parser: argparse.ArgumentParser) -> None:
    flags.model(parser)
    flags.engine(parser)
    flags.pairs(parser, flags.DIRECTIONS, "repeat it for more references or directions")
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
    flags.languages(add)
    flags.documents(add)
    add("--json", action="store_true", help="print the scores as JSON")
    flags.memory(parser)


def _remember(parser: argparse.ArgumentParser) -> None:
    summary = "a .jsonl or .tsv file, created if need be, or an existing .tmx file"
    parser.add_argument("memory", metavar="MEMORY", help=summary)
    flags.pairs(parser)
    flags.surplus_files(parser)
    flags.memory_columns(parser.add_argument_group("reading the memory").add_argument)


def _attention(parser: argparse.ArgumentParser) -> None:
    flags.model(parser)
    parser.add_argument("text", metavar="TEXT", help="what to translate")
    parser.add_argument("--output", metavar="FILE.html", required=True, help="the page")
    flags.languages(parser.add_argument)


def _convert(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a folder or Hub id: seqloom, Marian, BART, T5, NLLB, ...")
    add("output", metavar="OUTPUT", help="a new or empty folder")
    add("--to", metavar="FORMAT", help="seqloom (the default), transformers, ctranslate2 or onnx")
    add("--web", action="store_true", help="with --to onnx: add a page that translates offline")

    add = parser.add_argument_group("for a model of many languages or tasks").add_argument
    flags.languages(add)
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
    flags.device(parser)
