"""Holds a whole file's lines or rows in little memory."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")


class Packed(Generic[T]):
    """Stores items so that they can be iterated many times, even if they came from a pipe.

    They are kept as compressed batches, since a list of strings is several times its text's size.
    """

    def __init__(self, items: Iterable[T]) -> None:
        import pyarrow as pa  # only now, since `translate` imports this module and may not use it

        self._batches: list[tuple[bytes, int]] = []
        self._length = 0
        for batch in batched(items, 1000):
            plain = pickle.dumps(batch)
            self._batches.append((pa.compress(plain, "zstd", asbytes=True), len(plain)))
            self._length += len(batch)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        import pyarrow as pa

        for packed, size in self._batches:
            yield from pickle.loads(pa.decompress(packed, size, "zstd", asbytes=True))


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
