"""The flags of `seqloom translate`."""

import argparse

from . import flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.model(parser)
    flags.engine(parser)
    add = parser.add_argument
    add("--input", metavar="FILE", help="text, a document or a folder; default: standard input")
    add("--output", metavar="FILE", help="default: standard output")
    add("--format", metavar="NAME", help="text, html, docx, po, ...; default: by the input's name")
    add("--join-lines", action="store_true", help="in plain text, join each paragraph's lines")
    flags.encoding(add)
    flags.languages(add)
    flags.documents(add)
    add("--n-best", metavar="N", type=int, help="N results a line, as: line number, score, text")
    add("--report", metavar="FILE.jsonl", help="write each text's confidence, warnings and origin")
    add("--mark-all", action="store_true", help="in a catalogue, mark the model's messages fuzzy")
    add("--retranslate-fuzzy", action="store_true", help="translate fuzzy messages again")
    flags.memory(parser)

    add = parser.add_argument_group("drawing at random, in place of searching").add_argument
    add("--sample", action="store_true", help="draw each token by its probability")
    add("--temperature", metavar="X", type=float, help="default: 1; lower is more careful")
    add("--top-p", metavar="X", type=float, help="only the likeliest tokens that add up to X")
    add("--seed", metavar="N", type=int, help="default: other draws each time")
