"""The flags of `seqloom serve`."""

import argparse

from . import flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", metavar="MODEL", nargs="+", help="folders, or Hub ids: user/name[@revision]")
    add("--host", metavar="HOST", help="default: 127.0.0.1, which only this machine can reach")
    add("--port", metavar="N", type=int, help="default: 8000; 0 takes any free one")

    add = parser.add_argument_group("who may use it").add_argument
    add("--api-key", metavar="KEY", help="the key that clients must send; default: SEQLOOM_API_KEY")
    add("--allow-anyone", action="store_true", help="serve other machines without a key")
    add("--allow-origin", metavar="URL", action="append", help="a site whose pages may call it")
    add("--allow-host", metavar="NAME", action="append", help="its DNS name, if it has no key")
    add("--allow-corrections", action="store_true", help="let clients add to the memory's file")

    flags.memory(parser)

    add = parser.add_argument_group("translating").add_argument
    flags.documents(add)
    add("--beams", metavar="N", type=int, help="1 is greedy search; default: the model's own")
    add("--engine", metavar="NAME", help="what runs the models; default: auto, the fastest")
    flags.device(parser)
    add("--precision", metavar="NAME", help="fp32, bf16 or int8; default: auto")

    add = parser.add_argument_group("limits and files").add_argument
    add("--max-characters", metavar="N", type=int, help="in a request's texts; default: 100000")
    add("--max-upload-mb", metavar="N", type=int, help="of a document; default: 20")
    add("--max-queue", metavar="N", type=int, help="requests at once; default: 1000")
    add("--downloads", metavar="DIR", help="for translated files; default: a temporary folder")
