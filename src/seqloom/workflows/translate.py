"""`seqloom translate`"""

import sys
from collections.abc import Iterable
from contextlib import nullcontext

from seqloom.configuration.errors import InputError
from seqloom.hub.loading import load_checkpoint
from seqloom.modeling.translation import DEFAULT_BEAMS
from seqloom.output_file import check_output, whole_file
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
    if output is not None:
        check_output(output, model, input)
    translator = Translator(*load_checkpoint(model), beams)
    if texts is not None:
        name, lines = "texts", [texts] if isinstance(texts, str) else list(texts)
    elif input == "-":
        name, lines = "standard input", list(decode_lines(sys.stdin.buffer, "standard input"))
    else:
        name, lines = str(input), read_lines(str(input))
    with nullcontext() if output is None else whole_file(output) as file:
        translations = translator(lines, name)
        if file is not None:
            file.writelines(f"{line}\n" for line in translations)
    return translations
