"""`seqloom translate`"""

import math
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TextIO, overload

import torch

from seqloom.configuration.errors import InputError
from seqloom.modeling.translation import DEFAULT_BEAMS
from seqloom.output_file import check_output, whole_file
from seqloom.training.lines import StrPath, decode_windows, read_windows
from seqloom.translator import (
    MOST_BEAMS,
    Candidate,
    Translator,
    check_beams,
    load_prepared,
    progress_bar,
)

Texts = str | Iterable[str] | None


@overload
def translate(
    model: StrPath, texts: Texts = None, *, n_best: int, **options: Any
) -> list[list[Candidate]]: ...
@overload
def translate(model: StrPath, texts: Texts = None, **options: Any) -> list[str]: ...
def translate(  # type: ignore[misc]
    model: StrPath,
    texts: Texts = None,
    *,
    input: StrPath | None = None,
    output: StrPath | None = None,
    beams: int | None = None,
    precision: str = "auto",
    n_best: int | None = None,
    sample: bool = False,
    temperature: float | None = None,
    top_p: float | None = None,
    seed: int | None = None,
) -> list[str] | list[list[Candidate]]:
    """Translate `texts` or the lines of the file `input`, and return one result for each.

    Args:
        model: A model's folder or Hub id.
        texts: The texts. A single string counts as one.
        input: A UTF-8 file with one text a line, or "-" for standard input.
        output: A file to write the lines to as well. It appears whole or not at all.
        beams: The width of the search; 1 is greedy. By default 5, or `n_best` if that is more.
        precision: "fp32", "bf16", "int8", or "auto" for the fastest that keeps the quality.
        n_best: A result is then a list of this many candidates, each with a `text` and a `score`,
            the best first. Otherwise it is a string.
        sample: Draw each token by its probability, in place of searching.
        temperature: For `sample`. Below 1 the likely tokens gain; the default is 1.
        top_p: For `sample`. Draw among the likeliest tokens that have this probability together.
        seed: For `sample`, to repeat a run.
    """
    search: Any = {"beams": beams, "sample": sample, "temperature": temperature, "top_p": top_p}
    places: Any = {"input": input, "output": output}
    found = stream_translations(
        model, texts, precision=precision, n_best=n_best, seed=seed, **places, **search
    )
    return [best.text for best, *_ in found] if n_best is None else list(found)


def stream_translations(
    model: StrPath,
    texts: Texts = None,
    *,
    input: StrPath | None = None,
    output: StrPath | None = None,
    precision: str = "auto",
    n_best: int | None = None,
    seed: int | None = None,
    **search: Any,
) -> Iterator[list[Candidate]]:
    """`translate`, on as many lines at a time as have arrived. They are written, then yielded."""
    settings = _settings(n_best, seed, **search)
    if (texts is None) == (input is None):
        raise InputError("Give either texts or an input file.")
    if output is not None:
        check_output(output, model, input)
    translator = Translator(*load_prepared(model, precision), n_best=n_best, **settings)
    name, windows, total = _source(texts, input, translator)
    with (
        nullcontext() if output is None else whole_file(output) as file,
        progress_bar(total) as bar,
    ):
        for window, lines in _numbered(windows):
            with torch.random.fork_rng(enabled=seed is not None):
                if seed is not None:
                    torch.manual_seed(zlib.crc32(f"{seed} {lines.start}".encode()))
                found = translator.candidates(window, name, lines, bar)
            if file is not None:
                _write(file, found, lines, scored=n_best is not None)
            yield from found


def _settings(
    n_best: int | None,
    seed: int | None,
    beams: int | None = None,
    sample: bool = False,
    temperature: float | None = None,
    top_p: float | None = None,
) -> dict[str, Any]:
    if n_best is not None and not 1 <= n_best <= MOST_BEAMS:
        raise InputError(f"--n-best must be from 1 to {MOST_BEAMS}, but is {n_best}.")
    if not sample:
        if any(value is not None for value in (temperature, top_p, seed)):
            raise InputError("--temperature, --top-p and --seed are for sampling. Add --sample.")
        beams = max(DEFAULT_BEAMS, n_best or 1) if beams is None else beams
        check_beams(beams)
        if beams < (n_best or 1):
            raise InputError(f"--n-best {n_best} needs as many beams, but --beams is {beams}.")
        return {"beams": beams}
    if beams not in (None, 1):
        raise InputError("--sample follows one path. Leave out --beams.")
    temperature, top_p = (1.0 if value is None else float(value) for value in (temperature, top_p))
    if not 0.001 <= temperature < math.inf:
        raise InputError(f"--temperature must be a number from 0.001, but is {temperature}.")
    if not 0 < top_p <= 1:
        raise InputError(f"--top-p must be above 0 and at most 1, but is {top_p}.")
    # Left alone, transformers would draw among the 50 likeliest tokens only.
    return {"beams": 1, "do_sample": True, "temperature": temperature, "top_p": top_p, "top_k": 0}


def _source(
    texts: Texts, input: StrPath | None, translator: Translator
) -> tuple[str, Iterable[list[str]], int | None]:
    """Its name, its lines in windows, and their number if that can be known."""
    if texts is not None:
        lines = [texts] if isinstance(texts, str) else list(texts)
        return "texts", [lines], len(lines)
    if input == "-":
        return "standard input", decode_windows(sys.stdin.buffer, "standard input"), None
    name, total = str(input), None
    # A file is read twice, so that a bad line is refused before the work. /dev/stdin is no file.
    if Path(name).is_file() and not name.startswith("/dev/"):
        numbered = _numbered(read_windows(name))
        total = sum(len(translator.encode(window, name, lines)) for window, lines in numbered)
    return name, read_windows(name), total


def _numbered(windows: Iterable[list[str]]) -> Iterator[tuple[list[str], range]]:
    first = 1
    for window in windows:
        yield window, range(first, first + len(window))
        first += len(window)


def _write(file: TextIO, found: list[list[Candidate]], lines: range, scored: bool) -> None:
    for line, candidates in zip(lines, found, strict=True):
        for each in candidates:
            file.write(f"{line}\t{each.score:.4f}\t{each.text}\n" if scored else f"{each.text}\n")
    file.flush()
