"""How likely a model finds given targets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from .labels import IGNORED
from .length_batches import batch_bounds

_BATCH_TOKENS = 3000
_BATCH_LOGITS = 2**25


@torch.inference_mode()
def log_probabilities(
    model: Any, sources: Sequence[list[int]], targets: Sequence[list[int]]
) -> list[float]:
    """For each pair, the natural logarithm of the probability of all the target's tokens."""
    lengths = [max(len(s), len(t)) for s, t in zip(sources, targets, strict=True)]
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    budget = min(_BATCH_TOKENS, _BATCH_LOGITS // model.config.vocab_size)
    found = [0.0] * len(order)

    def batch(rows: Sequence[list[int]]) -> Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=IGNORED).to(model.device)

    for start, end in pairwise(batch_bounds([lengths[row] for row in order], budget)):
        rows = order[start:end]
        ids, labels = (batch([side[row] for row in rows]) for side in (sources, targets))
        inputs = model.prepare_decoder_input_ids_from_labels(labels)
        logits = model(ids.clamp(min=0), ids != IGNORED, inputs, use_cache=False).logits
        losses = functional.cross_entropy(
            logits.flatten(0, 1).float(), labels.flatten(), reduction="none"
        )
        for row, loss in zip(rows, losses.view_as(labels).sum(1).tolist(), strict=True):
            found[row] = -loss
    return found
