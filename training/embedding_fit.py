"""Fits the output embeddings of new tokens to a trained model, before it is fine-tuned.

Fine-tuning hardly moves an embedding, so T5 would long go on writing its unknown token for a new
letter. With the rest of the model fixed, placing the new rows is a small logistic regression.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from torch.nn import functional

from .augment.placeholders import Example
from .progress import with_progress

_PAIRS_FOR_A_TOKEN, _PAIRS_FOR_ALL_TOKENS, _MOST_LABELS = 32, 1000, 8000
_ITERATIONS, _HISTORY = 50, 10


def fit_embeddings(
    model: Any, corpora: Iterable[Dataset], ids: list[int], device: torch.device
) -> None:
    """Move the rows `ids`, so that the model writes those tokens where the labels have them."""
    if not (examples := list(_examples_with(set(ids), corpora))):
        return
    written = [id for example in examples for id in example["labels"]]
    if len(written) >= _MOST_LABELS:  # the fit would learn never to write those that had no room
        ids = sorted(set(ids).intersection(written))
    model.to(device).eval()
    shown = with_progress(examples, "Fitting the new characters", len(examples))
    predictions = (_predictions(model, example, ids) for example in shown)
    states, logits, labels = (torch.cat(parts) for parts in zip(*predictions, strict=True))
    weight = model.lm_head.weight.detach()
    spread = weight.std(0)
    weight[ids] += spread * _regression(states * spread, logits, labels)
    model.cpu()


def _examples_with(ids: set[int], corpora: Iterable[Dataset]) -> Iterator[Example]:
    """The first few pairs that have each token as a label."""
    counts, room = Counter[int](), _MOST_LABELS
    wanted = max(1, min(_PAIRS_FOR_A_TOKEN, _PAIRS_FOR_ALL_TOKENS // len(ids)))
    columns = (corpus.select_columns(["input_ids", "labels"]) for corpus in corpora)
    for batch in (batch for corpus in columns for batch in corpus.iter(1000)):
        for source, labels in zip(batch["input_ids"], batch["labels"], strict=True):
            found = ids.intersection(labels)
            if any(counts[id] < wanted for id in found):
                counts.update(found)
                yield {"input_ids": source, "labels": labels}
                if (room := room - len(labels)) <= 0:
                    return


@torch.no_grad()
def _predictions(model: Any, example: Example, ids: list[int]) -> tuple[Tensor, Tensor, Tensor]:
    """The output layer's inputs, its logits and the labels. All other tokens count as class 0."""
    batch = {name: torch.tensor([row], device=model.device) for name, row in example.items()}
    seen: list[Tensor] = []
    with model.lm_head.register_forward_hook(lambda _, x, y: seen.extend((x[0][0], y[0]))):
        model(**batch)
    states, logits = seen
    new = torch.tensor(ids, device=model.device)
    others = logits.index_fill(1, new, -torch.inf).logsumexp(1, keepdim=True)
    classes = torch.zeros_like(logits[0], dtype=torch.long)
    classes[new] = torch.arange(1, len(new) + 1, device=model.device)
    return states, torch.cat([others, logits[:, new]], 1), classes[batch["labels"][0]]


def _regression(features: Tensor, logits: Tensor, labels: Tensor) -> Tensor:
    """The weights to add for each class but 0, under a standard normal prior."""
    shift = features.new_zeros(logits.size(1) - 1, features.size(1), requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [shift], max_iter=_ITERATIONS, history_size=_HISTORY, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimizer.zero_grad()
        moved = logits + functional.pad(features @ shift.T, (1, 0))
        total = functional.cross_entropy(moved, labels, reduction="sum") + shift.square().sum() / 2
        total.backward()
        return total.detach()

    optimizer.step(loss)
    return shift.detach()
