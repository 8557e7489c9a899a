"""The flags of `seqloom train`."""

import argparse

from . import flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.pairs(parser, flags.DIRECTIONS, flags.DIRECTIONS)
    add = parser.add_argument
    add("--output", metavar="DIR", required=True, help="a new or empty folder for the model")
    flags.further_corpora(parser)
    flags.valid(add)
    add("--seed", metavar="N", type=int, help="default: 0")
    flags.device(parser)
    add("--report-to", metavar="NAME", nargs="+", action="extend", help="tensorboard, wandb, ...")

    add = parser.add_argument_group("more to learn from").add_argument
    add("--both-directions", action="store_true", help="also translate targets into sources")
    add("--auxiliary", action="store_true", help="the other directions only help the first")
    add("--word-list", metavar="FILE", action="append", help="a dictionary; may be repeated")
    add("--monolingual", metavar="FILE", help="text in the target language, to back-translate")

    add = parser.add_argument_group("the model").add_argument
    add("--preset", metavar="NAME", help="mini, tiny, small, base or big; default: by the job")
    summary = "set a field of the model, such as positions=rotary; may be repeated"
    add("--config", metavar="FIELD=VALUE", action="append", help=summary)
    add("--from", dest="from_", metavar="MODEL", help="fine-tune this model: a folder or a Hub id")
    add("--lora", action="store_true", help="with --from: train small adapters, and merge them")
    add("--with-memory", action="store_true", help="learn to read a memory's nearest match")
    add("--source-prefix", metavar="TEXT", help="with --from: text to put before each source")
    summary = "with --from: the language that a new code of NLLB or M2M100 starts from"
    add("--related-language", metavar="CODE", help=summary)
    add("--tokenizer", metavar="PATH", help="your own: a folder, a tokenizer.json or a Hub id")
    add("--vocab-size", metavar="N", type=int, help="default: follows the corpus")
    flags.split_sentences(
        add, "record that paragraphs go in sentence by sentence; default: by the corpus"
    )
    flags.normalize(add, "record and train for all text rules, or none; default: by the corpus")
    add_budget(parser)
    add_tuning(parser)

    add = parser.add_argument_group("the model card").add_argument
    add("--task", metavar="TEXT", help="what the model is for, if not translation")
    flags.languages(add)
    add("--license", metavar="NAME", help="such as apache-2.0 or cc-by-4.0")
    add("--card-examples", metavar="N", type=int, help="show N validation pairs; default: none")


def add_budget(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "how long: one of these, or while validation improves"
    ).add_argument
    add("--minutes", metavar="N", type=float, help="by the clock")
    add("--epochs", metavar="N", type=float, help="passes over the pairs")
    add("--steps", metavar="N", type=int, help="updates")

    add = parser.add_argument_group("stopping and going on").add_argument
    add("--resume", action="store_true", help="go on with the run in DIR, if there is one")
    add("--checkpoint-seconds", metavar="N", type=float, help="between saves; default: 120")


def add_tuning(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tuning").add_argument
    add("--batch-tokens", metavar="N", type=int, help="default: by the job")
    add("--learning-rate", metavar="X", type=float, help="default: by the job")
    add("--dropout", metavar="X", type=float, help="default: rising; the model's with --from")
