"""Several directions in one run: the tags that tell them apart, and their shares of an epoch."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from tokenizers import AddedToken

from seqloom.corpus.arrow_ops import take
from seqloom.modeling.text.tokens import TAG

from .vocabulary import add_tokens

# Columns of a run's examples
DIRECTION = "direction"  # if it has several; 0 is the first or main one
IS_WORD = "is_word"  # if it has a word list

MOST_REPEATS = 10  # more, and a small corpus would be learnt by heart while the others are new
MAIN_SHARE = 1 / 3  # of the pairs of an epoch, at least, if the other directions are auxiliary


def tag_for(language: str) -> str:
    """The token that asks for a target language, spelt as Marian's are."""
    return f">>{language}<<"


def add_tags(tokenizer: Any, languages: Iterable[str]) -> list[int]:
    """Return the new ids. A tag takes the spaces around it, so the text keeps its usual tokens.

    It is no special token, since seqloom's tokenizers read those as plain text.
    """
    tags = map(tag_for, dict.fromkeys(languages))
    tokens = [AddedToken(tag, lstrip=True, rstrip=True, normalized=False) for tag in tags]
    return list(add_tokens(tokenizer, tokens).values())


def tag_ids(config: Any, tokenizer: Any) -> frozenset[int]:
    """The ids of the tags that may start a source, with those of auxiliary directions."""
    added = tokenizer.get_added_vocab()
    return frozenset(id for token, id in added.items() if TAG.fullmatch(token))


def repeats(sizes: Sequence[int], auxiliary: bool) -> list[float]:
    """How often an epoch holds each direction's pairs.

    A direction's share grows with the square root of its size: sampling at a temperature of 2.
    """
    found = [min(MOST_REPEATS, math.sqrt(max(sizes) / size)) for size in sizes]
    if auxiliary:
        others = sum(size * times for size, times in zip(sizes[1:], found[1:], strict=True))
        found[0] = max(found[0], others * MAIN_SHARE / (1 - MAIN_SHARE) / sizes[0])
    return found


def repeated_rows(examples: pa.Table, times: float) -> pa.Table:
    """Whole copies share their memory. The fraction is spread evenly over the rows."""
    count = round(times % 1 * len(examples))
    rest = take(examples, np.arange(count) * len(examples) // max(1, count))
    return pa.concat_tables([*[examples] * int(times), rest])
