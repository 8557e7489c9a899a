"""Groups tokens into pieces that can be read. A byte-level token may hold part of a character."""

from dataclasses import dataclass

import regex
from transformers import PreTrainedTokenizerBase


@dataclass(frozen=True)
class Piece:
    text: str
    positions: range  # of its tokens
    marker: bool = False  # true for a special token, such as the end token


def readable_pieces(tokenizer: PreTrainedTokenizerBase, ids: list[int]) -> list[Piece]:
    """Split `ids` into the shortest runs that are whole characters. Joined, they give the text."""

    def decode(count: int) -> str:
        return str(tokenizer.decode(ids[:count], skip_special_tokens=True))

    whole, special = decode(len(ids)), set(tokenizer.all_special_ids)
    # A vowel sign, an accent or a joiner belongs to the character before it.
    character_ends = {found.end() for found in regex.finditer(r"\X", whole)}
    pieces: list[Piece] = []
    start = shown = 0
    for end, token in enumerate(ids, 1):
        if token in special:
            name = "end" if token == tokenizer.eos_token_id else str(tokenizer.decode([token]))
            pieces.append(Piece(name, range(start, end), marker=True))
            start = end
            continue
        text = decode(end)
        complete = len(text) > shown and whole.startswith(text) and text[-1] != "\ufffd"
        if (complete and len(text) in character_ends) or end == len(ids) or ids[end] in special:
            pieces.append(Piece(whole[shown : len(text)], range(start, end)))
            start, shown = end, len(text)
    return pieces


def decoder_inputs(outputs: list[Piece]) -> list[Piece]:
    """The decoder's input for `outputs`: a start token, and then all their tokens but the last."""
    length = outputs[-1].positions.stop
    shifted = (
        Piece(p.text, range(p.positions.start + 1, min(length, p.positions.stop + 1)), p.marker)
        for p in outputs
    )
    return [Piece("start", range(1), marker=True), *(piece for piece in shifted if piece.positions)]
