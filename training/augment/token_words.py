"""Groups token ids into words, so that an augmentation needn't decode and encode them again."""

from collections.abc import Iterable
from typing import Any

import regex

Word = tuple[int, ...]  # the tokens of a word, or the one of a mark or a digit

_LETTERS = regex.compile(r" ?[\p{L}\p{M}\ufffd]+")  # U+FFFD is a part of a character's bytes
_SPACES = ("Ġ", "▁")  # as byte-level BPE and SentencePiece write it


class TokenWords:
    def __init__(self, tokenizer: Any) -> None:
        ids = tokenizer.get_vocab()
        texts = tokenizer.batch_decode([[id] for id in ids.values()])
        self.spaced = {id for token, id in ids.items() if token.startswith(_SPACES)}
        self.letters = {
            id for id, text in zip(ids.values(), texts, strict=True) if _LETTERS.fullmatch(text)
        }

    def split(self, ids: Iterable[int]) -> list[Word]:
        words: list[Word] = []
        for id in ids:
            if id in self.letters and id not in self.spaced and words and self._is_open(words[-1]):
                words[-1] += (id,)
            else:
                words.append((id,))
        return words

    def is_plain(self, word: Word) -> bool:
        """Whether it is of letters, and follows a space. Such words can replace each other."""
        return word[0] in self.spaced and word[-1] in self.letters

    def _is_open(self, word: Word) -> bool:
        return word[0] in self.letters or word[0] in self.spaced


def joined(words: Iterable[Word]) -> list[int]:
    return [id for word in words for id in word]
