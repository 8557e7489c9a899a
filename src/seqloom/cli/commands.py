"""The command line: parse, call one public function, print its result."""

import io
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import seqloom
from seqloom.common.errors import Stopped

from .arguments import build_parser
from .distill_report import distill_report
from .exit_message import print_once
from .messages import FlagFormatter, with_flags
from .printing import json_line, printable
from .score_report import score_report, validation_report
from .termination import stopping_on_signals


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(argv))
    commands = (
        _check,
        _train,
        _translate,
        _evaluate,
        _remember,
        _serve,
        _attention,
        _convert,
        _distill,
        _push,
        _demo,
    )
    run = {command.__name__[1:]: command for command in commands}[options.pop("command")]
    _set_up_streams()
    try:
        with stopping_on_signals():
            for line in run(**options):
                print(printable(line))
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (seqloom.InputError, OSError) as error:
        print_once(f"seqloom: error: {with_flags(error)}")
        return 1
    except Stopped as stop:
        print_once(f"seqloom: {with_flags(stop.message)}")
        return 128 + stop.signal
    except KeyboardInterrupt:
        print_once("seqloom: interrupted.")
        return 130
    return 0


def _set_up_streams() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logger = logging.getLogger("seqloom")
    handler = logging.StreamHandler()
    handler.setFormatter(FlagFormatter())
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)
    # The libraries' bars for loading and saving a few megabytes would bury our own.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")


def _refuse_surplus(options: dict[str, Any]) -> None:
    if surplus := options.pop("surplus"):
        from seqloom.corpus.read import refuse_many_files

        refuse_many_files([options["file"], options["target_file"], *surplus])


def _check(**options: Any) -> Iterable[str]:
    _refuse_surplus(options)
    if options.pop("dump", False):
        from seqloom.workflows.check import stream_pairs

        return map(json_line, stream_pairs(**options))
    as_json = options.pop("json", False)
    audit = seqloom.check(**options)
    return [json_line(asdict(audit))] if as_json else str(audit).split("\n")


def _train(**options: Any) -> Iterable[str]:
    _refuse_surplus(options)
    if silent := os.environ.get("RANK", "0") != "0":  # under a launcher, one speaks for all
        logging.getLogger("seqloom").setLevel(logging.ERROR)
    result = seqloom.train(**_with_parsed_config(options))
    if silent:
        return
    yield f"A model of {result.parameters:,} parameters is in {result.output}"
    yield from validation_report(result.scores, result.scores_before)
    yield from _samples(result.samples)


def _distill(**options: Any) -> Iterable[str]:
    result = seqloom.distill(**_with_parsed_config(options))
    yield f"The student is in {result.output}"
    yield from _samples(result.samples)
    yield from distill_report(result)


def _with_parsed_config(options: dict[str, Any]) -> dict[str, Any]:
    if "config" not in options:
        return options
    from seqloom.training.run.config_fields import parse_fields

    return options | {"config": parse_fields(options["config"])}


def _samples(samples: Iterable[Any]) -> Iterable[str]:
    for sample in samples:
        yield ""
        yield f"  source     {sample.source}"
        yield f"  reference  {sample.reference}"
        yield f"  model      {sample.translation}"


def _translate(**options: Any) -> Iterable[str]:
    from seqloom.workflows.translate import stream_translations

    # It writes as it goes, and none of it is kept.
    options = {"input": "-", "output": "-"} | options
    for _ in stream_translations(**options):
        pass
    return []


def _evaluate(**options: Any) -> Iterable[str]:
    as_json = options.pop("json", False)
    names = [options.pop(name, None) for name in ("model", "file", "target_file")]
    scores = seqloom.evaluate(*names, *options.pop("references"), **options)
    return [json_line(scores)] if as_json else score_report(scores)


def _remember(**options: Any) -> Iterable[str]:
    if surplus := options.pop("surplus"):
        raise seqloom.InputError(
            f"{len(surplus) + 2} files follow the memory, but a corpus is one file, or a source "
            "file and a target file. Name their folder, or add them one by one."
        )
    result = seqloom.remember(**options)
    counts = f"{result.added:,} added, {result.known:,} known already, {result.total:,} in all"
    return [f"{result.memory}: {counts}"]


def _serve(**options: Any) -> Iterable[str]:
    seqloom.serve(*options.pop("models"), **options)
    return []


def _attention(**options: Any) -> Iterable[str]:
    return [seqloom.attention(**options).translation]


def _convert(**options: Any) -> Iterable[str]:
    result = seqloom.convert(**options)
    article = "An" if result.format == "onnx" else "A"
    return [
        f"{article} {result.format} model of {result.parameters:,} parameters is in {result.output}"
    ]


def _push(**options: Any) -> Iterable[str]:
    result = seqloom.push(**options)
    return [f"Pushed to {result.repo_id}: {result.url}"]


def _demo(**options: Any) -> Iterable[str]:
    result = seqloom.demo(**options)
    for sample in result.samples[:12]:
        verdict = "" if sample.translation == sample.reference else f"  (not: {sample.reference})"
        yield f"{sample.source}  ->  {sample.translation}{verdict}"
    yield ""
    yield f"{result.accuracy:.1%} of {len(result.samples)} unseen inputs are exactly right."
