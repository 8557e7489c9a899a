"""How marks reach a model: as the tokens that it was taught, or as text that it tends to copy."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from .masking import MARK, WORD_MARKS
from .spans import MARKS

PLACEHOLDERS = [f"<placeholder_{number}>" for number in range(len(MARKS))]
_PLACEHOLDER = re.compile(r"<placeholder_(\d|1[0-5])>")
_STAND_INS = {
    mark: f"XY{number + 1}" if mark in WORD_MARKS else f"#{number + 70}"
    for number, mark in enumerate(MARKS)
}


def has_reserved_tokens(tokenizer: Any) -> bool:
    return set(PLACEHOLDERS) <= set(tokenizer.all_special_tokens)


class ReservedTokens:
    """For the tokenizers that seqloom trains."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.ids = dict(zip(MARKS, tokenizer.convert_tokens_to_ids(PLACEHOLDERS), strict=True))
        self._unwritten = set(tokenizer.all_special_ids) - set(self.ids.values())

    def encode(self, texts: Sequence[str], prefix: str = "") -> list[list[int]]:
        """`texts` are as `mask` leaves them: their first word has its space."""
        split = [MARK.split(_after(prefix, text)) for text in texts]
        # The tokenizer puts a space before each text. A digit takes it, and merges with nothing.
        stretches = ["0", *("0" + stretch for pieces in split for stretch in pieces[::2])]
        digit, *encoded = self.tokenizer(
            stretches, add_special_tokens=False, verbose=False
        ).input_ids
        rest, rows = iter(encoded), []
        for pieces in split:
            ids = next(rest)[len(digit) :]
            for mark in pieces[1::2]:
                ids += [self.ids[mark], *next(rest)[len(digit) :]]
            rows.append([*ids, self.tokenizer.eos_token_id])
        return rows

    def decode(self, ids: list[int], marks: Iterable[str] = MARKS) -> str:
        text = self.tokenizer.decode([id for id in ids if id not in self._unwritten])
        return _PLACEHOLDER.sub(lambda found: MARKS[int(found[1])], text)


class StandIns:
    """For any other model. Most copy what looks like a model's number, or a rank."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer

    def encode(self, texts: Sequence[str], prefix: str = "") -> list[list[int]]:
        written = {ord(m): " " * (m not in WORD_MARKS) + text for m, text in _STAND_INS.items()}
        plain = [prefix + text.translate(written).strip() for text in texts]
        rows: list[list[int]] = self.tokenizer(plain, verbose=False).input_ids
        return rows

    def decode(self, ids: list[int], marks: Iterable[str]) -> str:
        """What only looks like the stand-in of another mark is the text's own."""
        text: str = self.tokenizer.decode(ids, skip_special_tokens=True)
        for mark in marks:
            space = "" if mark in WORD_MARKS else " ?"
            text = re.sub(rf"{space}{_STAND_INS[mark]}(?!\d)", mark, text)
        return text


def _after(prefix: str, text: str) -> str:
    return f" {prefix}{text.replace(' ', '', 1)}" if prefix else text
