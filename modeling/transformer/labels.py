"""Labels: the decoder's input that they imply, and the loss against them."""

import torch
from torch import Tensor
from torch.nn import functional

IGNORED = -100  # transformers' label for "no token here"


def shift_right(labels: Tensor, start_id: int, pad_id: int) -> Tensor:
    """The decoder's input for teacher forcing: the start token, then all labels but the last.

    Padding on the left needs a mask, which a collator has no way to take from us. So it stays
    `IGNORED`, for `unmark_left_padding` to find.
    """
    ids = labels.roll(1, dims=-1)
    ids = ids.masked_fill(ids == IGNORED, pad_id)
    first = (labels != IGNORED).int().argmax(-1, keepdim=True)
    columns = torch.arange(labels.size(-1), device=labels.device)
    return ids.masked_fill(columns == first, start_id).masked_fill(columns < first, IGNORED)


def unmark_left_padding(
    ids: Tensor, padding: Tensor | None, pad_id: int
) -> tuple[Tensor, Tensor | None]:
    """Turn the marks that `shift_right` leaves into pad tokens and a padding mask."""
    real = (ids != IGNORED).cumsum(-1) > 0
    if not torch.compiler.is_compiling() and real.all():
        return ids, padding
    return ids.masked_fill(~real, pad_id), real if padding is None else padding


def summed_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    dtype = torch.promote_types(logits.dtype, torch.float32)
    flat_labels = labels.flatten().to(logits.device)
    return functional.cross_entropy(logits.flatten(0, 1).to(dtype), flat_labels, reduction="sum")


def per_token(total: Tensor, labels: Tensor, num_items_in_batch: Tensor | int | None) -> Tensor:
    """Average a summed loss. A trainer counts the tokens of all the batches in one update."""
    count = (labels != IGNORED).sum() if num_items_in_batch is None else num_items_in_batch
    return total / torch.as_tensor(count, device=total.device).clamp(min=1)
