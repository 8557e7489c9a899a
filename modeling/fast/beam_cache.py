"""A key-value cache for self-attention that beam search doesn't have to reorder.

A sentence's beams share one row of slots. Each step writes one slot for each beam, and a mask says
which slots are a beam's history. When the beams are reordered, only the mask changes. Every few
steps the row is rebuilt without the slots that no beam uses any more. So it grows with the length
of the output, and very little with the number of beams.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

# How many steps to allocate at a time. Free slots slow attention down, and each allocation copies.
_MIN_STEPS_AHEAD, _MAX_STEPS_AHEAD = 8, 32


class BeamCache:
    def __init__(
        self,
        memories: Sequence[tuple[Tensor, Tensor]],
        prefix: int,
        padded_width: Callable[[int], int],
    ) -> None:
        """Allocate the `prefix` tokens that all beams begin with, for one causal pass.

        `memories`, each layer's keys and values of the source, give the shapes. `padded_width`
        says how wide a row must be for a number of slots.
        """
        like = memories[0][0]
        (sentences, heads, _, head_dim), width = like.shape, padded_width(prefix)
        self.layers = [like.new_zeros(sentences, 2 * heads, width, head_dim) for _ in memories]
        self.slots = torch.arange(prefix, device=like.device)  # those to write next
        self.positions = torch.arange(width, device=like.device).repeat(sentences, 1)
        self.mask = like.new_full((sentences, 1, prefix, width), -math.inf).triu_(1)
        self.length, self._padded_width = prefix, padded_width
        self._free: list[tuple[Tensor, int]] = []  # for each step its slots, and the first

    def branch(self, beams: int) -> None:
        """Start `beams` beams from the prefix."""
        self.mask = self.mask[:, :, -1:].repeat(1, 1, beams, 1)
        self._own_slot = self.mask.new_full((beams, beams), -math.inf).fill_diagonal_(0)

    def reorder(self, parents: Tensor) -> None:
        """Give beam j of sentence i the history of its beam `parents[i, j]`."""
        self.mask = self.mask.gather(2, parents[:, None, :, None].expand_as(self.mask))

    def advance(self) -> None:
        """Reserve a slot for each beam's next token."""
        beams = self.mask.size(2)
        if not self._free:
            self._reallocate(beams)
        self.slots, first = self._free.pop(0)
        self.mask.narrow(3, first, beams).copy_(self._own_slot)
        self.length += 1

    def _reallocate(self, beams: int) -> None:
        """Drop the unused slots and add free ones.

        The free ones come first, so that a slot's index doesn't depend on the other sentences.
        """
        unused = self.mask.isinf().all(2).squeeze(1)
        count = int((~unused).sum(1).max())
        kept = unused.byte().argsort(dim=1, stable=True)[:, :count]
        steps = min(max(_MIN_STEPS_AHEAD, self.length // 4), _MAX_STEPS_AHEAD)
        new = torch.arange(steps * beams, device=kept.device)
        self._free = [(slots, step * beams) for step, slots in enumerate(new.split(beams))]

        used = len(new) + count
        around = (len(new), self._padded_width(used) - used)
        self.positions = functional.pad(self.positions.gather(1, kept), around)
        self.positions[:, : len(new)] = self.length + new // beams
        mask = self.mask.gather(3, kept[:, None, None].expand(-1, 1, beams, -1))
        self.mask = functional.pad(mask, around, value=-math.inf)
        for index, old in enumerate(self.layers):  # one at a time, to save memory
            self.layers[index] = functional.pad(_take_slots(old, kept), (0, 0, *around))

    def histories(self) -> list[Tensor]:
        """Each layer as transformers would hold it: (all beams, heads, length, head_dim)."""
        positions = self.positions[:, None].masked_fill(self.mask[:, 0].isinf(), self.length)
        order = positions.argsort(dim=2)[..., : self.length]  # (sentences, beams, length)
        taken = (_take_slots(layer, order.flatten(1)) for layer in self.layers)
        return [t.unflatten(2, order.shape[1:]).transpose(1, 2).flatten(0, 1) for t in taken]


def _take_slots(layer: Tensor, slots: Tensor) -> Tensor:
    """Select each sentence's `slots`. Copying whole rows is much faster than `gather`."""
    sentences, heads, width, _ = layer.shape
    starts = torch.arange(sentences * heads, device=layer.device).view(sentences, heads, 1) * width
    rows = starts + slots[:, None]
    return layer.flatten(0, 2).index_select(0, rows.flatten()).unflatten(0, rows.shape)
