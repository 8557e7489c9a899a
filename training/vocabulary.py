"""Adds tokens to a trained model's tokenizer, and embeddings for them to the model."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from tokenizers import AddedToken

# For a new token's id: the ids of known tokens, each with its weight in the new embedding.
Mixtures = Mapping[int, Mapping[int, float]]

_NOISE = 0.5  # of the embeddings' spread


def add_tokens(tokenizer: Any, tokens: Sequence[AddedToken]) -> dict[str, int]:
    """Return those that are new, with their ids."""
    known = tokenizer.get_vocab()
    if not (new := [token for token in tokens if token.content not in known]):
        return {}
    # M2M100 may keep its language codes outside its vocabulary, at the very next ids.
    codes = getattr(tokenizer, "lang_token_to_id", ())
    tokenizer.add_tokens([code for code in codes if code not in known], special_tokens=True)
    tokenizer.add_tokens(new)
    if special := [token for token in new if token.special]:  # so that decoding skips them
        tokenizer.add_special_tokens(
            {"extra_special_tokens": special}, replace_extra_special_tokens=False
        )
    return {token.content: tokenizer.convert_tokens_to_ids(token.content) for token in new}


@torch.no_grad()
def add_embeddings(model: Any, mixtures: Mixtures, noise: float = _NOISE) -> None:
    """Start each new token from its mixture or, if that is empty, from the mean.

    The noise sets it apart from the others, even if the embeddings are frozen, as with LoRA.
    """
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
            table[token] = sum(rows or [mean]) + noise * spread * torch.randn_like(mean)
