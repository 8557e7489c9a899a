"""Computes the three kinds of attention, as weights between readable pieces of text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from .pieces import Piece, decoder_inputs, readable_pieces


@dataclass(frozen=True)
class AttentionMap:
    queries: list[Piece]
    keys: list[Piece]
    weights: Tensor  # (layers, heads, queries, keys); each row sums to 1


@torch.no_grad()
def attention_maps(
    model: Any, tokenizer: PreTrainedTokenizerBase, source_ids: list[int], target_ids: list[int]
) -> dict[str, AttentionMap]:
    """Return the maps "cross", "encoder" and "decoder".

    `target_ids` begin with the start token. A row of the decoder is labelled with the piece that
    it predicts.
    """
    output = model(
        input_ids=torch.tensor([source_ids], device=model.device),
        decoder_input_ids=torch.tensor([target_ids[:-1]], device=model.device),
        output_attentions=True,
        return_dict=True,
    )
    source = readable_pieces(tokenizer, source_ids)
    target = readable_pieces(tokenizer, target_ids[1:])
    return {
        "cross": _merged(output.cross_attentions, target, source),
        "encoder": _merged(output.encoder_attentions, source, source),
        "decoder": _merged(output.decoder_attentions, target, decoder_inputs(target)),
    }


def _merged(layers: Sequence[Tensor], queries: list[Piece], keys: list[Piece]) -> AttentionMap:
    """Merge the tokens of each piece: average them as queries, and sum them as keys."""
    weights = torch.cat(list(layers)).float().cpu()
    weights = torch.stack([weights[..., piece.positions].sum(-1) for piece in keys], -1)
    weights = torch.stack([weights[..., piece.positions, :].mean(-2) for piece in queries], -2)
    return AttentionMap(queries, keys, weights)
