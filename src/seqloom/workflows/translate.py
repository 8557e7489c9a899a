"""`seqloom translate`"""

import logging
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from seqloom.configuration.errors import InputError
from seqloom.hub.loading import load_checkpoint
from seqloom.training.lines import StrPath, decode_lines, read_lines
from seqloom.translator import DEFAULT_BEAMS, Translator, check_beams

logger = logging.getLogger(__name__)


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
        model: A model's folder.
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
    with nullcontext() if output is None else _whole_file(Path(output)) as file:
        translations = translator(lines, name)
        if file is not None:
            file.writelines(f"{line}\n" for line in translations)
    return translations


def _same_file(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and first.samefile(second)


@contextmanager
def _whole_file(path: Path) -> Iterator[TextIO]:
    """Open a file that takes the place of `path` once it is complete."""
    in_place = path.exists() and not path.is_file()  # a pipe or a device can't be replaced
    final = path.resolve()
    draft = path if in_place else final.with_name(f".{uuid.uuid4().hex}.unfinished")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            yield file
        if not in_place:
            if final.exists():
                logger.warning("Replacing %s.", path)
                draft.chmod(final.stat().st_mode)
            draft.replace(final)
    except OSError as error:
        raise InputError(
            f"Can't write {path}: {error.strerror}. Choose another --output."
        ) from error
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)
