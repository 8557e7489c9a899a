"""From the labels to the decoder's input, and to the loss."""

import torch
from torch import Tensor
from torch.nn import functional

from .masks import running_count

IGNORED = -100  # transformers' label for "no token here"


def shift_right(labels: Tensor, start_id: int, pad_id: int) -> Tensor:
    """The decoder's input for teacher forcing: the start token, then all labels but the last.

    Left padding needs a mask, but a collator takes only ids from this function. So that padding
    stays `IGNORED`, and `mask_left_padding` makes the mask later.
    """
    ids = labels.roll(1, dims=-1)
    ids = ids.masked_fill(ids == IGNORED, pad_id)
    first = (labels != IGNORED).int().argmax(-1, keepdim=True)
    columns = torch.arange(labels.size(-1), device=labels.device)
    return ids.masked_fill(columns == first, start_id).masked_fill(columns < first, IGNORED)


def mask_left_padding(
    ids: Tensor, padding: Tensor | None, pad_id: int
) -> tuple[Tensor, Tensor | None]:
    """Turn the leading `IGNORED` ids from `shift_right` into pad tokens and a padding mask."""
    real = running_count(ids != IGNORED) > 0
    if not (torch.compiler.is_compiling() or torch.jit.is_tracing()) and real.all():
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
