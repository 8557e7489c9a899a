"""Translates with the model in this folder, as `seqloom translate` does.

    python translate.py < text.en > text.de

In a program that has this folder on its path:

    from translate import Translator
    print(Translator().translate(["A dog runs."])[0].text)
"""

import argparse
import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqloom.modeling.text.directions import choose_pair
from seqloom.modeling.text.engine import SearchOptions
from seqloom.modeling.text.glossary import Glossary, Patterns, compile_patterns
from seqloom.modeling.text.results import Translation, summarize_warnings
from seqloom.modeling.text.tokens import BadText, Tokens
from seqloom.modeling.text.translator import Plan, TextTranslator

from .model import ExportedModel
from .tags import read_tag

_WINDOW_BYTES = 2**17


class Translator:
    """Loads the model once. Any thread may call it.

    Args:
        folder: An exported model; by default the one beside this file.
        glossary: A dict from terms to what they must become.
        keep: Regular expressions for text that must stay as it is.
        precision: "fp32", "int8", or "auto" for the one that suits the model and the processor.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] = Path(__file__).parent,
        *,
        glossary: Mapping[str, str] | None = None,
        keep: Patterns | None = None,
        precision: str = "auto",
    ) -> None:
        self._settings: dict[str, Any] = {"keep": compile_patterns(keep), "one_line": True}
        self._settings["glossary"] = None if glossary is None else Glossary(glossary)
        self._model = ExportedModel(Path(folder), precision)
        self._tokens = Tokens(self._model.tokenizer)

    def translate(
        self,
        texts: str | Iterable[str],
        *,
        source_language: str | None = None,
        target_language: str | None = None,
        beams: int | None = None,
        n_best: int | None = None,
        confidence: bool = True,
        first_number: int = 1,
    ) -> list[Translation]:
        """One result for each text, with its `text`, `warnings` and `confidence`.

        The languages are the model's own codes. An error counts the texts from `first_number`.
        """
        count = 1 if n_best is None else n_best
        beams = max(self._model.config.search_beams, count) if beams is None else beams
        if not 1 <= count <= beams:
            raise ValueError(f"Give 1 or more beams, and at least n_best={count}, not {beams}.")
        options = SearchOptions(beams, count, scored=confidence or n_best is not None)
        translators: dict[str | None, TextTranslator] = {}
        plans: dict[str | None, dict[int, Plan]] = defaultdict(dict)
        for number, text in enumerate([texts] if isinstance(texts, str) else texts, first_number):
            try:
                tagged, text = read_tag(text, self._model.config, self._model.tokenizer)
                if (target := tagged or target_language) not in translators:
                    translators[target] = self._text_translator(source_language, target)
                plans[target][number] = translators[target].plan(text)
            except BadText as error:
                raise ValueError(error.describe(f"Text {number}")) from None
        results = {}
        for target, translator in translators.items():
            numbers, planned = list(plans[target]), list(plans[target].values())
            for row, found in translator.translate(self._model.engine, planned, options):
                best = translator.best(found)
                results[numbers[row]] = best if n_best else replace(best, score=None)
        return [results[number] for number in sorted(results)]

    def _text_translator(self, source: str | None, target: str | None) -> TextTranslator:
        config = self._model.config
        pair = choose_pair(config, self._model.tokenizer, source, target)
        own = (config.target_language or target, getattr(self._model.tokenizer, "tgt_lang", None))
        if pair is None and target not in (None, *own):
            raise ValueError(f"The model writes {config.target_language}, and not {target}.")
        return TextTranslator(config, self._tokens, languages=pair, **self._settings)


def _windows() -> Iterator[list[str]]:
    """The lines of standard input that have arrived, so that a pipe gets its answers at once."""
    rest = b""
    while chunk := os.read(sys.stdin.fileno(), _WINDOW_BYTES):
        *lines, rest = (rest + chunk).split(b"\n")
        yield [line.decode("utf-8-sig", "surrogateescape").rstrip("\r") for line in lines]
    if rest:
        yield [rest.decode("utf-8-sig", "surrogateescape").rstrip("\r")]


def _run(glossary: Path | None, keep: list[str] | None, precision: str, **search: Any) -> None:
    terms = None if glossary is None else json.loads(glossary.read_bytes())
    translator, first = Translator(glossary=terms, keep=keep, precision=precision), 1
    for lines in _windows():
        results = translator.translate(lines, confidence=False, first_number=first, **search)
        sys.stdout.buffer.write("".join(f"{result.text}\n" for result in results).encode())
        sys.stdout.flush()
        numbered = {number: [result] for number, result in enumerate(results, first)}
        for summary in summarize_warnings(numbered, "line"):
            print(summary, file=sys.stderr)
        first += len(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description="Translate each line of standard input.")
    add = parser.add_argument
    add("--beams", metavar="N", type=int, help="1 is greedy search; default: the model's own")
    add("--precision", choices=("auto", "fp32", "int8"), default="auto")
    add("--source-language", metavar="CODE", help="for a model of many languages")
    add("--target-language", metavar="CODE")
    add("--glossary", metavar="FILE.json", type=Path, help="an object of terms and translations")
    add("--keep", metavar="PATTERN", action="append", help="a regular expression for text to keep")
    try:
        _run(**vars(parser.parse_args()))
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"{parser.prog}: error: {error}")


if __name__ == "__main__":
    main()
