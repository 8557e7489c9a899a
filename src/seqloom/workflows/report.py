"""`seqloom translate --report`: a row of JSON for each text, that says how far to trust it."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.documents.base import Text
from seqloom.modeling.text.results import Translation

# JSON allows these in a string, but some readers take them for the end of a line.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def check_apart(report: StrPath, output: StrPath | None) -> None:
    if output is not None and Path(report).resolve() == Path(output).resolve():
        raise InputError(
            "%s and %s are both %s. Choose two files.", Option("report"), Option("output"), report
        )
    if output not in (None, "-") and Path(str(output)).resolve() in Path(report).resolve().parents:
        raise InputError("%s is in the output folder. Choose another %s.", report, Option("report"))


def write_report(
    file: TextIO,
    texts: Sequence[Text],
    results: Sequence[Translation],
    unit: str = "line",
    name: str | None = None,
) -> None:
    for text, result in zip(texts, results, strict=True):
        row = {"line": text.place.line, "place": f"{unit} {text.place}", "source": text.source}
        row |= {"translation": result.text, **result.assessment()}
        row |= {"origin": result.origin, "match": result.match and asdict(result.match)}
        if name is not None:  # the file's, in a folder
            row = {"file": name} | row
        file.write(json.dumps(row, ensure_ascii=False).translate(_LINE_ENDS) + "\n")
    file.flush()
