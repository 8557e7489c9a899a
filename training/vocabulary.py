"""Gives a trained model embeddings for the tokens that were added to its tokenizer."""

from collections.abc import Mapping
from typing import Any

import torch

# For a new token's id: the ids of known tokens, each with its weight in the new embedding.
Mixtures = Mapping[int, Mapping[int, float]]

_NOISE = 0.5  # of the embeddings' spread, for a token that is like no other


@torch.no_grad()
def add_embeddings(model: Any, mixtures: Mixtures) -> None:
    """Start each new token from its mixture. With an empty one, it starts near the mean."""
    if not mixtures:
        return
    known = model.config.vocab_size
    if max(mixtures) >= known:  # otherwise the table has spare rows for them
        model.resize_token_embeddings(max(mixtures) + 1, mean_resizing=False)
    tables = {id(p): p for p in (model.get_input_embeddings().weight, *model.lm_head.parameters())}
    for table in tables.values():
        spread, mean = torch.std_mean(table[:known], dim=0)
        for token, mixture in mixtures.items():
            rows = [weight * table[other] for other, weight in mixture.items()]
            table[token] = sum(rows) if rows else mean + _NOISE * spread * torch.randn_like(mean)
