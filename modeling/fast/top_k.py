"""The largest scores of long rows, in two stages: the best blocks, then the best within them.

A block's maximum takes a few vector instructions, where torch's own `topk` and `argmax` look at
one score at a time on a CPU.
"""

import torch
from torch import Tensor

_BLOCK = 128
_MIN_SCORES = 20_000  # with fewer, the extra operations cost more than they save


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    if not _is_worthwhile(scores, k):
        return torch.topk(scores, k)
    candidates = _columns(scores, _block_maxima(scores).topk(k, sorted=False).indices)
    best, where = scores.gather(1, candidates).topk(k)
    return best, candidates.gather(1, where)


def argmax(scores: Tensor) -> Tensor:
    """Return each row's best column. As in torch, the first of equal scores wins."""
    if not _is_worthwhile(scores, 1):
        return scores.argmax(1)
    candidates = _columns(scores, _block_maxima(scores).argmax(1, keepdim=True))
    return candidates.gather(1, scores.gather(1, candidates).argmax(1, keepdim=True)).squeeze(1)


def _is_worthwhile(scores: Tensor, k: int) -> bool:
    return scores.is_cpu and scores.numel() > _MIN_SCORES and scores.size(1) > 4 * k * _BLOCK


def _block_maxima(scores: Tensor) -> Tensor:
    return scores.unfold(1, _BLOCK, _BLOCK).amax(2)


def _columns(scores: Tensor, blocks: Tensor) -> Tensor:
    """The columns of `blocks`, and those after the last whole block."""
    width = scores.size(1)
    inside = torch.arange(_BLOCK).add(blocks.unsqueeze(2), alpha=_BLOCK).flatten(1)
    rest = torch.arange(width - width % _BLOCK, width).expand(len(scores), -1)
    return torch.cat([inside, rest], dim=1)
