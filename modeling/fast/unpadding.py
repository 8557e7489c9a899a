"""Removes the padding from a batch, and puts it back for attention."""

import math

import torch
from torch import Tensor

from ..transformer.masks import token_positions


class Unpadding:
    """With or without padding, a batch is a matrix that has a row for each token."""

    def __init__(self, x: Tensor, padding: Tensor | None) -> None:
        """`x` is (sentences, length, d_model), and `padding` has 1 at its real tokens."""
        self.sentences = len(x)
        self.positions = token_positions(x, padding)
        self.mask: Tensor | None = None  # to add to attention's scores
        if padding is not None and not padding.all():
            real = padding.bool()
            self.mask = x.new_zeros(real.shape).masked_fill_(~real, -math.inf)[:, None, None]
            self._real_rows = real.flatten().nonzero().squeeze(1)
            # Padding repeats a real token's vector, which the mask hides.
            self._padded_rows = (real.flatten().cumsum(0) - 1).clamp_(min=0)

    def unpad(self, x: Tensor) -> Tensor:
        return x if self.mask is None else torch.index_select(x, 0, self._real_rows)

    def pad(self, x: Tensor) -> Tensor:
        return x if self.mask is None else torch.index_select(x, 0, self._padded_rows)
