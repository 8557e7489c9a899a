"""Encodes placeholders: as reserved tokens, or as short text that most models copy."""

import re
from collections.abc import Iterable, Sequence

from .engine import PlaceholderConstraint
from .placeholders import PLACEHOLDER, WORD_PLACEHOLDERS, Assignment
from .spans import PLACEHOLDERS, Kind
from .tokens import TAG, Tokens

PLACEHOLDER_TOKENS = [f"<placeholder_{number}>" for number in range(len(PLACEHOLDERS))]
_RESERVED_TOKEN = re.compile(r"<placeholder_(\d|1[0-5])>")
_SPELLINGS = {
    placeholder: f"XY{number + 1}" if placeholder in WORD_PLACEHOLDERS else f"#{number + 70}"
    for number, placeholder in enumerate(PLACEHOLDERS)
}


class ReservedPlaceholders:
    """Each placeholder is one token. For the tokenizers that seqloom trains."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        ids = (tokens.special_ids[token] for token in PLACEHOLDER_TOKENS)
        self.ids = dict(zip(PLACEHOLDERS, ids, strict=True))
        self._skipped = set(tokens.special_ids.values()) - set(self.ids.values())

    def encode(self, texts: Sequence[str], prefix: str = "") -> list[list[int]]:
        """`texts` come from `protect`, so their first word has a space before it."""
        if tag := TAG.match(prefix):  # it would take the space after it
            (start,) = self.tokens.encode([tag[0]], special_tokens=False)
            return [start + ids for ids in self.encode(texts, prefix[tag.end() :])]
        split = [PLACEHOLDER.split(_with_prefix(prefix, text)) for text in texts]
        # The tokenizer puts a space before each text. A digit takes it, and merges with nothing.
        plain = ["0", *("0" + text for pieces in split for text in pieces[::2])]
        digit, *encoded = self.tokens.encode(plain, special_tokens=False)
        rest, rows = iter(encoded), []
        for pieces in split:
            ids = next(rest)[len(digit) :]
            for placeholder in pieces[1::2]:
                ids += [self.ids[placeholder], *next(rest)[len(digit) :]]
            rows.append([*ids, self.tokens.end_id])
        return rows

    def decode(self, ids: list[int], used: Iterable[str] = PLACEHOLDERS) -> str:
        kept = [id for id in ids if id not in self._skipped]
        text = self.tokens.decode(kept, special_tokens=True)
        return _RESERVED_TOKEN.sub(lambda found: PLACEHOLDERS[int(found[1])], text)

    def constraint(self, assigned: Assignment) -> PlaceholderConstraint | None:
        """Equal for sources with the same placeholders, which can then share a batch."""
        if not assigned:
            return None
        own = {span: self.ids[placeholder] for span, placeholder in assigned.items()}
        tags = [(own[s], own[s.partner]) for s in own if s.kind is Kind.OPEN and s.partner in own]
        others = set(self.ids.values()) - set(own.values())
        return PlaceholderConstraint(
            tuple(sorted(own.values())), tuple(sorted(others)), tuple(tags), self.tokens.end_id
        )


class SpelledPlaceholders:
    """Each placeholder is text such as XY1 or #78. For any other tokenizer."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens

    def encode(self, texts: Sequence[str], prefix: str = "") -> list[list[int]]:
        spelled = {
            ord(placeholder): " " * (placeholder not in WORD_PLACEHOLDERS) + spelling
            for placeholder, spelling in _SPELLINGS.items()
        }
        return self.tokens.encode([prefix + text.translate(spelled).strip() for text in texts])

    def decode(self, ids: list[int], used: Iterable[str]) -> str:
        """Only the `used` placeholders are looked for. Any other XY1 belongs to the text."""
        text = self.tokens.decode(ids)
        for placeholder in used:
            space = "" if placeholder in WORD_PLACEHOLDERS else " ?"
            text = re.sub(rf"{space}{_SPELLINGS[placeholder]}(?!\d)", placeholder, text)
        return text

    def constraint(self, assigned: Assignment) -> None:
        """A spelling has several tokens, so a search can't be constrained to it."""


def _with_prefix(prefix: str, text: str) -> str:
    return f" {prefix}{text.replace(' ', '', 1)}" if prefix else text
