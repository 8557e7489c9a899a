"""The flags of `seqloom distill`."""

import argparse

from . import flags, train_flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("teacher", metavar="TEACHER", help="a folder or Hub id: seqloom, Marian, T5, NLLB, ...")
    add("sources", metavar="SOURCES", help="text to translate, one a line; or a table of pairs")
    add("--output", metavar="DIR", required=True, help="a new or empty folder for the student")
    summary = "your own pairs, which guide the teacher: FILE [TARGET_FILE]"
    add("--pairs", metavar="FILE", nargs="+", help=summary)
    flags.valid(add)
    add("--seed", metavar="N", type=int, help="default: 0")
    flags.device(parser)
    train_flags.add_budget(parser)

    add = parser.add_argument_group("the teacher").add_argument
    flags.languages(add)
    add("--source-prefix", metavar="TEXT", help="for a stock model: text before each source")
    add("--beams", metavar="N", type=int, help="default: 5; 1 is several times as fast")
    add("--engine", metavar="NAME", help="torch or ctranslate2; default: auto")

    add = parser.add_argument_group("the student").add_argument
    add("--preset", metavar="NAME", help="its width and encoder; default: mini, or small")
    summary = "set a field, such as decoder_layers=2; may be repeated"
    add("--config", metavar="FIELD=VALUE", action="append", help=summary)
    add("--vocab-size", metavar="N", type=int, help="default: follows the corpus")
    add("--license", metavar="NAME", help="for the card; default: the teacher's")
    train_flags.add_tuning(parser)

    add = parser.add_argument_group("reading the files").add_argument
    add("--source", metavar="COL", help="a table's source column: a name, language or number")
    add("--target", metavar="COL", help="its target column")
    flags.encoding(add)
