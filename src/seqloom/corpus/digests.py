"""Iterates over millions of texts in batches, and finds equal ones by their 64-bit hashes."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

Digests = NDArray[np.uint64]

BATCH = 4096


def text_batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield slices of a column. Row by row is slow, and all at once takes much memory."""
    return (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))


def iter_texts(texts: Sequence[str]) -> Iterator[str]:
    return (text for batch in text_batches(texts) for text in batch)


def digests(texts: Iterable[str]) -> Digests:
    """Hash each text, ignoring the spaces around it.

    The odds that any two of three million texts collide are one in four million.
    """
    hashes = (blake2b(text.strip().encode(), digest_size=8).digest() for text in texts)
    return np.fromiter(hashes, "S8").view(np.uint64)


def first_rows(keys: Digests) -> NDArray[np.int32]:
    """For each row, find the first row with the same key."""
    order = keys.argsort(kind="stable").astype(np.int32)
    in_order = keys[order]
    is_new = np.concatenate([[True], in_order[1:] != in_order[:-1]])
    first = np.empty_like(order)
    first[order] = order[is_new][is_new.cumsum(dtype=np.int32) - 1]
    return first
