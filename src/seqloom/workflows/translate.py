"""`seqloom translate`"""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

from seqloom.configuration.errors import InputError
from seqloom.hub.loading import load_checkpoint
from seqloom.modeling.translation import DEFAULT_BEAMS
from seqloom.output_file import whole_file
from seqloom.training.lines import StrPath, decode_lines, read_lines
from seqloom.translator import Translator, check_beams


def translate(
    model: StrPath,
    texts: str | Iterable[str] | None = None,
    *,
    input: StrPath | None = None,
    output: StrPath | None = None,
    beams: int = DEFAULT_BEAMS,
) -> list[str]:
    """Translate `texts` or the lines of the file `input`, and return one line for each.

    Args:
        model: A model's folder or Hub id.
        texts: The texts. A single string counts as one.
        input: A UTF-8 file with one text a line, or "-" for standard input.
        output: A file to write the lines to as well. It appears whole or not at all.
        beams: The width of the search; 1 is greedy.
    """
    check_beams(beams)
    if (texts is None) == (input is None):
        raise InputError("Give either texts or an input file.")
    if input and output and _same_file(Path(input), Path(output)):
        raise InputError(f"{output} is the input file too. Choose another --output.")
    translator = Translator(*load_checkpoint(model), beams)
    if input == "-":
        name, lines = "standard input", list(decode_lines(sys.stdin.buffer, "standard input"))
    elif input is not None:
        name, lines = str(input), read_lines(input)
    else:
        name, lines = "texts", [texts] if isinstance(texts, str) else list(texts or [])
    with nullcontext() if output is None else whole_file(Path(output)) as file:
        translations = translator(lines, name)
        if file is not None:
            file.writelines(f"{line}\n" for line in translations)
    return translations


def _same_file(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and first.samefile(second)
