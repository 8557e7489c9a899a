"""Cuts texts of ascending length into batches by a token budget, for training and translating."""

from collections.abc import Sequence


def batch_bounds(ascending: Sequence[int], budget: int) -> list[int]:
    """Where to cut sorted lengths so that no batch, once padded, holds over `budget` tokens.

    An example that is over the budget by itself gets a batch of its own.
    """
    bounds = [0]
    for index, length in enumerate(ascending):
        if index > bounds[-1] and (index - bounds[-1] + 1) * length > budget:
            bounds.append(index)
    return [*bounds, len(ascending)] if ascending else bounds
